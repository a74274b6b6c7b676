package ai.linnet;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** Row-major elements in a direct buffer. */
public final class Tensor {
  final DataType type;
  final long[] shape;
  final ByteBuffer data;

  /** Shares the buffer's remaining bytes, in the byte order that the buffer has now. */
  public Tensor(DataType type, ByteBuffer data, long... shape) {
    this.type = type;
    this.shape = shape.clone();
    this.data = Native.direct(data);
  }

  /** A copy of the numbers. */
  public static Tensor of(float[] values, long... shape) {
    ByteBuffer data = allocate(Math.multiplyExact(values.length, Float.BYTES));
    data.asFloatBuffer().put(values);
    return new Tensor(DataType.FLOAT32, data, shape);
  }

  /** A copy of the numbers. */
  public static Tensor of(long[] values, long... shape) {
    ByteBuffer data = allocate(Math.multiplyExact(values.length, Long.BYTES));
    data.asLongBuffer().put(values);
    return new Tensor(DataType.INT64, data, shape);
  }

  /** A direct buffer in the machine's byte order. */
  public static ByteBuffer allocate(int bytes) {
    return ByteBuffer.allocateDirect(bytes).order(ByteOrder.nativeOrder());
  }

  public DataType type() { return type; }

  public long[] shape() { return shape.clone(); }

  /** A new view of the same bytes, in their order. */
  public ByteBuffer data() { return Native.direct(data); }

  /** A copy of the elements, which must be float32. */
  public float[] floats() {
    if (type != DataType.FLOAT32) throw new IllegalStateException("the elements are " + type + ", not FLOAT32");
    float[] values = new float[data.capacity() / Float.BYTES];
    data().asFloatBuffer().get(values);
    return values;
  }

  /** Native code calls this with a view of memory that does not last. */
  static Tensor copyOf(int type, long[] shape, ByteBuffer view) {
    ByteBuffer copy = allocate(view.capacity());
    copy.duplicate().put(view);
    return new Tensor(DataType.of(type), copy, shape);
  }
}
