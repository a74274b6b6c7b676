package ai.linnet;

/** What a model declares of an input, an output or a tensor of its state. */
public final class ValueInfo {
  private final String name;
  private final DataType type;
  private final long[] shape;

  ValueInfo(byte[] name, int type, long[] shape) {
    this.name = Native.text(name);
    this.type = DataType.of(type);
    this.shape = shape;
  }

  public String name() { return name; }

  public DataType type() { return type; }

  /** It has -1 where a size may vary, and is null if the rank is unknown. */
  public long[] shape() { return shape == null ? null : shape.clone(); }
}
