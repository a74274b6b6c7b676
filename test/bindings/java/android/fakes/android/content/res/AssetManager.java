package android.content.res;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.io.RandomAccessFile;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;

/** Reads a real APK, and fails as Android's does. */
public final class AssetManager {
  private final ZipFile apk;

  public AssetManager(String path) throws IOException { apk = new ZipFile(path); }

  public InputStream open(String name) throws IOException { return apk.getInputStream(find(name)); }

  public AssetFileDescriptor openFd(String name) throws IOException {
    if (find(name).getMethod() != ZipEntry.STORED) throw new FileNotFoundException("it is probably compressed");
    String whole = Files.readString(Path.of(apk.getName()), StandardCharsets.ISO_8859_1);
    int offset = whole.indexOf(new String(open(name).readAllBytes(), StandardCharsets.ISO_8859_1));
    return new AssetFileDescriptor(new RandomAccessFile(apk.getName(), "r"), offset, find(name).getSize());
  }

  private ZipEntry find(String name) throws FileNotFoundException {
    ZipEntry entry = apk.getEntry("assets/" + name);
    if (entry == null) throw new FileNotFoundException(name);
    return entry;
  }
}
