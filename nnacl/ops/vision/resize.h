// The attributes of Resize, and where in the input each of its results lies.
#ifndef NNACL_OPS_VISION_RESIZE_H_
#define NNACL_OPS_VISION_RESIZE_H_

#include "nnacl/core/call.h"

namespace nnacl {

// Resize(x, roi?, scales?, sizes?) takes an entry for every axis; the roi has all its starts, then all its ends. Sizes
// give the result's shape and scales its coordinates, and either follows from the other where it is left out.

enum class Interpolation { kNearest, kLinear, kCubic };
enum class Coordinates {
  kHalfPixel,
  kHalfPixelSymmetric,
  kPytorchHalfPixel,
  kAlignCorners,
  kAsymmetric,
  kTfHalfPixelForNn,
  kTfCropAndResize,
};
enum class NearestMode { kRoundPreferFloor, kRoundPreferCeil, kFloor, kCeil };

// The choices have ONNX's names and meanings. Only `nearest` takes types other than float32 and float64.
inline constexpr Choice<Interpolation> kInterpolation{"interpolation", "nearest linear cubic"};
inline constexpr Choice<Coordinates> kCoordinates{
    "coordinates",
    "half_pixel half_pixel_symmetric pytorch_half_pixel align_corners asymmetric tf_half_pixel_for_nn "
    "tf_crop_and_resize"};
inline constexpr Choice<NearestMode> kNearestMode{"nearest", "round_prefer_floor round_prefer_ceil floor ceil"};
inline constexpr Float kCubicCoefficient{"cubic_coefficient", -0.75F};
inline constexpr Flag kExcludeOutside{"exclude_outside", false};
inline constexpr Flag kAntialias{"antialias", false};
// Coordinates are multiplied by input / output, as in TensorFlow, and not divided by the inverse. It changes which
// pixel is the nearest at a tie.
inline constexpr Flag kInverseScale{"inverse_scale", false};
// The result outside the input, with tf_crop_and_resize, which takes floats only.
inline constexpr Float kExtrapolation{"extrapolation", 0};

struct ResizeAxis {
  Coordinates coordinates;
  int64_t input, output;
  float scale, roi_start, roi_end;
  bool has_inverse_scale = false;

  // Whether the axis stays as it is.
  bool IsIdentity() const { return input == output && scale == 1 && roi_start == 0 && roi_end == 1; }
  // The input coordinate of an output index. It may lie outside the input.
  float Source(int64_t index) const;
  // The input index that `nearest` reads for an output index.
  int64_t Nearest(NearestMode mode, int64_t index) const;
};

// For a node whose rule has run.
ResizeAxis ResizeAxisOf(const Call& call, int axis);

// The weight of a sample at that distance, in cubic convolution with the coefficient `a`.
double CubicWeight(double distance, double a);

}  // namespace nnacl

#endif  // NNACL_OPS_VISION_RESIZE_H_
