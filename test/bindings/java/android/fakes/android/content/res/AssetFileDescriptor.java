package android.content.res;

import android.os.ParcelFileDescriptor;
import java.io.Closeable;
import java.io.IOException;
import java.io.RandomAccessFile;

public final class AssetFileDescriptor implements Closeable {
  /** How many have not been closed. */
  public static int openCount;

  private final RandomAccessFile file;
  private final long offset, length;

  AssetFileDescriptor(RandomAccessFile file, long offset, long length) {
    this.file = file;
    this.offset = offset;
    this.length = length;
    ++openCount;
  }

  public ParcelFileDescriptor getParcelFileDescriptor() { return new ParcelFileDescriptor(file); }

  public long getStartOffset() { return offset; }

  public long getLength() { return length; }

  @Override
  public void close() throws IOException {
    file.close();
    --openCount;
  }
}
