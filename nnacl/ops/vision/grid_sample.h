// The attributes of GridSample, besides kInterpolation.
#ifndef NNACL_OPS_VISION_GRID_SAMPLE_H_
#define NNACL_OPS_VISION_GRID_SAMPLE_H_

#include "nnacl/ops/vision/resize.h"

namespace nnacl {

// GridSample(x [N, spatial..., C], grid [N, points..., axes]) -> [N, points..., C]
// A point lists its coordinates from the last spatial axis to the first, each from -1 to 1.

enum class Outside { kZeros, kBorder, kReflection };

// What lies beyond the edges.
inline constexpr Choice<Outside> kOutside{"outside", "zeros border reflection"};
// Whether -1 and 1 are the centres of the outermost pixels, and not their outer edges.
inline constexpr Flag kAlignCorners{"align_corners", false};

}  // namespace nnacl

#endif  // NNACL_OPS_VISION_GRID_SAMPLE_H_
