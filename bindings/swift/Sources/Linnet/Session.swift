// Runs a model.
import CLinnet
import CoreGraphics
import CoreVideo
import Foundation

/// Calls on one session take turns. For parallel runs, give each thread a session of the same model.
public final class Session: @unchecked Sendable {
  public let model: Model
  // Held through each call. It guards `inputs` too.
  private let turn = NSLock()
  // Held only briefly, so that `cancel` and `close` can reach the handle during a run.
  private let handleLock = NSLock()
  private var handle: OpaquePointer?
  // The library reads these in place.
  private var inputs: [Int: Tensor] = [:]

  /// - Parameters:
  ///   - threads: The most that a run uses, the caller's included. 0 is one for each performance core.
  ///   - float16Arithmetic: Computes in float16 where the CPU can. Results are then off by about 1e-3.
  public init(_ model: Model, threads: Int = 1, float16Arithmetic: Bool = false) throws {
    var options: OpaquePointer?
    try check(linnet_options_create(&options))
    defer { linnet_options_free(options) }
    try check(linnet_options_set_threads(options, Int32(clamping: threads)))
    try check(linnet_options_set_float16_arithmetic(options, float16Arithmetic ? 1 : 0))
    var created: OpaquePointer?
    try check(model.withHandle { linnet_session_create($0, options, &created) })
    self.model = model
    self.handle = created
  }

  deinit { linnet_session_free(handle) }

  /// The input holds for the coming runs. Its shape may change from run to run.
  public func setInput(_ name: String, _ tensor: Tensor) throws {
    try withHandle { (session: OpaquePointer) throws -> Void in
      let index = try model.inputIndex(name)
      var view = tensor.view
      try check(linnet_session_set_input(session, index, &view))
      inputs[index] = tensor
    }
  }

  /// Fills an image input from a camera's frame, which is not kept.
  /// - Returns: What takes a point of the input to that of the frame. Both count pixels from the top left corner.
  @discardableResult
  public func setInput(
    _ name: String, _ pixelBuffer: CVPixelBuffer, options: FrameOptions = FrameOptions()
  ) throws -> CGAffineTransform {
    try withHandle { (session: OpaquePointer) throws -> CGAffineTransform in
      let index = try model.inputIndex(name)
      let transform = try setFrame(session, index, pixelBuffer, options)
      inputs[index] = nil
      return transform
    }
  }

  /// Blocks until the run ends, so call it off the main thread.
  public func run() throws { try withHandle { try check(linnet_session_run($0)) } }

  /// A copy of an output of the latest run.
  public func output(_ name: String) throws -> Tensor {
    try withHandle { (session: OpaquePointer) throws -> Tensor in
      let index = try model.outputIndex(name)
      var view = linnet_tensor()
      try check(linnet_session_output(session, index, &view))
      return try Tensor(copying: view)
    }
  }

  /// Gives the state of a streaming model its first values again.
  public func resetState() throws { try withHandle { try check(linnet_session_reset_state($0)) } }

  /// Frees scratch memory, plans and outputs, as on a memory warning. Inputs and state are kept.
  public func trim() throws { try withHandle { try check(linnet_session_trim($0)) } }

  /// From any thread: makes the run that is under way throw `cancelled`. Without one it does nothing.
  public func cancel() {
    handleLock.lock()
    defer { handleLock.unlock() }
    if let session = handle { _ = linnet_session_cancel(session) }
  }

  /// Frees the session now, and not with its last reference. A run under way throws `cancelled`, and later calls
  /// throw `closed`.
  public func close() {
    handleLock.lock()
    let taken = handle
    handle = nil
    handleLock.unlock()
    guard let session = taken else { return }
    // A cancel is lost on a run that has its turn and has not yet begun, so it is repeated.
    repeat {
      _ = linnet_session_cancel(session)
    } while !turn.lock(before: Date(timeIntervalSinceNow: 0.001))
    linnet_session_free(session)
    inputs = [:]
    turn.unlock()
  }

  /// Lends the `linnet_session*` for one turn, for the rest of the C API. `body` must not call this session's methods.
  public func withHandle<Value>(_ body: (OpaquePointer) throws -> Value) throws -> Value {
    turn.lock()
    defer { withExtendedLifetime(self) { turn.unlock() } }
    handleLock.lock()
    let current = handle
    handleLock.unlock()
    guard let session = current else { throw LinnetError(.closed, "the session is closed") }
    return try body(session)
  }
}
