// The types of a tensor's elements.
import CLinnet

/// The values of `linnet_dtype`. Text, lists and types narrower than a byte need the C API.
public enum DataType: UInt32, Sendable {
  case float32 = 1
  case uint8 = 2
  case int8 = 3
  case uint16 = 4
  case int16 = 5
  case int32 = 6
  case int64 = 7
  case bool = 9
  case float16 = 10
  case float64 = 11
  case uint32 = 12
  case uint64 = 13
  case bfloat16 = 16

  /// The bytes of one element.
  public var size: Int { linnet_dtype_size(native) }

  var native: linnet_dtype { linnet_dtype(rawValue: rawValue) }
}

/// A Swift type whose bytes are those of a `DataType`.
public protocol TensorElement {
  static var dataType: DataType { get }
}

extension Float: TensorElement { public static var dataType: DataType { .float32 } }
extension Double: TensorElement { public static var dataType: DataType { .float64 } }
extension Bool: TensorElement { public static var dataType: DataType { .bool } }
extension Int8: TensorElement { public static var dataType: DataType { .int8 } }
extension Int16: TensorElement { public static var dataType: DataType { .int16 } }
extension Int32: TensorElement { public static var dataType: DataType { .int32 } }
extension Int64: TensorElement { public static var dataType: DataType { .int64 } }
extension UInt8: TensorElement { public static var dataType: DataType { .uint8 } }
extension UInt16: TensorElement { public static var dataType: DataType { .uint16 } }
extension UInt32: TensorElement { public static var dataType: DataType { .uint32 } }
extension UInt64: TensorElement { public static var dataType: DataType { .uint64 } }
// Swift has no Float16 on Intel Macs.
#if arch(arm64)
  extension Float16: TensorElement { public static var dataType: DataType { .float16 } }
#endif
