package android.media;

import android.graphics.Rect;
import java.nio.ByteBuffer;

public final class Image implements AutoCloseable {
  public static final class Plane {
    private final ByteBuffer buffer;
    private final int rowStride, pixelStride;

    public Plane(ByteBuffer buffer, int rowStride, int pixelStride) {
      this.buffer = buffer;
      this.rowStride = rowStride;
      this.pixelStride = pixelStride;
    }

    public ByteBuffer getBuffer() { return buffer; }

    public int getRowStride() { return rowStride; }

    public int getPixelStride() { return pixelStride; }
  }

  private final int format, width, height;
  private final Plane[] planes;
  private final Rect crop = new Rect();
  private boolean isClosed;

  public Image(int format, int width, int height, Plane... planes) {
    this.format = format;
    this.width = crop.right = width;
    this.height = crop.bottom = height;
    this.planes = planes;
  }

  public int getFormat() {
    if (isClosed) throw new IllegalStateException("Image is already closed");
    return format;
  }

  public int getWidth() { return width; }

  public int getHeight() { return height; }

  public Plane[] getPlanes() { return planes; }

  public Rect getCropRect() { return crop; }

  @Override
  public void close() {
    isClosed = true;
  }
}
