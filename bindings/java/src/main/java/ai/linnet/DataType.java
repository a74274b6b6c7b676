package ai.linnet;

/** The type of a tensor's elements. */
public enum DataType {
  FLOAT32(1),
  UINT8(2),
  INT8(3),
  UINT16(4),
  INT16(5),
  INT32(6),
  INT64(7),
  BOOL(9),
  FLOAT16(10),
  FLOAT64(11),
  UINT32(12),
  UINT64(13),
  BFLOAT16(16),
  /** Text, a list or a type narrower than a byte, which only the C API takes. */
  OTHER(0);

  final int number;

  DataType(int number) { this.number = number; }

  static DataType of(int number) {
    for (DataType type : values()) {
      if (type.number == number) return type;
    }
    return OTHER;
  }
}
