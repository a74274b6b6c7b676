// Images as cameras give them.
import android.media.Image;
import java.nio.ByteBuffer;

public final class Pictures {
  /** Of JPEG's YUV. */
  public static final int[] RED = {76, 85, 255}, GREEN = {150, 44, 21}, BLUE = {29, 255, 107};
  public static final int RGBA_8888 = 1, YUV_420_888 = 35, JPEG = 256;

  /** Has one colour in its left half and one in its right. V and U alternate, and all rows but the last are padded. */
  public static Image nv21(int[] left, int[] right) {
    int width = 40, height = 20, stride = 64;
    ByteBuffer luma = ByteBuffer.allocateDirect((height - 1) * stride + width);
    ByteBuffer chroma = ByteBuffer.allocateDirect((height / 2 - 1) * stride + width);
    for (int y = 0; y < height; ++y) {
      for (int x = 0; x < width; ++x) {
        int[] colour = x < width / 2 ? left : right;
        luma.put(y * stride + x, (byte) colour[0]);
        chroma.put(y / 2 * stride + x, (byte) colour[2 - x % 2]);
      }
    }
    ByteBuffer u = chroma.slice(1, chroma.capacity() - 1), v = chroma.slice(0, chroma.capacity() - 1);
    return new Image(YUV_420_888, width, height, new Image.Plane(luma, stride, 1), new Image.Plane(u, stride, 2),
        new Image.Plane(v, stride, 2));
  }
}
