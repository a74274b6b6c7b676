import Foundation
import Linnet
import XCTest

/// One of those that swift_models.py writes.
func loadModel(_ name: String) throws -> Model {
  let url = Bundle.module.url(forResource: name, withExtension: "lnt", subdirectory: "Models")
  return try Model(contentsOf: XCTUnwrap(url))
}

func assertThrows<Value>(
  _ code: LinnetError.Code, _ words: String, file: StaticString = #filePath, line: UInt = #line,
  _ body: () throws -> Value
) {
  do {
    _ = try body()
    XCTFail("nothing was thrown", file: file, line: line)
  } catch {
    XCTAssertEqual((error as? LinnetError)?.code, code, file: file, line: line)
    XCTAssertTrue(error.localizedDescription.contains(words), error.localizedDescription, file: file, line: line)
  }
}

func floats(_ values: [Float], shape: [Int]) throws -> Tensor { try Tensor(values, shape: shape) }

/// Runs the session, and reads its output "y".
func result(of session: Session) throws -> [Float] {
  try session.run()
  return try session.output("y").values(as: Float.self)
}
