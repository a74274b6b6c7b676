package ai.linnet;

/** What a model declares of an input, an output or a tensor of its state. */
public final class ValueInfo {
  private final String name, alias;
  private final DataType type, elementType;
  private final long[] shape;
  private final float scale;
  private final int zeroPoint;

  ValueInfo(byte[] name, byte[] alias, int type, int elementType, long[] shape, float scale, int zeroPoint) {
    this.alias = alias == null ? null : Native.text(alias);
    this.name = Native.text(name);
    this.type = DataType.of(type);
    this.elementType = DataType.of(elementType);
    this.shape = shape;
    this.scale = scale;
    this.zeroPoint = zeroPoint;
  }

  public String name() { return name; }

  /** A second name, such as a TFLite signature gives, or null. */
  public String alias() { return alias; }

  public DataType type() { return type; }

  /** For a list, the type of the tensors in it. Otherwise it is the same as the type. */
  public DataType elementType() { return elementType; }

  /** It has -1 where a size may vary, and is null if the rank is unknown. */
  public long[] shape() { return shape == null ? null : shape.clone(); }

  /** For a quantised tensor, real = (stored - zeroPoint) * scale. It is 0 for any other. */
  public float scale() { return scale; }

  public int zeroPoint() { return zeroPoint; }
}
