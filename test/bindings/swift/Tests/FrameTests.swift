import CoreGraphics
import CoreVideo
import Foundation
import Linnet
import XCTest

// The model gives back its input, of the shape [1, 3, 2, 2].
final class FrameTests: XCTestCase {
  func testBgraBecomesNormalisedPlanesOfRgb() throws {
    let buffer = try makeBuffer(kCVPixelFormatType_32BGRA, width: 2, height: 2)
    fill(buffer, rows: [[30, 20, 10, 255, 31, 21, 11, 255], [32, 22, 12, 255, 33, 23, 13, 255]])
    var options = FrameOptions()
    options.mean = SIMD3<Float>(10, 10, 10)
    options.deviation = SIMD3<Float>(1, 1, 0.5)
    let session = try Session(loadModel("image"))
    try session.setInput("x", buffer, options: options)
    XCTAssertEqual(try result(of: session), [0, 1, 2, 3, 10, 11, 12, 13, 40, 42, 44, 46])
  }

  func testYuvFollowsTheRangeAndTheMatrixOfItsBuffer() throws {
    let full = kCVPixelFormatType_420YpCbCr8BiPlanarFullRange
    let video = kCVPixelFormatType_420YpCbCr8BiPlanarVideoRange
    // Y = 120, Cb = 100 and Cr = 170, by the formulas of ITU-R BT.601 and BT.709.
    try assertColour(full, kCVImageBufferYCbCrMatrix_ITU_R_601_4, [178.9, 99.6, 70.4])
    try assertColour(video, kCVImageBufferYCbCrMatrix_ITU_R_601_4, [188.1, 97.9, 64.6])
    try assertColour(full, kCVImageBufferYCbCrMatrix_ITU_R_709_2, [186.1, 105.6, 68.0])
    try assertColour(video, kCVImageBufferYCbCrMatrix_ITU_R_709_2, [196.4, 104.7, 61.9])
  }

  func testTheTransformLeadsBackToTheFrame() throws {
    let buffer = try makeBuffer(kCVPixelFormatType_32BGRA, width: 64, height: 48)
    var options = FrameOptions()
    options.crop = CGRect(x: 8, y: 4, width: 32, height: 16)
    options.rotation = 90
    let transform = try Session(loadModel("image")).setInput("x", buffer, options: options)
    // A clockwise turn brings the crop's bottom left corner to the top left.
    XCTAssertEqual(CGPoint(x: 0, y: 0).applying(transform), CGPoint(x: 8, y: 20))
    XCTAssertEqual(CGPoint(x: 2, y: 0).applying(transform), CGPoint(x: 8, y: 4))
    XCTAssertEqual(CGPoint(x: 0, y: 2).applying(transform), CGPoint(x: 40, y: 20))
  }

  func testABadFrameOrCropThrows() throws {
    let session = try Session(loadModel("image"))
    let grey = try makeBuffer(kCVPixelFormatType_OneComponent8, width: 2, height: 2)
    assertThrows(.unsupported, "32BGRA") { try session.setInput("x", grey) }
    let wide = try makeBuffer(kCVPixelFormatType_420YpCbCr8BiPlanarFullRange, width: 2, height: 2)
    CVBufferSetAttachment(wide, kCVImageBufferYCbCrMatrixKey, kCVImageBufferYCbCrMatrix_ITU_R_2020, .shouldPropagate)
    assertThrows(.unsupported, "BT.709") { try session.setInput("x", wide) }

    let buffer = try makeBuffer(kCVPixelFormatType_32BGRA, width: 2, height: 2)
    for crop in [CGRect.zero, CGRect.null, CGRect.infinite, CGRect(x: 1, y: 1, width: 2, height: 2)] {
      var options = FrameOptions()
      options.crop = crop
      assertThrows(.invalidArgument, "crop") { try session.setInput("x", buffer, options: options) }
    }
    session.close()
    assertThrows(.closed, "closed") { try session.setInput("x", buffer) }
  }

  private func assertColour(_ format: OSType, _ matrix: CFString, _ rgb: [Float], line: UInt = #line) throws {
    let buffer = try makeBuffer(format, width: 2, height: 2)
    CVBufferSetAttachment(buffer, kCVImageBufferYCbCrMatrixKey, matrix, .shouldPropagate)
    fill(buffer, plane: 0, rows: [[120, 120], [120, 120]])
    fill(buffer, plane: 1, rows: [[100, 170]])
    let session = try Session(loadModel("image"))
    try session.setInput("x", buffer)
    for (index, value) in try result(of: session).enumerated() {
      XCTAssertEqual(value, rgb[index / 4], accuracy: 0.1, line: line)
    }
  }

  /// Its rows are padded, as a camera's are.
  private func makeBuffer(_ format: OSType, width: Int, height: Int) throws -> CVPixelBuffer {
    let attributes: [String: Any] = [kCVPixelBufferBytesPerRowAlignmentKey as String: 64]
    var buffer: CVPixelBuffer?
    let status = CVPixelBufferCreate(nil, width, height, format, attributes as CFDictionary, &buffer)
    XCTAssertEqual(status, kCVReturnSuccess)
    return try XCTUnwrap(buffer)
  }

  private func fill(_ buffer: CVPixelBuffer, plane: Int = 0, rows: [[UInt8]]) {
    _ = CVPixelBufferLockBaseAddress(buffer, [])
    defer { _ = CVPixelBufferUnlockBaseAddress(buffer, []) }
    let isPlanar = CVPixelBufferIsPlanar(buffer)
    let start = isPlanar ? CVPixelBufferGetBaseAddressOfPlane(buffer, plane) : CVPixelBufferGetBaseAddress(buffer)
    let rowStride = isPlanar ? CVPixelBufferGetBytesPerRowOfPlane(buffer, plane) : CVPixelBufferGetBytesPerRow(buffer)
    for (index, row) in rows.enumerated() {
      start?.advanced(by: index * rowStride).copyMemory(from: row, byteCount: row.count)
    }
  }
}
