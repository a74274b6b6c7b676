package android.graphics;

/** Holds colours of the form 0xAARRGGBB, and fails as Android's does. */
public final class Bitmap {
  public enum Config { ARGB_8888, RGB_565, HARDWARE }

  private final int[] colours;
  private final int width;
  private final Config config;
  private boolean isRecycled;

  public Bitmap(int[] colours, int width, Config config) {
    this.colours = colours;
    this.width = width;
    this.config = config;
  }

  public int getWidth() { return width; }

  public int getHeight() { return colours.length / width; }

  public Config getConfig() { return config; }

  public Bitmap copy(Config newConfig, boolean isMutable) { return new Bitmap(colours, width, newConfig); }

  public void recycle() { isRecycled = true; }

  public void getPixels(int[] pixels, int offset, int stride, int x, int y, int columns, int rows) {
    if (isRecycled) throw new IllegalStateException("the bitmap is recycled");
    if (config == Config.HARDWARE) throw new IllegalStateException("a hardware bitmap has no pixels to read");
    for (int row = 0; row < rows; ++row)
      System.arraycopy(colours, (y + row) * width + x, pixels, offset + row * stride, columns);
  }
}
