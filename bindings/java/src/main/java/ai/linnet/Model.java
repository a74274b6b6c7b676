package ai.linnet;

import java.io.File;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** A verified .lnt file. Sessions on any threads share it, and may outlive it. */
public final class Model implements AutoCloseable {
  private long handle;
  /** The memory that it runs from, if that is Java's. */
  final ByteBuffer buffer;
  /** Those with defaults come last. */
  final List<ValueInfo> allInputs;
  private final List<ValueInfo> outputs, state;
  private final int requiredInputs;
  private final Map<String, String> metadata = new LinkedHashMap<>();

  private Model(long handle, ByteBuffer buffer) {
    this.handle = handle;
    this.buffer = buffer;
    allInputs = describe(Native.INPUT);
    requiredInputs = Native.inputCount(handle);
    outputs = describe(Native.OUTPUT);
    state = describe(Native.STATE);
    for (int i = 0; Native.metadata(handle, i, false) != null; ++i)
      metadata.put(Native.text(Native.metadata(handle, i, false)), Native.text(Native.metadata(handle, i, true)));
  }

  /** Maps the file. */
  public static Model load(File file) { return new Model(Native.loadFile(Native.bytes(file.getPath())), null); }

  /** Runs from the remaining bytes of a direct buffer, which must not change meanwhile. */
  public static Model load(ByteBuffer buffer) {
    ByteBuffer bytes = Native.direct(buffer);
    return new Model(Native.loadBuffer(bytes), bytes);
  }

  /** Maps a part of an open file, such as an AssetFileDescriptor describes. That may be closed at once. */
  public static Model load(int descriptor, long offset, long size) {
    return new Model(Native.loadDescriptor(descriptor, offset, size), null);
  }

  /** The inputs that every run needs. */
  public List<ValueInfo> inputs() { return allInputs.subList(0, requiredInputs); }

  /** The inputs that keep their defaults unless they are set. */
  public List<ValueInfo> inputsWithDefaults() { return allInputs.subList(requiredInputs, allInputs.size()); }

  public List<ValueInfo> outputs() { return outputs; }

  public List<ValueInfo> state() { return state; }

  public Map<String, String> metadata() { return Collections.unmodifiableMap(metadata); }

  /** Copies the files that travel with the model, such as its labels. */
  public synchronized Map<String, byte[]> attachments() {
    Map<String, byte[]> files = new LinkedHashMap<>();
    for (int i = 0; Native.attachment(open(), i, false) != null; ++i)
      files.put(Native.text(Native.attachment(handle, i, false)), Native.attachment(handle, i, true));
    return files;
  }

  /** Reads the whole file, and throws if it is damaged. Otherwise the first session does. */
  public synchronized void verifyChecksum() { Native.verifyChecksum(open()); }

  @Override
  public synchronized void close() {
    Native.freeModel(handle);
    handle = 0;
  }

  synchronized long createSession(long options) { return Native.createSession(open(), options); }

  synchronized long createGenerator(long options) { return Native.createGenerator(open(), options); }

  synchronized long createTokenizer() { return Native.createTokenizer(open()); }

  private long open() {
    if (handle == 0) throw new IllegalStateException("this model is closed");
    return handle;
  }

  private List<ValueInfo> describe(int role) {
    List<ValueInfo> values = new ArrayList<>();
    for (ValueInfo value; (value = Native.describe(handle, role, values.size())) != null;) values.add(value);
    return Collections.unmodifiableList(values);
  }
}
