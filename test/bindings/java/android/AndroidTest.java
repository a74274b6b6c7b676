// Takes the APK of test_android.py, and runs the Android classes and the sample's classifier on fakes of Android's.
import static checks.Checks.*;

import ai.linnet.*;
import android.content.res.AssetFileDescriptor;
import android.content.res.AssetManager;
import android.graphics.Bitmap;
import android.media.Image;
import com.example.classify.Classifier;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Random;

public final class AndroidTest {
  private static void namesTheCureForABadAsset(AssetManager assets) {
    check(refuses(LinnetException.class, "\"absent.lnt\" is missing; put the file in src/main/assets",
              () -> Assets.loadModel(assets, "absent.lnt"))
              .status()
        == LinnetException.Status.FILE_ERROR);
    refuses(LinnetException.class, "noCompress += \"bin\"", () -> Assets.loadModel(assets, "v1.0/compressed.bin"));
    check(refuses(LinnetException.class, "\"page.lnt\" cannot be loaded", () -> Assets.loadModel(assets, "page.lnt"))
              .status()
        == LinnetException.Status.INVALID_MODEL);
    check(AssetFileDescriptor.openCount == 0);
  }

  /** The model gives back its picture, with the channels last. */
  private static float[] pixels(Session echo, Frame frame, int width, int height) {
    Frame.Options options = new Frame.Options();
    options.width = width;
    options.height = height;
    echo.setInput("x", frame, options);
    echo.run();
    return echo.output("y").floats();
  }

  private static void takesBitmaps(Session echo) {
    // It takes two strips, of which the second is shorter.
    int width = 301, height = 230;
    int[] colours = new Random(0).ints(width * height).toArray();
    float[] want = new float[3 * colours.length];
    for (int i = 0; i < want.length; ++i) want[i] = colours[i / 3] >> (16 - 8 * (i % 3)) & 255;
    for (Bitmap.Config config : new Bitmap.Config[] {Bitmap.Config.ARGB_8888, Bitmap.Config.HARDWARE, null}) {
      Bitmap bitmap = new Bitmap(colours, width, config);
      Frame frame = Frames.of(bitmap);
      bitmap.recycle();
      same(pixels(echo, frame, width, height), want);
    }
    refuses(IllegalArgumentException.class, "at most 16384", () -> Frames.of(new Bitmap(new int[70000], 70000, null)));
  }

  private static void near(float[] got, float... want) {
    check(got.length == want.length);
    for (int i = 0; i < want.length; ++i) check(Math.abs(got[i] - want[i]) <= 2);
  }

  private static void takesImages(Session echo) {
    Image image = Pictures.nv21(Pictures.RED, Pictures.BLUE);
    image.getPlanes()[0].getBuffer().position(100);
    near(pixels(echo, Frames.of(image), 2, 1), 255, 0, 0, 0, 0, 255);
    check(image.getPlanes()[0].getBuffer().position() == 100);
    image.getCropRect().left = 20;
    Frame rightHalf = Frames.of(image);
    near(pixels(echo, rightHalf, 1, 1), 0, 0, 255);
    image.close();
    refuses(IllegalStateException.class, "closed", () -> pixels(echo, rightHalf, 1, 1));

    int[] videoWhite = {235, 128, 128};
    near(pixels(echo, Frames.of(Pictures.nv21(videoWhite, videoWhite), Frame.Format.YUV420_HD), 1, 1), 255, 255, 255);
    Image.Plane rgba = new Image.Plane(ByteBuffer.allocateDirect(4).put(new byte[] {1, 2, 3, 4}), 4, 4);
    same(pixels(echo, Frames.of(new Image(Pictures.RGBA_8888, 1, 1, rgba)), 1, 1), 1, 2, 3);
    refuses(LinnetException.class, "plane 0",
        () -> pixels(echo, Frames.of(new Image(Pictures.RGBA_8888, 1, 2, rgba)), 1, 1));
    refuses(IllegalArgumentException.class, "YUV_420_888", () -> Frames.of(new Image(Pictures.JPEG, 1, 1, rgba)));
  }

  /** Its model names the colour of the picture's upper half. */
  private static void theSampleClassifiesInPlace(String apk) throws IOException {
    check(!Files.readString(Path.of("/proc/self/maps")).contains(apk));
    try (Classifier classifier = new Classifier(new AssetManager(apk))) {
      check(Files.readString(Path.of("/proc/self/maps")).contains(apk));
      check(classifier.classify(Pictures.nv21(Pictures.GREEN, Pictures.BLUE), 90).equals("green"));
      check(classifier.classify(Pictures.nv21(Pictures.GREEN, Pictures.BLUE), -90).equals("blue"));
      check(classifier.classify(Pictures.nv21(Pictures.RED, Pictures.RED), 0).equals("red"));
    }
  }

  public static void main(String[] paths) throws IOException {
    AssetManager assets = new AssetManager(paths[0]);
    namesTheCureForABadAsset(assets);
    try (Model model = Assets.loadModel(assets, "echo.lnt"); Session echo = new Session(model)) {
      takesBitmaps(echo);
      takesImages(echo);
    }
    theSampleClassifiesInPlace(paths[0]);
    System.out.println("passed");
  }
}
