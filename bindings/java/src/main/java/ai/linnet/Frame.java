package ai.linnet;

import java.nio.ByteBuffer;

/** A camera's picture in direct buffers, as android.media.Image has it. linnet.h describes the details. */
public final class Frame {
  /** In the order of linnet_pixel_format. */
  public enum Format { RGBA, BGRA, YUV420, YUV420_VIDEO, YUV420_HD, YUV420_HD_FULL }

  /** In the order of linnet_fit. */
  public enum Fit { STRETCH, LETTERBOX, COVER }

  /** How a frame becomes an input. The default stretches all of it, and leaves pixels from 0 to 255. */
  public static final class Options {
    public int cropX, cropY, cropWidth, cropHeight;
    /** Degrees clockwise. */
    public int rotation;
    public boolean mirror, bgr;
    /** For a model that leaves them open. */
    public int width, height;
    public Fit fit = Fit.STRETCH;
    /** The grey of the bars, from 0 to 255. */
    public int padding;
    final float[] normalisation = new float[6];

    /** Makes that channel of the input (pixel - mean) / deviation. */
    public Options normalise(int channel, float mean, float deviation) {
      normalisation[3 + channel] = deviation;
      normalisation[channel] = mean;
      return this;
    }

    /** Without a crop of its own, it takes that one. */
    int[] numbers(int[] defaultCrop) {
      if (padding < 0 || padding > 255) throw new IllegalArgumentException("the padding is not from 0 to 255");
      int[] crop = cropWidth == 0 && cropHeight == 0 ? defaultCrop : new int[] {cropX, cropY, cropWidth, cropHeight};
      return new int[] {crop[0], crop[1], crop[2], crop[3], rotation, mirror ? 1 : 0, width, height, fit.ordinal(),
          padding, bgr ? 1 : 0};
    }
  }

  final ByteBuffer[] planes = new ByteBuffer[3];
  /** The format and the size, then the two strides of each plane. */
  final int[] numbers = new int[9];
  /** The left, top, width and height of the pixels that count, or zeros for all. */
  int[] validPart = new int[4];
  /** Throws if the owner of the planes has freed them. */
  Runnable ownerCheck;

  public Frame(Format format, int width, int height) {
    numbers[0] = format.ordinal();
    numbers[1] = width;
    numbers[2] = height;
  }

  /** Sets Y, U or V, or as plane 0 the pixels of the other formats. */
  public Frame plane(int index, ByteBuffer data, int rowStride, int pixelStride) {
    planes[index] = Native.direct(data);
    numbers[3 + 2 * index] = rowStride;
    numbers[4 + 2 * index] = pixelStride;
    return this;
  }

  void checkPlanes() {
    if (ownerCheck != null) ownerCheck.run();
  }
}
