package ai.linnet;

import android.graphics.Bitmap;
import android.graphics.ImageFormat;
import android.graphics.PixelFormat;
import android.graphics.Rect;
import android.media.Image;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.IntBuffer;

/** Turns Android's pictures into frames for Session.setInput. */
public final class Frames {
  private static final int MAX_SIDE = 16384, BYTES_PER_PIXEL = 4;
  /** A bitmap is read in strips, so that no second copy of it lies on Java's small heap. */
  private static final int PIXELS_PER_STRIP = 4 * MAX_SIDE;

  private Frames() {}

  /** A copy of the bitmap's sRGB colours, whatever its configuration. Alpha is ignored. */
  public static Frame of(Bitmap bitmap) {
    // The constant is newer than API 24.
    if (bitmap.getConfig() == null || !bitmap.getConfig().name().equals("HARDWARE")) return copy(bitmap);
    Bitmap readable = bitmap.copy(Bitmap.Config.ARGB_8888, false);
    if (readable == null) throw new IllegalArgumentException("the hardware bitmap cannot be copied into memory");
    try {
      return copy(readable);
    } finally {
      readable.recycle();
    }
  }

  /** Shares the planes of a camera's image in YUV_420_888 or RGBA_8888, which must stay open during setInput. */
  public static Frame of(Image image) { return of(image, Frame.Format.YUV420); }

  /** The same for an image whose YUV has other colours than a camera's, such as a video decoder's. */
  public static Frame of(Image image, Frame.Format yuvFormat) {
    boolean isYuv = image.getFormat() == ImageFormat.YUV_420_888;
    if (!isYuv && image.getFormat() != PixelFormat.RGBA_8888) {
      throw new IllegalArgumentException("the image has the format " + image.getFormat()
          + "; ask the camera for YUV_420_888 or RGBA_8888, or decode a JPEG to a Bitmap");
    }
    if (yuvFormat == Frame.Format.RGBA || yuvFormat == Frame.Format.BGRA)
      throw new IllegalArgumentException(yuvFormat + " is no YUV format");
    Frame frame = new Frame(isYuv ? yuvFormat : Frame.Format.RGBA, image.getWidth(), image.getHeight());
    Image.Plane[] planes = image.getPlanes();
    for (int i = 0; i < planes.length; ++i) {
      // All who ask get the same buffer, and another reader may have moved its position.
      ByteBuffer bytes = planes[i].getBuffer().duplicate();
      bytes.rewind();
      frame.plane(i, bytes, planes[i].getRowStride(), planes[i].getPixelStride());
    }
    Rect crop = image.getCropRect();
    frame.validPart = new int[] {crop.left, crop.top, crop.right - crop.left, crop.bottom - crop.top};
    frame.ownerCheck = new Runnable() {
      @Override
      public void run() {
        // It throws IllegalStateException once the image is closed.
        image.getFormat();
      }
    };
    return frame;
  }

  /** Unlike copyPixelsToBuffer, getPixels converts the colour space and undoes premultiplied alpha. */
  private static Frame copy(Bitmap bitmap) {
    int width = bitmap.getWidth(), height = bitmap.getHeight();
    if (width > MAX_SIDE || height > MAX_SIDE)
      throw new IllegalArgumentException(
          "the bitmap is " + width + "x" + height + ", but a side is at most " + MAX_SIDE);
    ByteBuffer bytes = ByteBuffer.allocateDirect(width * height * BYTES_PER_PIXEL).order(ByteOrder.LITTLE_ENDIAN);
    IntBuffer pixels = bytes.asIntBuffer();
    int rowsPerStrip = Math.min(PIXELS_PER_STRIP / width, height);
    int[] strip = new int[rowsPerStrip * width];
    for (int top = 0; top < height; top += rowsPerStrip) {
      int rows = Math.min(rowsPerStrip, height - top);
      bitmap.getPixels(strip, 0, width, 0, top, width, rows);
      pixels.put(strip, 0, rows * width);
    }
    // A little-endian 0xAARRGGBB lies in memory as BGRA.
    return new Frame(Frame.Format.BGRA, width, height).plane(0, bytes, width * BYTES_PER_PIXEL, BYTES_PER_PIXEL);
  }
}
