package ai.linnet;

/** The type of a tensor's elements. */
public enum DataType {
  FLOAT32(1, 4),
  UINT8(2, 1),
  INT8(3, 1),
  UINT16(4, 2),
  INT16(5, 2),
  INT32(6, 4),
  INT64(7, 8),
  BOOL(9, 1),
  FLOAT16(10, 2),
  FLOAT64(11, 8),
  UINT32(12, 4),
  UINT64(13, 8),
  BFLOAT16(16, 2),
  /** An 8-bit float or a type narrower than a byte, which only the C API takes. */
  OTHER(0, 1),
  STRING(8, 1),
  /** A list of tensors, or an optional, which has no item or one. */
  LIST(63, 1);

  final int number;
  /** Of an element, in bytes. */
  final int size;

  DataType(int number, int size) {
    this.number = number;
    this.size = size;
  }

  boolean isNumber() { return this != STRING && this != LIST; }

  static DataType of(int number) {
    for (DataType type : values()) {
      if (type.number == number) return type;
    }
    return OTHER;
  }
}
