package android.os;

import java.io.FileDescriptor;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.lang.reflect.Field;

public final class ParcelFileDescriptor {
  private final RandomAccessFile file;

  public ParcelFileDescriptor(RandomAccessFile file) { this.file = file; }

  public int getFd() {
    try {
      Field number = FileDescriptor.class.getDeclaredField("fd");
      number.setAccessible(true);
      return number.getInt(file.getFD());
    } catch (IOException | ReflectiveOperationException error) {
      throw new AssertionError(error);
    }
  }
}
