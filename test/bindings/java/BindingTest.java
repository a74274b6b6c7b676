// Takes the model y = x + total, whose state `total` becomes y, one that gives back its picture, a cast from
// int64 to int16, a Not, y = w + noise, whose input w has the default 100, and that of tflite_labelled.py.
import static checks.Checks.*;

import ai.linnet.*;
import java.io.File;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.util.Arrays;
import java.util.Map;

public final class BindingTest {
  /** Beyond 16 bits, where JNI's strings are no UTF-8. */
  private static final String X = "x \uD83D\uDC26";

  private static void runsAndKeepsState(Model model) {
    ValueInfo input = model.inputs().get(0);
    check(input.name().equals(X) && input.type() == DataType.FLOAT32 && Arrays.equals(input.shape(), new long[] {2}));
    check(model.metadata().get("bird").equals(X));
    Session session = new Session(model, new Session.Options().threads(2).bigCores(true).provider("native"));
    model.close();
    session.setInput(X, Tensor.of(new float[] {1, 2}, 2));
    System.gc();
    session.prepare(false);
    session.run();
    Tensor first = session.output("y");
    ByteBuffer output = Tensor.allocate(12);
    session.setOutput("y", output.duplicate().order(output.order()).position(4));
    session.trim();
    session.run();
    same(first.floats(), 1, 2);
    same(new Tensor(DataType.FLOAT32, output, 3).floats(), 0, 2, 4);
    session.setState("total", Tensor.of(new float[] {10, 20}, 2));
    session.run();
    same(session.state("total").floats(), 11, 22);
    session.resetState();
    same(session.state("total").floats(), 0, 0);
    session.close();
    session.close();
    refuses(IllegalStateException.class, "session is closed", session::run);
    refuses(IllegalStateException.class, "model is closed", () -> new Session(model));
    same(first.floats(), 1, 2);
  }

  private static void takesEitherByteOrder(Model model, ByteOrder order) {
    ByteBuffer input = ByteBuffer.allocateDirect(8).order(order), state = ByteBuffer.allocateDirect(8).order(order);
    ByteBuffer output = ByteBuffer.allocateDirect(12).order(order).putFloat(8, 7);
    Tensor tensor = new Tensor(DataType.FLOAT32, input.putFloat(0, 1).putFloat(4, 0.3f), 2);
    same(tensor.floats(), 1, 0.3f);
    try (Session session = new Session(model)) {
      session.setInput(X, tensor);
      session.setOutput("y", output);
      session.setState("total", new Tensor(DataType.FLOAT32, state.putFloat(0, 10), 2));
      session.run();
      same(new float[] {output.getFloat(0), output.getFloat(4), output.getFloat(8)}, 11, 0.3f, 7);
      same(session.output("y").floats(), 11, 0.3f);
      input.putFloat(0, 100);
      tensor.data().putFloat(4, 0);
      session.run();
      same(new float[] {output.getFloat(0), output.getFloat(4)}, 111, 0.3f);
      same(session.state("total").floats(), 111, 0.3f);
    }
  }

  private static void swapsEachWidth(Model model) {
    ByteBuffer input = ByteBuffer.allocateDirect(8).putLong(0, 258), output = ByteBuffer.allocateDirect(2);
    try (Session session = new Session(model)) {
      session.setInput("x", new Tensor(DataType.INT64, input, 1));
      session.setOutput("y", output);
      session.run();
      check(output.getShort(0) == 258);
    }
  }

  private static void takesAnyByteForTrue(Model negation) {
    try (Session session = new Session(negation)) {
      session.setInput("x", new Tensor(DataType.BOOL, Tensor.allocate(2).put(1, (byte) 255), 2));
      session.run();
      check(session.output("y").data().equals(ByteBuffer.wrap(new byte[] {1, 0})));
    }
  }

  private static float draw(Model model, Session.Options options) {
    try (Session session = new Session(model, options)) {
      session.run();
      return session.output("y").floats()[0];
    }
  }

  private static void takesSeedsAndDefaults(Model model) {
    check(model.inputs().isEmpty() && model.inputsWithDefaults().get(0).name().equals("w"));
    check(draw(model, new Session.Options().seed(7)) == draw(model, new Session.Options().seed(7)));
    check(draw(model, new Session.Options()) != draw(model, new Session.Options().verifyChecksum(false)));
    try (Session session = new Session(model)) {
      session.setInput("w", Tensor.of(new float[] {5}, 1));
      session.run();
      check((int) session.output("y").floats()[0] == 5);
      session.useDefault("w");
      session.run();
      check((int) session.output("y").floats()[0] == 100);
    }
  }

  private static void keepsATfliteModelsInterface(Model model) {
    ValueInfo image = model.inputs().get(0), scores = model.outputs().get(0), real = model.outputs().get(1);
    check(image.name().equals("image") && image.alias().equals("pixels"));
    check(image.scale() == 0.5f && image.zeroPoint() == -3);
    check(scores.alias().equals("species") && scores.scale() == 0.25f && scores.zeroPoint() == 200);
    check(real.alias() == null && real.scale() == 0 && real.zeroPoint() == 0);
    try (Session session = new Session(model)) {
      session.setInput("pixels", new Tensor(DataType.INT8, Tensor.allocate(2).put(new byte[] {-5, 4}).flip(), 2));
      session.run();
      check(session.output("species").data().equals(ByteBuffer.wrap(new byte[] {(byte) 196, (byte) 214})));
      same(session.output("real").floats(), -1, 3.5f);
    }
    Map<String, byte[]> files = model.attachments();
    model.close();
    check(files.size() == 3 && files.containsKey("TFLITE_METADATA") && files.get("empty").length == 0);
    check(Arrays.equals(files.get("labels \uD83D\uDC26.bin"), new byte[] {1, 0, -1}));
    refuses(IllegalStateException.class, "model is closed", model::attachments);
  }

  private static void refusesBadInput(Model model) {
    refuses(LinnetException.class, "cannot open", () -> Model.load(new File("absent")));
    refuses(LinnetException.class, "not a Linnet model", () -> Model.load(Tensor.allocate(100)));
    refuses(LinnetException.class, "descriptor", () -> Model.load(-1, 0, 1));
    refuses(LinnetException.class, "no provider", () -> new Session(model, new Session.Options().provider("gpu")));
    model.verifyChecksum();
    try (Session session = new Session(model, new Session.Options().limit(Session.Limit.MEMORY, 1))) {
      session.setInput(X, Tensor.of(new float[2], 2));
      session.cancel();
      session.run();
      check(false);
    } catch (LinnetException error) {
      check(error.status() == LinnetException.Status.OVER_LIMIT);
    }
    try (Session session = new Session(model)) {
      refuses(LinnetException.class, "is missing", session::run);
      refuses(LinnetException.class, "no outputs", () -> session.output("y"));
      refuses(IllegalArgumentException.class, "no input", () -> session.setInput("z", Tensor.of(new float[2], 2)));
      refuses(LinnetException.class, "has 4 bytes", () -> session.setInput(X, Tensor.of(new float[1], 2)));
      refuses(LinnetException.class, "has type int64", () -> session.setInput(X, Tensor.of(new long[2], 2)));
      refuses(LinnetException.class, "rank 20", () -> session.setInput(X, Tensor.of(new float[2], new long[20])));
      refuses(IllegalArgumentException.class, "not direct", () -> session.setOutput("y", ByteBuffer.allocate(8)));
      refuses(IllegalArgumentException.class, "read-only",
          () -> session.setOutput("y", Tensor.allocate(8).asReadOnlyBuffer()));
      session.setInput(X, Tensor.of(new float[2], 2));
      session.setOutput("y", Tensor.allocate(4));
      refuses(LinnetException.class, "needs 8", session::run);
    }
  }

  private static void takesFrames(Model model) {
    ByteBuffer pixels = Tensor.allocate(8).put(new byte[] {1, 2, 3, 0, 4, 5, 6, 0}).flip();
    Frame.Options options = new Frame.Options().normalise(0, 1, 2);
    options.mirror = options.bgr = true;
    try (Session session = new Session(model)) {
      float[] back = session.setInput("x", new Frame(Frame.Format.RGBA, 2, 1).plane(0, pixels, 8, 4), options);
      check(back[0] == -1 && back[2] == 2 && back[4] == 1);
      session.run();
      same(session.output("y").floats(), 2.5f, 1, 5, 2, 4, 1);
      Frame red = new Frame(Frame.Format.YUV420_HD_FULL, 1, 1);
      byte[] yuv = {54, 99, (byte) 255};
      for (int i = 0; i < 3; ++i) red.plane(i, Tensor.allocate(1).put(0, yuv[i]), 1, 1);
      session.setInput("x", red, new Frame.Options());
      session.run();
      float[] rgb = session.output("y").floats();
      check(rgb[0] > 253 && rgb[2] < 1 && rgb[4] < 1);
      refuses(
          LinnetException.class, "plane 0", () -> session.setInput("x", new Frame(Frame.Format.RGBA, 2, 1), options));
    }
  }

  public static void main(String[] paths) throws Exception {
    runsAndKeepsState(Model.load(new File(paths[0])));
    try (RandomAccessFile file = new RandomAccessFile(paths[0], "r")) {
      runsAndKeepsState(Model.load(file.getChannel().map(FileChannel.MapMode.READ_ONLY, 0, file.length())));
    }
    refusesBadInput(Model.load(new File(paths[0])));
    takesEitherByteOrder(Model.load(new File(paths[0])), ByteOrder.BIG_ENDIAN);
    takesEitherByteOrder(Model.load(new File(paths[0])), ByteOrder.LITTLE_ENDIAN);
    swapsEachWidth(Model.load(new File(paths[2])));
    takesAnyByteForTrue(Model.load(new File(paths[3])));
    takesFrames(Model.load(new File(paths[1])));
    takesSeedsAndDefaults(Model.load(new File(paths[4])));
    keepsATfliteModelsInterface(Model.load(new File(paths[5])));
    System.out.println("passed");
  }
}
