package ai.linnet;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;

/** Row-major numbers in a direct buffer, row-major strings, or a list of other tensors. */
public final class Tensor {
  /** No model nests its lists deeper, and native code has a small stack. */
  private static final int MAX_DEPTH = 64;

  final DataType type;
  final long[] shape;
  /** A ByteBuffer, a String[] or a Tensor[]. */
  private final Object elements;
  private final int depth;

  /** Shares the buffer's remaining bytes, in the byte order that the buffer has now. */
  public Tensor(DataType type, ByteBuffer data, long... shape) {
    this(type, shape, Native.direct(data), 0);
    if (!type.isNumber())
      throw new IllegalArgumentException("a buffer holds only numbers; use Tensor.of or Tensor.list");
  }

  private Tensor(DataType type, long[] shape, Object elements, int depth) {
    this.type = type;
    this.shape = shape.clone();
    this.elements = elements;
    this.depth = depth;
  }

  /** A copy of the numbers. */
  public static Tensor of(float[] values, long... shape) {
    Tensor tensor = zeros(DataType.FLOAT32, values.length, shape);
    tensor.data().asFloatBuffer().put(values);
    return tensor;
  }

  /** A copy of the numbers. */
  public static Tensor of(int[] values, long... shape) {
    Tensor tensor = zeros(DataType.INT32, values.length, shape);
    tensor.data().asIntBuffer().put(values);
    return tensor;
  }

  /** A copy of the numbers. */
  public static Tensor of(long[] values, long... shape) {
    Tensor tensor = zeros(DataType.INT64, values.length, shape);
    tensor.data().asLongBuffer().put(values);
    return tensor;
  }

  /** A copy of the strings. */
  public static Tensor of(String[] values, long... shape) {
    String[] copy = values.clone();
    if (Arrays.asList(copy).contains(null)) throw new IllegalArgumentException("a string is null");
    long count = 1;
    for (long size : shape) count *= size;
    if (count != copy.length)
      throw new IllegalArgumentException(copy.length + " strings do not have the shape " + Arrays.toString(shape));
    return new Tensor(DataType.STRING, shape, copy, 0);
  }

  /** A list, or with no item or one an optional. It shares the items. */
  public static Tensor list(Tensor... items) {
    Tensor[] copy = items.clone();
    int deepest = 0;
    for (Tensor item : copy) {
      if (item == null) throw new IllegalArgumentException("an item is null");
      deepest = Math.max(deepest, item.depth);
    }
    if (deepest == MAX_DEPTH) throw new IllegalArgumentException("lists nest at most " + MAX_DEPTH + " deep");
    return new Tensor(DataType.LIST, new long[] {copy.length}, copy, deepest + 1);
  }

  public static Tensor list(List<Tensor> items) { return list(items.toArray(new Tensor[0])); }

  /** A direct buffer in the machine's byte order. */
  public static ByteBuffer allocate(int bytes) {
    return ByteBuffer.allocateDirect(bytes).order(ByteOrder.nativeOrder());
  }

  public DataType type() { return type; }

  public long[] shape() { return shape.clone(); }

  /** A new view of the same bytes, in their order. */
  public ByteBuffer data() {
    if (!type.isNumber()) throw new IllegalStateException("the elements are " + type + ", not numbers");
    return Native.direct((ByteBuffer) elements);
  }

  /** A copy of the elements, which must be float32. */
  public float[] floats() {
    float[] values = new float[count(DataType.FLOAT32)];
    data().asFloatBuffer().get(values);
    return values;
  }

  /** A copy of the elements, which must be int32. */
  public int[] ints() {
    int[] values = new int[count(DataType.INT32)];
    data().asIntBuffer().get(values);
    return values;
  }

  /** A copy of the elements, which must be int64. */
  public long[] longs() {
    long[] values = new long[count(DataType.INT64)];
    data().asLongBuffer().get(values);
    return values;
  }

  /** The elements, which must be strings. */
  public List<String> strings() {
    return Collections.unmodifiableList(Arrays.asList((String[]) elements(DataType.STRING)));
  }

  /** The items of a list. */
  public List<Tensor> items() {
    return Collections.unmodifiableList(Arrays.asList((Tensor[]) elements(DataType.LIST)));
  }

  /** Of numbers. */
  LentBuffer lend() {
    LentBuffer lent = new LentBuffer((ByteBuffer) elements, type);
    lent.copyIn();
    return lent;
  }

  /** The type's number, the shape, and the elements: a buffer, UTF-8 for each string, or the same for each item. */
  Object[] toNative() {
    Object nativeElements;
    if (type == DataType.LIST) {
      Tensor[] items = (Tensor[]) elements;
      Object[] nativeItems = new Object[items.length];
      for (int i = 0; i < items.length; ++i) nativeItems[i] = items[i].toNative();
      nativeElements = nativeItems;
    } else {
      nativeElements = type == DataType.STRING ? Native.utf8((String[]) elements) : lend().nativeBytes;
    }
    return new Object[] {new int[] {type.number}, shape, nativeElements};
  }

  /** Native code calls this. */
  static Tensor fromUtf8(long[] shape, byte[][] texts) {
    String[] strings = new String[texts.length];
    for (int i = 0; i < texts.length; ++i) strings[i] = Native.text(texts[i]);
    return new Tensor(DataType.STRING, shape, strings, 0);
  }

  /** Native code calls this with a view of memory that does not last. */
  static Tensor copyOf(int type, long[] shape, ByteBuffer view) {
    ByteBuffer copy = allocate(view.capacity());
    copy.duplicate().put(view);
    return new Tensor(DataType.of(type), copy, shape);
  }

  private static Tensor zeros(DataType type, int count, long[] shape) {
    if (count > Integer.MAX_VALUE / type.size) throw new IllegalArgumentException("a tensor must be under 2 GiB");
    return new Tensor(type, allocate(count * type.size), shape);
  }

  private Object elements(DataType wanted) {
    if (type != wanted) throw new IllegalStateException("the elements are " + type + ", not " + wanted);
    return elements;
  }

  private int count(DataType wanted) { return ((ByteBuffer) elements(wanted)).capacity() / wanted.size; }
}
