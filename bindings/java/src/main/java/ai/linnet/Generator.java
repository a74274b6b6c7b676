package ai.linnet;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * Writes text with a model that was converted from a folder, and may outlive it. It gives one answer at a time, and
 * calls from several threads take turns. linnet/text.h states the contract of each.
 */
public final class Generator implements AutoCloseable {
  /** Those that are not set are the publisher's. */
  public static final class Settings {
    private final Map<String, Double> numbers = new LinkedHashMap<>();
    private byte[][] stops = {};
    private int[] stopIds = {};
    private String language;

    public Settings maxTokens(int count) { return set("max_tokens", count); }

    /** 0 takes the likeliest token. */
    public Settings temperature(double value) { return set("temperature", value); }

    public Settings topK(int count) { return set("top_k", count); }

    public Settings topP(double value) { return set("top_p", value); }

    public Settings minP(double value) { return set("min_p", value); }

    public Settings repetitionPenalty(double value) { return set("repetition_penalty", value); }

    /** From 0 to 2^53. */
    public Settings seed(long value) { return set("seed", value); }

    /** The answer ends before the first of these. */
    public Settings stop(String... strings) {
      stops = Native.utf8(strings);
      return this;
    }

    /** The answer ends at one of these tokens, as well as at the model's own. */
    public Settings stopIds(int... ids) {
      stopIds = ids.clone();
      return this;
    }

    /** Of speech, such as "de". With null it is detected. */
    public Settings language(String code) {
      language = code;
      return this;
    }

    /** Gives speech in English. */
    public Settings translate(boolean enabled) { return set("translate", enabled ? 1 : 0); }

    private Settings set(String name, double value) {
      numbers.put(name, value);
      return this;
    }
  }

  /** Native code runs from its buffer, which must not be collected. */
  private final Model model;
  private long handle;
  /** Keeps close and cancel apart, since cancel cannot wait for its turn. */
  private final Object closing = new Object();
  private volatile boolean isClosed;
  /** How many have started. */
  private long answers;

  public Generator(Model model) { this(model, new Session.Options()); }

  public Generator(Model model, Session.Options options) {
    Native.requireText();
    this.model = model;
    long nativeOptions = options.toNative();
    try {
      handle = model.createGenerator(nativeOptions);
    } finally {
      Native.freeOptions(nativeOptions);
    }
  }

  public Pieces<String> generate(String prompt) { return generate(prompt, new Settings()); }

  /** What follows the prompt, or for an encoder-decoder its answer. */
  public synchronized Pieces<String> generate(String prompt, Settings settings) {
    configure(settings);
    Native.start(open(), Native.utf8(prompt));
    return texts();
  }

  public Pieces<String> chat(List<Message> messages) { return chat(messages, new Settings()); }

  /** The assistant's next message. What earlier calls have read is not read again. */
  public synchronized Pieces<String> chat(List<Message> messages, Settings settings) {
    Message[] turns = messages.toArray(new Message[0]);
    byte[][] roles = new byte[turns.length][], contents = new byte[turns.length][];
    for (int i = 0; i < turns.length; ++i) {
      roles[i] = Native.bytes(turns[i].role());
      contents[i] = Native.utf8(turns[i].content());
    }
    configure(settings);
    Native.startChat(open(), roles, contents);
    return texts();
  }

  public String transcribe(float[] samples, int sampleRate) { return transcribe(samples, sampleRate, new Settings()); }

  /** The words in one channel of samples from -1 to 1. */
  public synchronized String transcribe(float[] samples, int sampleRate, Settings settings) {
    configure(settings);
    startSpeech(samples, sampleRate);
    StringBuilder words = new StringBuilder();
    for (String piece : texts()) words.append(piece);
    return words.toString();
  }

  public Pieces<Segment> segments(float[] samples, int sampleRate) {
    return segments(samples, sampleRate, new Settings());
  }

  /** The same phrase by phrase, with the times. */
  public synchronized Pieces<Segment> segments(float[] samples, int sampleRate, Settings settings) {
    configure(settings);
    set("timestamps", 1);
    startSpeech(samples, sampleRate);
    return new Pieces<>(segmentSource());
  }

  /** The tokens and the times of the latest answer, so far. */
  public synchronized Answer answer() { return Native.answer(open()); }

  /** From any thread: makes the answer under way throw, with the status CANCELLED. */
  public void cancel() {
    synchronized (closing) {
      if (handle != 0) Native.cancelAnswer(handle);
    }
  }

  /** From any thread. An answer that is under way throws IllegalStateException. */
  @Override
  public void close() {
    isClosed = true;
    cancel();
    free();
  }

  private synchronized void free() {
    synchronized (closing) {
      Native.freeGenerator(handle);
      handle = 0;
    }
  }

  private void configure(Settings settings) {
    Native.resetSettings(open());
    for (Map.Entry<String, Double> number : settings.numbers.entrySet()) set(number.getKey(), number.getValue());
    Native.setStops(open(), settings.stops, settings.stopIds);
    if (settings.language != null) Native.setLanguage(open(), Native.bytes(settings.language));
  }

  private void set(String name, double value) { Native.set(open(), Native.bytes(name), value); }

  private void startSpeech(float[] samples, int sampleRate) {
    Native.startSpeech(open(), Objects.requireNonNull(samples, "the samples are null"), sampleRate);
  }

  /** Of the answer that has just started. */
  private Pieces.Source<Segment> segmentSource() {
    long answer = ++answers;
    return new Pieces.Source<Segment>() {
      @Override
      public Segment read() {
        return next(answer);
      }
    };
  }

  private Pieces<String> texts() {
    Pieces.Source<Segment> segments = segmentSource();
    return new Pieces<>(new Pieces.Source<String>() {
      @Override
      public String read() {
        Segment segment = segments.read();
        return segment == null ? null : segment.text();
      }
    });
  }

  private synchronized Segment next(long answer) {
    long generator = open();
    if (answer != answers)
      throw new LinnetException(LinnetException.Status.CANCELLED, "the generator has started another answer");
    try {
      return Native.next(generator);
    } catch (LinnetException error) {
      if (isClosed) throw new IllegalStateException("this generator was closed during the answer", error);
      throw error;
    }
  }

  private long open() {
    if (isClosed) throw new IllegalStateException("this generator is closed");
    return handle;
  }
}
