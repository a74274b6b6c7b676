// Takes the model and the stop token of binding_answers.py, and prints the results of its cases.
import static checks.Checks.*;

import ai.linnet.*;
import java.io.File;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.StringJoiner;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.LongStream;

public final class TextTest {
  private static final String TEXT = "\uFEFFa\0 \uD83D\uDC26 \u00E9<|im_end|>";

  private static String json(Object value) {
    if (value instanceof int[]) return Arrays.toString((int[]) value);
    if (value instanceof String)
      return ((String) value)
          .chars()
          .mapToObj(unit -> String.format("\\u%04x", unit))
          .collect(Collectors.joining("", "\"", "\""));
    if (!(value instanceof Iterable)) return value.toString();
    StringJoiner items = new StringJoiner(",", "[", "]");
    for (Object item : (Iterable<?>) value) items.add(json(item));
    return items.toString();
  }

  private static void print(String name, Object... values) { System.out.println(name + " " + json(List.of(values))); }

  private static String printAnswer(String name, Generator generator, Pieces<String> pieces) {
    List<String> texts = new ArrayList<>();
    for (String piece : pieces) texts.add(piece);
    Answer answer = generator.answer();
    check(answer.promptSeconds() > 0 && answer.decodingSeconds() > 0 && answer.language() == null);
    print(name, texts, answer.promptIds(), answer.reused(), answer.ids(), answer.isCutOff());
    return String.join("", texts);
  }

  private static Generator.Settings sampling() { return new Generator.Settings().maxTokens(40).temperature(1).seed(7); }

  private static void sample(String name, Generator generator, Generator.Settings settings) {
    printAnswer(name, generator, generator.generate(TEXT, settings));
  }

  private static void tokenizes(Tokenizer tokenizer) {
    int[] ids = tokenizer.encode(TEXT);
    print("encoded", ids, tokenizer.encode(TEXT, Tokenizer.Flag.BARE, Tokenizer.Flag.LITERAL));
    print("decoded", tokenizer.decode(ids), tokenizer.decode(ids, true));
    check(tokenizer.encode("").length == 0 && tokenizer.decode(new int[0]).isEmpty());
    refuses(IllegalArgumentException.class, "surrogate", () -> tokenizer.encode("\uD83D"));
    refuses(NullPointerException.class, "ids", () -> tokenizer.decode(null));
    tokenizer.close();
    tokenizer.close();
    refuses(IllegalStateException.class, "tokenizer is closed", () -> tokenizer.encode("a"));
    refuses(IllegalStateException.class, "tokenizer is closed", () -> tokenizer.decode(ids));
  }

  private static void generates(Generator generator, int stop) {
    check(generator.answer().ids().length == 0);
    sample("greedy", generator, new Generator.Settings().maxTokens(40));
    sample("sampled", generator, sampling());
    sample("temperature", generator, sampling().temperature(3));
    sample("top_k", generator, sampling().topK(2));
    sample("top_p", generator, sampling().topP(0.3));
    sample("min_p", generator, sampling().minP(0.5));
    sample("repetition_penalty", generator, sampling().repetitionPenalty(50));
    sample("seed", generator, sampling().seed(1L << 40));
    sample("stop", generator, sampling().stop("absent\0", String.valueOf((char) stop)));
    sample("stop_ids", generator, sampling().stopIds(stop));
    Generator.Settings brief = new Generator.Settings().maxTokens(20);
    List<Message> messages = new ArrayList<>(List.of(new Message("system", "Be brief."), new Message("user", TEXT)));
    messages.add(new Message("assistant", printAnswer("chat", generator, generator.chat(messages, brief))));
    messages.add(new Message("user", "More"));
    printAnswer("second_turn", generator, generator.chat(messages, brief));
  }

  private static void refusesBadInput(Generator generator) {
    refuses(LinnetException.class, "top_p must be", () -> generator.generate("a", sampling().topP(2)));
    refuses(LinnetException.class, "has room for", () -> generator.generate("a".repeat(500)));
    refuses(LinnetException.class, "role", () -> generator.chat(List.of(new Message("bird", "a"))));
    refuses(LinnetException.class, "speech", () -> generator.transcribe(new float[100], 16000));
    refuses(LinnetException.class, "speech", () -> generator.segments(new float[100], 16000));
    refuses(NullPointerException.class, "samples", () -> generator.transcribe(null, 16000));
  }

  private static void endsAnswers(Generator generator) throws InterruptedException {
    Pieces<String> cancelled = generator.generate(TEXT, sampling());
    cancelled.next();
    Thread other = new Thread(generator::cancel);
    other.start();
    other.join();
    check(refuses(LinnetException.class, "cancelled", cancelled::next).status() == LinnetException.Status.CANCELLED);
    refuses(NoSuchElementException.class, "has ended", cancelled::next);
    Pieces<String> earlier = generator.generate(TEXT, sampling()), later = generator.generate(TEXT, sampling());
    refuses(LinnetException.class, "another answer", earlier::next);
    check(!later.next().isEmpty());
    generator.close();
    generator.close();
    generator.cancel();
    refuses(IllegalStateException.class, "generator is closed", later::next);
    refuses(IllegalStateException.class, "generator is closed", generator::answer);
    refuses(IllegalStateException.class, "generator is closed", () -> generator.generate("a"));
  }

  private static void aCloseEndsAnotherThreadsAnswers(Generator generator) throws InterruptedException {
    CountDownLatch underWay = new CountDownLatch(1);
    CompletableFuture<Void> answers =
        CompletableFuture.runAsync(() -> refuses(IllegalStateException.class, "closed", () -> {
          while (true) generator.generate(TEXT, sampling()).forEach(piece -> underWay.countDown());
        }));
    check(underWay.await(60, TimeUnit.SECONDS));
    generator.close();
    answers.join();
  }

  private static float[] logits(Session session, int position, long... ids) {
    session.setInput("input_ids", Tensor.of(ids, 1, ids.length));
    session.setInput(
        "position_ids", Tensor.of(LongStream.range(position, position + ids.length).toArray(), 1, ids.length));
    session.run();
    return session.output("logits").floats();
  }

  private static void rewinds(Session session) {
    logits(session, 0, 1, 2);
    float[] first = logits(session, 2, 3);
    check(!Arrays.equals(logits(session, 2, 3), first));
    session.truncate(2);
    check(Arrays.equals(logits(session, 2, 3), first));
    refuses(IllegalArgumentException.class, "negative", () -> session.truncate(-1));
    session.close();
    refuses(IllegalStateException.class, "session is closed", () -> session.truncate(0));
  }

  public static void main(String[] arguments) throws InterruptedException {
    Model model = Model.load(new File(arguments[0]));
    Tokenizer tokenizer = new Tokenizer(model);
    Generator generator = new Generator(model);
    rewinds(new Session(model));
    aCloseEndsAnotherThreadsAnswers(new Generator(model));
    refuses(LinnetException.class, "no provider", () -> new Generator(model, new Session.Options().provider("gpu")));
    model.close();
    refuses(IllegalStateException.class, "model is closed", () -> new Tokenizer(model));
    refuses(IllegalStateException.class, "model is closed", () -> new Generator(model));
    tokenizes(tokenizer);
    generates(generator, Integer.parseInt(arguments[1]));
    refusesBadInput(generator);
    endsAnswers(generator);
  }
}
