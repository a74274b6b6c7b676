// Prints where a sound file has speech.
//
//   linnet convert silero_vad.onnx --input-value sr=16000 --state state=stateN
//   java -Djava.library.path=build/lib -cp build/lib/linnet.jar examples/FindSpeech.java silero_vad.lnt AUDIO.wav
//
// The model is src/silero_vad/data/silero_vad.onnx of github.com/snakers4/silero-vad.
import ai.linnet.DataType;
import ai.linnet.LinnetException;
import ai.linnet.Model;
import ai.linnet.Session;
import ai.linnet.Tensor;
import java.io.File;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.FloatBuffer;
import java.util.Locale;
import javax.sound.sampled.AudioFormat;
import javax.sound.sampled.AudioInputStream;
import javax.sound.sampled.AudioSystem;
import javax.sound.sampled.UnsupportedAudioFileException;

public final class FindSpeech {
  /** The model also hears the end of the frame before. */
  private static final int RATE = 16000, FRAME = 512, CONTEXT = 64;
  /** Speech starts above the first, and lasts until below the second. */
  private static final float STARTS = 0.5f, ENDS = 0.35f;

  private static void find(Session session, AudioInputStream audio) throws IOException {
    // Each run reads and writes these in place, so they are set once.
    ByteBuffer input = Tensor.allocate((CONTEXT + FRAME) * Float.BYTES), output = Tensor.allocate(Float.BYTES);
    session.setInput("input", new Tensor(DataType.FLOAT32, input, 1, CONTEXT + FRAME));
    session.setOutput("output", output);
    FloatBuffer samples = input.asFloatBuffer();
    ByteBuffer frame = ByteBuffer.allocate(FRAME * Short.BYTES);
    double start = -1;
    for (int count = 0;; ++count) {
      boolean isWhole = audio.readNBytes(frame.array(), 0, frame.capacity()) == frame.capacity();
      for (int i = 0; i < CONTEXT; ++i) samples.put(i, samples.get(FRAME + i));
      for (int i = 0; i < FRAME; ++i) samples.put(CONTEXT + i, frame.getShort(i * Short.BYTES) / 32768f);
      session.run();
      double now = (double) count * FRAME / RATE;
      float probability = isWhole ? output.getFloat(0) : 0;
      if (start < 0 && probability > STARTS) start = now;
      if (start >= 0 && probability < ENDS) {
        System.out.printf(Locale.ROOT, "speech from %.2f to %.2f s%n", start, now);
        start = -1;
      }
      if (!isWhole) return;
    }
  }

  public static void main(String[] arguments) {
    if (arguments.length != 2) {
      System.err.println("usage: FindSpeech silero_vad.lnt AUDIO.wav");
      System.exit(2);
    }
    AudioFormat wanted = new AudioFormat(RATE, Short.SIZE, 1, true, true);
    try (Model model = Model.load(new File(arguments[0])); Session session = new Session(model);
         AudioInputStream audio =
             AudioSystem.getAudioInputStream(wanted, AudioSystem.getAudioInputStream(new File(arguments[1])))) {
      find(session, audio);
    } catch (IOException | UnsupportedAudioFileException | LinnetException | IllegalArgumentException error) {
      System.err.println("error: " + error.getMessage());
      System.exit(1);
    }
  }
}
