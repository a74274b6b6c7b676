// Camera frames: from a CVPixelBuffer to the C API's linnet_frame.
import CLinnet
import CoreGraphics
import CoreVideo
import Foundation

/// How a frame becomes an input. The steps are in their order.
public struct FrameOptions: Sendable {
  /// The values of `linnet_fit`. `letterbox` keeps the proportions by adding bars, and `cover` by taking the middle.
  public enum Fit: UInt32, Sendable {
    case stretch = 0
    case letterbox = 1
    case cover = 2
  }

  /// In pixels from the top left corner.
  public var crop: CGRect?
  /// Degrees clockwise, in steps of 90.
  public var rotation = 0
  /// Swaps left and right.
  public var mirror = false
  /// The input's size, for a model that leaves it open.
  public var size: CGSize?
  public var fit = Fit.stretch
  /// The grey of the bars.
  public var padding: UInt8 = 0
  /// Whether the model takes blue first.
  public var bgr = false
  /// A float32 input gets (pixel - mean) / deviation, for pixels from 0 to 255, in the model's order of channels.
  public var mean = SIMD3<Float>(repeating: 0)
  public var deviation = SIMD3<Float>(repeating: 1)

  public init() {}

  func native() throws -> linnet_frame_options {
    var result = linnet_frame_options()
    if let crop = crop?.integral {
      result.crop_x = try pixels(crop.minX, atLeast: 0)
      result.crop_y = try pixels(crop.minY, atLeast: 0)
      result.crop_width = try pixels(crop.width, atLeast: 1)
      result.crop_height = try pixels(crop.height, atLeast: 1)
    }
    if let size = size {
      result.width = try pixels(size.width, atLeast: 1)
      result.height = try pixels(size.height, atLeast: 1)
    }
    result.rotation = Int32(rotation % 360)
    result.mirror = mirror ? 1 : 0
    result.fit = linnet_fit(rawValue: fit.rawValue)
    result.padding = padding
    result.bgr = bgr ? 1 : 0
    result.mean = (mean.x, mean.y, mean.z)
    result.deviation = (deviation.x, deviation.y, deviation.z)
    return result
  }
}

func setFrame(
  _ session: OpaquePointer, _ index: Int, _ buffer: CVPixelBuffer, _ options: FrameOptions
) throws -> CGAffineTransform {
  var steps = try options.native()
  guard CVPixelBufferLockBaseAddress(buffer, .readOnly) == kCVReturnSuccess else {
    throw LinnetError(.invalidInput, "the pixel buffer cannot be locked for reading")
  }
  defer { _ = CVPixelBufferUnlockBaseAddress(buffer, .readOnly) }
  var frame = try describe(buffer)
  var t = linnet_transform()
  try check(linnet_session_set_input_frame(session, index, &frame, &steps, &t))
  return CGAffineTransform(
    a: CGFloat(t.xx), b: CGFloat(t.yx), c: CGFloat(t.xy), d: CGFloat(t.yy), tx: CGFloat(t.x0), ty: CGFloat(t.y0))
}

private func pixels(_ value: CGFloat, atLeast minimum: Int32) throws -> Int32 {
  guard let count = Int32(exactly: Double(value).rounded()), count >= minimum else {
    throw LinnetError(.invalidArgument, "a crop or a size cannot measure \(value) pixels")
  }
  return count
}

/// The buffer must be locked.
private func describe(_ buffer: CVPixelBuffer) throws -> linnet_frame {
  var frame = linnet_frame()
  frame.width = Int32(clamping: CVPixelBufferGetWidth(buffer))
  frame.height = Int32(clamping: CVPixelBufferGetHeight(buffer))
  let format = CVPixelBufferGetPixelFormatType(buffer)
  switch format {
  case kCVPixelFormatType_32BGRA, kCVPixelFormatType_32RGBA:
    let rowStride = CVPixelBufferGetBytesPerRow(buffer)
    frame.format = format == kCVPixelFormatType_32BGRA ? LINNET_BGRA : LINNET_RGBA
    frame.planes.0 = linnet_plane(
      data: UnsafeRawPointer(CVPixelBufferGetBaseAddress(buffer)), size: rowStride * CVPixelBufferGetHeight(buffer),
      row_stride: Int32(clamping: rowStride), pixel_stride: 4)
  case kCVPixelFormatType_420YpCbCr8BiPlanarVideoRange, kCVPixelFormatType_420YpCbCr8BiPlanarFullRange:
    frame.format = try yuvFormat(buffer, isFullRange: format == kCVPixelFormatType_420YpCbCr8BiPlanarFullRange)
    frame.planes.0 = plane(buffer, 0, offset: 0, pixelStride: 1)
    frame.planes.1 = plane(buffer, 1, offset: 0, pixelStride: 2)
    frame.planes.2 = plane(buffer, 1, offset: 1, pixelStride: 2)
  default:
    throw LinnetError(
      .unsupported, "the pixel format 0x\(String(format, radix: 16)) is not 32BGRA, 32RGBA or 420YpCbCr8BiPlanar")
  }
  return frame
}

private func plane(_ buffer: CVPixelBuffer, _ index: Int, offset: Int, pixelStride: Int32) -> linnet_plane {
  let start = UnsafeRawPointer(CVPixelBufferGetBaseAddressOfPlane(buffer, index))
  let rowStride = CVPixelBufferGetBytesPerRowOfPlane(buffer, index)
  return linnet_plane(
    data: start?.advanced(by: offset), size: rowStride * CVPixelBufferGetHeightOfPlane(buffer, index) - offset,
    row_stride: Int32(clamping: rowStride), pixel_stride: pixelStride)
}

/// A buffer that names no matrix is taken as BT.601.
private func yuvFormat(_ buffer: CVPixelBuffer, isFullRange: Bool) throws -> linnet_pixel_format {
  let bt601 = kCVImageBufferYCbCrMatrix_ITU_R_601_4 as String
  let bt709 = kCVImageBufferYCbCrMatrix_ITU_R_709_2 as String
  let matrix = (CVBufferCopyAttachment(buffer, kCVImageBufferYCbCrMatrixKey, nil) as? String) ?? bt601
  if matrix == bt601 { return isFullRange ? LINNET_YUV420 : LINNET_YUV420_VIDEO }
  if matrix == bt709 { return isFullRange ? LINNET_YUV420_HD_FULL : LINNET_YUV420_HD }
  throw LinnetError(.unsupported, "the frame's matrix is \(matrix), not BT.601 or BT.709; ask the camera for 32BGRA")
}
