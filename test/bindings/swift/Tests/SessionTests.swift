import Foundation
import Linnet
import XCTest

final class SessionTests: XCTestCase {
  func testAModelDeclaresItsInputsAndOutputs() throws {
    let model = try loadModel("double")
    XCTAssertEqual(model.inputs.map { $0.name }, ["x"])
    XCTAssertEqual(model.inputs[0].dataType, DataType.float32)
    XCTAssertEqual(model.inputs[0].shape, [-1, 2])
    XCTAssertEqual(model.outputs.map { $0.name }, ["y"])
    XCTAssertNil(model.attachment(named: "labels.txt"))
  }

  func testShapesMayChangeAndInputsOutliveTheirVariables() throws {
    let session = try Session(loadModel("double"))
    for rows in [1, 3, 0] {
      let values = (0..<2 * rows).map { Float($0) }
      try session.setInput("x", floats(values, shape: [rows, 2]))
      try session.trim()
      XCTAssertEqual(try result(of: session), values.map { 2 * $0 })
      XCTAssertEqual(try session.output("y").shape, [rows, 2])
    }
  }

  func testThreadsGiveTheSameResult() throws {
    for threads in [1, 2, 4, 0] {
      let session = try makeLoop(trips: 10, threads: threads)
      XCTAssertEqual(Set(try result(of: session)), [10])
    }
  }

  func testStateIsKeptUntilItIsReset() throws {
    let session = try Session(loadModel("total"))
    try session.setInput("x", floats([2], shape: [1]))
    XCTAssertEqual(try result(of: session), [2])
    XCTAssertEqual(try result(of: session), [4])
    try session.resetState()
    XCTAssertEqual(try result(of: session), [2])
  }

  func testAMissingOrDamagedModelThrows() throws {
    assertThrows(.fileError, "Copy Bundle Resources") { try Model(resource: "absent.lnt") }
    let file = FileManager.default.temporaryDirectory.appendingPathComponent(UUID().uuidString)
    assertThrows(.fileError, "cannot open") { try Model(contentsOf: file) }
    try Data(repeating: 7, count: 1000).write(to: file)
    defer { try? FileManager.default.removeItem(at: file) }
    assertThrows(.invalidModel, "model") { try Model(contentsOf: file) }
  }

  func testAShortBufferOrAnImpossibleShapeThrows() {
    assertThrows(.invalidInput, "takes 16 bytes, but there are 12") { try floats([1, 2, 3], shape: [2, 2]) }
    assertThrows(.invalidInput, "there are 7") { try Tensor(.int64, shape: [], bytes: Data(count: 7)) }
    assertThrows(.invalidInput, "no tensor has") { try floats([1], shape: [-1, -1]) }
    assertThrows(.invalidInput, "no tensor has") { try floats([], shape: [1 << 40, 1 << 40]) }
    assertThrows(.invalidInput, "axes") { try floats([1], shape: [Int](repeating: 1, count: 9)) }
  }

  func testAWrongTypeShapeOrNameThrowsAndTheSessionStaysUsable() throws {
    let session = try Session(loadModel("double"))
    let integers = try Tensor([Int32(1), Int32(2)], shape: [1, 2])
    assertThrows(.invalidInput, "int32") { try session.setInput("x", integers) }
    assertThrows(.invalidInput, "[1,3]") { try session.setInput("x", floats([1, 2, 3], shape: [1, 3])) }
    assertThrows(.invalidInput, "image") { try session.setInput("image", integers) }
    try session.setInput("x", floats([1, 2], shape: [1, 2]))
    XCTAssertEqual(try result(of: session), [2, 4])
    assertThrows(.invalidArgument, "holds float32") { try session.output("y").values(as: Int32.self) }
  }

  func testTextThrowsInPlaceOfGivingPointers() throws {
    let session = try Session(loadModel("text"))
    try session.setInput("x", floats([0.1], shape: [1]))
    try session.run()
    assertThrows(.unsupported, "C API") { try session.output("y") }
  }

  func testAnyBoolButZeroIsTrue() throws {
    let tensor = try Tensor(.bool, shape: [3], bytes: Data([0, 1, 200]))
    XCTAssertEqual(try tensor.values(as: Bool.self), [false, true, true])
  }

  func testUseAfterCloseThrowsAndOutputsOutliveIt() throws {
    let session = try Session(loadModel("double"))
    let input = try floats([1, 2], shape: [1, 2])
    try session.setInput("x", input)
    try session.run()
    let output = try session.output("y")
    session.close()
    session.close()
    session.cancel()
    assertThrows(.closed, "closed") { try session.setInput("x", input) }
    assertThrows(.closed, "closed") { try session.run() }
    assertThrows(.closed, "closed") { try session.output("y") }
    assertThrows(.closed, "closed") { try session.trim() }
    XCTAssertEqual(try output.values(as: Float.self), [2, 4])
  }

  func testACloseDuringARunMakesTheRunThrow() throws {
    // With the shortest delays, the close may also come before the run.
    for delay in [0, 0.0001, 0.001, 0.01, 0.2] {
      let session = try makeLoop(trips: Int64.max, threads: 2)
      DispatchQueue.global().asyncAfter(deadline: .now() + delay) { session.close() }
      XCTAssertThrowsError(try session.run()) { error in
        let code = (error as? LinnetError)?.code
        XCTAssertTrue(code == .cancelled || code == .closed, "\(error)")
      }
      assertThrows(.closed, "closed") { try session.run() }
    }
  }

  func testASessionIsUsableAfterACancel() throws {
    let session = try makeLoop(trips: Int64.max, threads: 1)
    // A cancel before the run does nothing, so it is repeated.
    let timer = DispatchSource.makeTimerSource(queue: DispatchQueue(label: "cancel"))
    let stopped = expectation(description: "the timer has stopped")
    timer.setEventHandler { session.cancel() }
    timer.setCancelHandler { stopped.fulfill() }
    timer.schedule(deadline: .now(), repeating: 0.05)
    timer.resume()
    assertThrows(.cancelled, "cancel") { try session.run() }
    timer.cancel()
    wait(for: [stopped], timeout: 10)
    try session.setInput("trips", Tensor([Int64(3)], shape: []))
    XCTAssertEqual(Set(try result(of: session)), [3])
  }

  /// Each trip adds 1 to a million zeros.
  private func makeLoop(trips: Int64, threads: Int) throws -> Session {
    let session = try Session(loadModel("loop"), threads: threads)
    try session.setInput("x", floats([Float](repeating: 0, count: 1 << 20), shape: [1 << 20]))
    try session.setInput("trips", Tensor([trips], shape: []))
    return session
  }
}
