// A loaded .lnt file, and what it declares.
import CLinnet
import Foundation

/// What a model declares of an input or an output.
public struct ValueInfo: Sendable {
  public let name: String
  /// Nil for a value that needs the C API, such as text or a list.
  public let dataType: DataType?
  /// Nil if the rank is unknown. A size that may vary is -1.
  public let shape: [Int]?
  /// For a quantised tensor, real = (stored - zeroPoint) * scale. The scale is 0 for any other.
  public let scale: Float
  public let zeroPoint: Int

  init(_ info: linnet_value_info) {
    name = String(cString: info.name)
    dataType = info.container_count == 0 ? DataType(rawValue: info.dtype.rawValue) : nil
    shape = info.rank < 0 ? nil : sizes(info.shape, rank: info.rank)
    scale = info.scale
    zeroPoint = Int(info.zero_point)
  }
}

/// Immutable, so sessions on any threads may share it. The file stays mapped until the last reference goes.
public final class Model: @unchecked Sendable {
  private let handle: OpaquePointer?

  public init(contentsOf url: URL) throws {
    guard url.isFileURL else { throw LinnetError(.fileError, "\(url) is not a file; download the model first") }
    var loaded: OpaquePointer?
    try check(linnet_model_load_file(url.path, &loaded))
    handle = loaded
  }

  /// Loads a file of the bundle, such as "model.lnt", in place.
  public convenience init(resource name: String, in bundle: Bundle = .main) throws {
    guard let url = bundle.url(forResource: name, withExtension: nil) else {
      throw LinnetError(.fileError, "the bundle has no \"\(name)\"; add the file to Copy Bundle Resources")
    }
    try self.init(contentsOf: url)
  }

  deinit { linnet_model_free(handle) }

  public var inputs: [ValueInfo] {
    withHandle { (model: OpaquePointer?) -> [ValueInfo] in
      (0..<linnet_model_input_count(model)).map { ValueInfo(linnet_model_input(model, $0).pointee) }
    }
  }

  public var outputs: [ValueInfo] {
    withHandle { (model: OpaquePointer?) -> [ValueInfo] in
      (0..<linnet_model_output_count(model)).map { ValueInfo(linnet_model_output(model, $0).pointee) }
    }
  }

  /// A copy of a file that travels with the model, such as its labels.
  public func attachment(named name: String) -> Data? {
    withHandle { (model: OpaquePointer?) -> Data? in
      var index = 0
      while let file = linnet_model_attachment(model, index)?.pointee {
        if String(cString: file.name) == name {
          return Data(UnsafeRawBufferPointer(start: file.data, count: file.size))
        }
        index += 1
      }
      return nil
    }
  }

  /// Lends the `linnet_model*`, for the rest of the C API.
  public func withHandle<Value>(_ body: (OpaquePointer?) throws -> Value) rethrows -> Value {
    defer { withExtendedLifetime(self) {} }
    return try body(handle)
  }

  func inputIndex(_ name: String) throws -> Int {
    var index = 0
    try check(withHandle { linnet_model_find_input($0, name, &index) })
    return index
  }

  func outputIndex(_ name: String) throws -> Int {
    var index = 0
    try check(withHandle { linnet_model_find_output($0, name, &index) })
    return index
  }
}
