// The one error that this package throws.
import CLinnet
import Foundation

public struct LinnetError: LocalizedError, Sendable {
  /// The values of `linnet_status`, and one more.
  public enum Code: Int, Sendable {
    /// The session has been closed.
    case closed = -1
    case invalidArgument = 1
    case fileError = 2
    case invalidModel = 3
    case invalidInput = 4
    case unsupported = 5
    case outOfMemory = 6
    case internalError = 7
    case overLimit = 8
    case cancelled = 9
    case notFinite = 10
  }

  public let code: Code
  public let message: String
  public var errorDescription: String? { message }

  init(_ code: Code, _ message: String) {
    self.code = code
    self.message = message
  }
}

/// The library keeps a message for each thread, so this must follow the call at once.
func check(_ status: linnet_status) throws {
  if status == LINNET_OK { return }
  let code = LinnetError.Code(rawValue: Int(status.rawValue)) ?? .internalError
  throw LinnetError(code, String(cString: linnet_last_error()))
}
