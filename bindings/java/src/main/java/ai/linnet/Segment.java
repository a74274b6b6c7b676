package ai.linnet;

/** A phrase of speech, with its times in seconds. */
public final class Segment {
  private final String text;
  private final double start, end;

  Segment(byte[] text, double start, double end) {
    this.text = Native.text(text);
    this.start = start;
    this.end = end;
  }

  public String text() { return text; }

  public double start() { return start; }

  public double end() { return end; }
}
