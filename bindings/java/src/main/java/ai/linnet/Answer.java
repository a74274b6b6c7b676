package ai.linnet;

/** What a generator has read and written for one answer. */
public final class Answer {
  private final int[] promptIds, ids;
  private final int reused;
  private final double promptSeconds, decodingSeconds;
  private final String language;
  private final boolean isCutOff;

  Answer(int[] promptIds, int reused, int[] ids, double promptSeconds, double decodingSeconds, byte[] language,
      boolean isCutOff) {
    this.promptIds = promptIds;
    this.reused = reused;
    this.ids = ids;
    this.promptSeconds = promptSeconds;
    this.decodingSeconds = decodingSeconds;
    this.language = language == null ? null : Native.text(language);
    this.isCutOff = isCutOff;
  }

  public int[] promptIds() { return promptIds.clone(); }

  /** How many of the prompt's tokens it had read before. */
  public int reused() { return reused; }

  /** With the stop token, if one came. */
  public int[] ids() { return ids.clone(); }

  /** Until the first token. */
  public double promptSeconds() { return promptSeconds; }

  /** Since the first token. */
  public double decodingSeconds() { return decodingSeconds; }

  /** Of speech, once it is known, or null. */
  public String language() { return language; }

  /** Whether it ended at maxTokens, or at the end of the context. */
  public boolean isCutOff() { return isCutOff; }
}
