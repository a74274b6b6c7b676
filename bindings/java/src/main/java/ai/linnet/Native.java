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
    return utf8(text + '\0');
  }

  /** With no zero at the end. */
  static byte[] utf8(String text) {
    // getBytes would put a question mark in its place.
    if (!StandardCharsets.UTF_8.newEncoder().canEncode(text))
      throw new IllegalArgumentException("the text holds half of a surrogate pair");
    return text.getBytes(StandardCharsets.UTF_8);
  }

  static byte[][] utf8(String[] texts) {
    byte[][] arrays = new byte[texts.length][];
    for (int i = 0; i < texts.length; ++i) arrays[i] = utf8(texts[i]);
    return arrays;
  }

  static String text(byte[] bytes) { return new String(bytes, StandardCharsets.UTF_8); }

  /** A view whose capacity is the buffer's remaining bytes, which is all that JNI can see. It keeps the order. */
  static ByteBuffer direct(ByteBuffer buffer) {
    if (!buffer.isDirect()) throw new IllegalArgumentException("the buffer is not direct; use Tensor.allocate");
    return buffer.slice().order(buffer.order());
  }

  /** Native code asks this during runInterruptibly. */
  static boolean isInterrupted() { return Thread.currentThread().isInterrupted(); }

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

  static native long createOptions(int threads, boolean bigCores, boolean float16, byte[] provider, long[] limits,
      boolean verifyChecksum, boolean hasSeed, long seed);
  static native void freeOptions(long options);

  static native long createSession(long model, long options);
  static native void freeSession(long session);
  static native void setTensor(long session, int role, int index, int type, long[] shape, ByteBuffer data);
  static native void setTextOrList(long session, int role, int index, Object[] parts);
  static native float[] setFrame(
      long session, int index, ByteBuffer[] planes, int[] frame, int[] options, float[] normalisation);
  static native void useDefault(long session, int index);
  static native void setOutput(long session, int index, ByteBuffer data);
  /** In bytes, of an output that was set. */
  static native int outputSize(long session, int index);
  static native Tensor getTensor(long session, int role, int index);
  static native void prepare(long session, boolean lockMemory);
  static native void run(long session);
  static native void runInterruptibly(long session);
  static native void resetState(long session);
  static native void truncate(long session, int length);
  static native void cancel(long session);
  static native void trim(long session);

  /** Throws if the build has no text library, and so lacks the methods that follow. */
  static native void requireText();
  static native long createTokenizer(long model);
  static native void freeTokenizer(long tokenizer);
  static native int[] encode(long tokenizer, byte[] text, int flags);
  static native byte[] decode(long tokenizer, int[] ids, boolean keepSpecialTokens);

  static native long createGenerator(long model, long options);
  static native void freeGenerator(long generator);
  static native void resetSettings(long generator);
  static native void set(long generator, byte[] name, double value);
  static native void setStops(long generator, byte[][] strings, int[] ids);
  static native void setLanguage(long generator, byte[] language);
  static native void start(long generator, byte[] prompt);
  static native void startChat(long generator, byte[][] roles, byte[][] contents);
  static native void startSpeech(long generator, float[] samples, int sampleRate);
  /** Null at the end. */
  static native Segment next(long generator);
  static native void cancelAnswer(long generator);
  static native Answer answer(long generator);
}
