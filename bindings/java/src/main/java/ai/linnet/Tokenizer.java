package ai.linnet;

import java.util.Objects;

/** The tokenizer of a model that was converted from a folder, or from a tokenizer.json. It may outlive the model. */
public final class Tokenizer implements AutoCloseable {
  /** In the order of the bits of linnet_encode_flag. */
  public enum Flag {
    /** Leaves out the tokens that go around a text, such as [CLS] and [SEP]. */
    BARE,
    /** The text of a special token stays text. */
    LITERAL
  }

  private long handle;

  public Tokenizer(Model model) {
    Native.requireText();
    handle = model.createTokenizer();
  }

  /** It neither pads nor truncates. */
  public synchronized int[] encode(String text, Flag... flags) {
    int bits = 0;
    for (Flag flag : flags) bits |= 1 << flag.ordinal();
    return Native.encode(open(), Native.utf8(text), bits);
  }

  /** Leaves out special tokens. */
  public String decode(int[] ids) { return decode(ids, false); }

  public synchronized String decode(int[] ids, boolean keepSpecialTokens) {
    return Native.text(Native.decode(open(), Objects.requireNonNull(ids, "the ids are null"), keepSpecialTokens));
  }

  @Override
  public synchronized void close() {
    Native.freeTokenizer(handle);
    handle = 0;
  }

  private long open() {
    if (handle == 0) throw new IllegalStateException("this tokenizer is closed");
    return handle;
  }
}
