// Takes a model that gives its strings twice over, and one that appends the tensor x to its list of int32 tensors.
import static checks.Checks.*;

import ai.linnet.*;
import java.io.File;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;

public final class ValuesTest {
  /** More than a table of local references holds on Android. */
  private static final int MANY = 2000;

  private static void takesText(Model model) {
    check(model.inputs().get(0).type() == DataType.STRING);
    try (Session session = new Session(model)) {
      String[] words = {"", "a\0b", "\uD83D\uDC26 \u00E9"};
      session.setInput("x", Tensor.of(words, 3));
      words[0] = "later";
      System.gc();
      session.run();
      Tensor twice = session.output("y");
      check(twice.strings().equals(List.of("", words[1], words[2], "", words[1], words[2])));
      check(Arrays.equals(twice.shape(), new long[] {6}));
      check(session.run(Map.of("x", Tensor.of(new String[0], 0))).get("y").strings().isEmpty());
      String[] many = Collections.nCopies(MANY, "tweet").toArray(new String[0]);
      List<String> copies = session.run(Map.of("x", Tensor.of(many, MANY))).get("y").strings();
      check(copies.equals(Collections.nCopies(2 * MANY, "tweet")));

      refuses(IllegalStateException.class, "STRING, not FLOAT32", twice::floats);
      refuses(IllegalStateException.class, "not numbers", twice::data);
      refuses(IllegalArgumentException.class, "shape [2]", () -> Tensor.of(words, 2));
      refuses(IllegalArgumentException.class, "null", () -> Tensor.of(new String[1], 1));
      refuses(
          IllegalArgumentException.class, "only numbers", () -> new Tensor(DataType.STRING, Tensor.allocate(16), 1));
      refuses(IllegalArgumentException.class, "surrogate",
          () -> session.setInput("x", Tensor.of(new String[] {"\uD83D"}, 1)));
      refuses(LinnetException.class, "takes string", () -> session.setInput("x", Tensor.of(new long[2], 2)));
      refuses(LinnetException.class, "\"y\"", () -> session.setOutput("y", Tensor.allocate(1000)));
    }
  }

  private static void takesLists(Model model) {
    ValueInfo declared = model.inputs().get(0);
    check(declared.type() == DataType.LIST && declared.elementType() == DataType.INT32);
    try (Session session = new Session(model)) {
      Tensor bigEndian = new Tensor(DataType.INT32, ByteBuffer.allocateDirect(4).putInt(0, 258), 1);
      Tensor last = Tensor.of(new int[] {7, 8}, 2);
      List<Tensor> items =
          session.run(Map.of("list", Tensor.list(bigEndian, Tensor.of(new int[0], 0)), "x", last)).get("y").items();
      check(Arrays.deepEquals(items.stream().map(Tensor::ints).toArray(), new int[][] {{258}, {}, {7, 8}}));
      check(session.run(Map.of("list", Tensor.list())).get("y").items().size() == 1);
      items = session.run(Map.of("list", Tensor.list(Collections.nCopies(MANY, bigEndian)))).get("y").items();
      check(items.size() == MANY + 1 && items.get(MANY - 1).ints()[0] == 258);

      refuses(IllegalStateException.class, "INT32, not LIST", last::items);
      refuses(IllegalStateException.class, "INT32, not INT64", last::longs);
      refuses(LinnetException.class, "has type int32", () -> session.setInput("list", last));
      refuses(LinnetException.class, "has type int64",
          () -> session.setInput("list", Tensor.list(Tensor.of(new long[1], 1))));
      refuses(LinnetException.class, "has 4 bytes",
          () -> session.setInput("list", Tensor.list(Tensor.of(new int[1], 1000))));
      refuses(LinnetException.class, "an item of", () -> session.setInput("list", nested(64)));
      refuses(IllegalArgumentException.class, "at most 64", () -> nested(65));
      refuses(IllegalArgumentException.class, "null", () -> Tensor.list(last, null));
    }
  }

  private static Tensor nested(int depth) { return depth == 1 ? Tensor.list() : Tensor.list(nested(depth - 1)); }

  public static void main(String[] paths) {
    takesText(Model.load(new File(paths[0])));
    takesLists(Model.load(new File(paths[1])));
    System.out.println("passed");
  }
}
