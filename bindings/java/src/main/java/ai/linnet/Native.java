package ai.linnet;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;

/** The C API. Text crosses as bytes, since JNI's own strings are not quite UTF-8. */
final class Native {
  static final int INPUT = 0, OUTPUT = 1, STATE = 2;

  static { System.loadLibrary("linnet_jni"); }

  private Native() {}

  static byte[] bytes(String text) {
    if (text.indexOf(0) >= 0) throw new IllegalArgumentException("the text holds a null character");
    return (text + '\0').getBytes(StandardCharsets.UTF_8);
  }

  static String text(byte[] bytes) { return new String(bytes, StandardCharsets.UTF_8); }

  /** A view whose capacity is the buffer's remaining bytes, which is all that JNI can see. It keeps the order. */
  static ByteBuffer direct(ByteBuffer buffer) {
    if (!buffer.isDirect()) throw new IllegalArgumentException("the buffer is not direct; use Tensor.allocate");
    return buffer.slice().order(buffer.order());
  }

  static native long loadFile(byte[] path);
  static native long loadBuffer(ByteBuffer buffer);
  static native long loadDescriptor(int descriptor, long offset, long size);
  static native void verifyChecksum(long model);
  static native void freeModel(long model);
  static native int inputCount(long model);
  /** These two give null after the last. */
  static native ValueInfo describe(long model, int role, int index);
  static native byte[] metadata(long model, int index, boolean value);
  static native byte[] attachment(long model, int index, boolean content);

  static native long createSession(long model, int threads, boolean bigCores, boolean float16, byte[] provider,
      long[] limits, boolean verifyChecksum, boolean hasSeed, long seed);
  static native void freeSession(long session);
  static native void setTensor(long session, int role, int index, int type, long[] shape, ByteBuffer data);
  static native float[] setFrame(
      long session, int index, ByteBuffer[] planes, int[] frame, int[] options, float[] normalisation);
  static native void useDefault(long session, int index);
  static native void setOutput(long session, int index, ByteBuffer data);
  /** In bytes, of an output that was set. */
  static native int outputSize(long session, int index);
  static native Tensor getTensor(long session, int role, int index);
  static native void prepare(long session, boolean lockMemory);
  static native void run(long session);
  static native void resetState(long session);
  static native void cancel(long session);
  static native void trim(long session);
}
