// An immutable tensor that owns its elements.
import CLinnet
import Foundation

public final class Tensor: @unchecked Sendable {
  public let dataType: DataType
  public let shape: [Int]
  // A run reads its inputs in place, and neither Array nor Data keeps its address.
  private let storage: UnsafeMutableRawBufferPointer

  /// Copies row-major values.
  public convenience init<Element: TensorElement>(_ values: [Element], shape: [Int]) throws {
    try self.init(Element.dataType, shape: shape, bytes: values.withUnsafeBytes { Data($0) })
  }

  /// Copies the bytes of row-major elements. Any bool but 0 is true.
  public init(_ dataType: DataType, shape: [Int], bytes: Data) throws {
    let size = try byteCount(dataType, shape)
    guard bytes.count == size else {
      throw LinnetError(.invalidInput, "\(dataType) \(shape) takes \(size) bytes, but there are \(bytes.count)")
    }
    let storage = UnsafeMutableRawBufferPointer.allocate(byteCount: size, alignment: 16)
    bytes.withUnsafeBytes { (source: UnsafeRawBufferPointer) in storage.copyMemory(from: source) }
    if dataType == .bool {
      for index in storage.indices where storage[index] > 1 { storage[index] = 1 }
    }
    self.dataType = dataType
    self.shape = shape
    self.storage = storage
  }

  convenience init(copying view: linnet_tensor) throws {
    guard let dataType = DataType(rawValue: view.dtype.rawValue) else {
      let name = String(cString: linnet_dtype_name(view.dtype))
      throw LinnetError(.unsupported, "a value of the type \(name) needs the C API, in the module CLinnet")
    }
    let bytes = Data(UnsafeRawBufferPointer(start: view.data, count: view.size))
    try self.init(dataType, shape: sizes(view.shape, rank: view.rank), bytes: bytes)
  }

  deinit { storage.deallocate() }

  /// A copy of the elements' bytes.
  public var bytes: Data { Data(UnsafeRawBufferPointer(storage)) }

  /// A copy of the elements, which must be of that type.
  public func values<Element: TensorElement>(as _: Element.Type) throws -> [Element] {
    guard Element.dataType == dataType, MemoryLayout<Element>.stride == dataType.size else {
      throw LinnetError(.invalidArgument, "the tensor holds \(dataType), not \(Element.self)")
    }
    return Array(storage.bindMemory(to: Element.self))
  }

  /// Valid while the tensor lives.
  var view: linnet_tensor {
    var result = linnet_tensor()
    result.dtype = dataType.native
    result.rank = Int32(shape.count)
    let wide: [Int64] = shape.map { Int64($0) }
    withUnsafeMutableBytes(of: &result.shape) { (target: UnsafeMutableRawBufferPointer) in
      wide.withUnsafeBytes { (source: UnsafeRawBufferPointer) in target.copyMemory(from: source) }
    }
    result.data = UnsafeRawPointer(storage.baseAddress)
    result.size = storage.count
    return result
  }
}

/// Reads a C array of int64_t, which Swift sees as a tuple.
func sizes<Tuple>(_ tuple: Tuple, rank: Int32) -> [Int] {
  withUnsafeBytes(of: tuple) { (bytes: UnsafeRawBufferPointer) -> [Int] in
    bytes.bindMemory(to: Int64.self).prefix(Int(rank)).map { Int($0) }
  }
}

private func byteCount(_ dataType: DataType, _ shape: [Int]) throws -> Int {
  guard shape.count <= Int(LINNET_MAX_RANK) else {
    throw LinnetError(.invalidInput, "the shape \(shape) has more than \(LINNET_MAX_RANK) axes")
  }
  var count = dataType.size
  for size in shape {
    let (product, overflows) = count.multipliedReportingOverflow(by: size)
    guard size >= 0, !overflows else { throw LinnetError(.invalidInput, "no tensor has the shape \(shape)") }
    count = product
  }
  return count
}
