// The attributes of GridSample besides kInterpolation, and the pixels that a point takes.
#ifndef NNACL_OPS_VISION_GRID_SAMPLE_H_
#define NNACL_OPS_VISION_GRID_SAMPLE_H_

#include <cmath>

#include "nnacl/ops/vision/resize.h"

namespace nnacl {

// GridSample(x [N, spatial..., C], grid [N, points..., axes]) -> [N, points..., C]
// A point lists its coordinates from the last spatial axis to the first, each from -1 to 1.

enum class Outside { kZeros, kBorder, kReflection };

// What lies beyond the edges.
inline constexpr Choice<Outside> kOutside{"outside", "zeros border reflection"};
// Whether -1 and 1 are the centres of the outermost pixels, and not their outer edges.
inline constexpr Flag kAlignCorners{"align_corners", false};

// One pixel of a weighted sum.
struct GridTap {
  int64_t offset;
  double weight;
};

struct GridSampler {
  explicit GridSampler(const Call& call)
      : interpolation(call.Get(kInterpolation)), outside(call.Get(kOutside)), align_corners(call.Get(kAlignCorners)) {}

  int taps_per_axis() const { return 1 << static_cast<int>(interpolation); }

  // The pixel that stands at `index` on an axis of `size`, or -1 for a zero.
  int64_t Pixel(int64_t index, int64_t size) const {
    if (index >= 0 && index < size) return index;
    if (outside == Outside::kZeros) return -1;
    if (outside == Outside::kBorder || size == 1) return index < 0 ? 0 : size - 1;
    const int64_t period = align_corners ? 2 * size - 2 : 2 * size, phase = (index % period + period) % period;
    return phase < size ? phase : period - phase - (align_corners ? 0 : 1);
  }

  // In pixels.
  template <typename T>
  T Position(T coordinate, int64_t size) const {
    const T length = static_cast<T>(size);
    return align_corners ? (coordinate + 1) / 2 * (length - 1) : ((coordinate + 1) * length - 1) / 2;
  }

  // Multiplies the `count` taps of the axes so far by those of one more, and returns how many there are then.
  template <typename T>
  int64_t AddAxis(T coordinate, int64_t size, int64_t stride, GridTap* taps, int64_t count) const {
    const T exact = Position(coordinate, size);
    constexpr T kFar = kMaxElements;
    const double centre = exact > -kFar ? std::min(exact, kFar) : -kFar;
    const double nearest = interpolation == Interpolation::kNearest ? std::nearbyint(centre) : std::floor(centre);
    const int64_t first = static_cast<int64_t>(nearest) - (interpolation == Interpolation::kCubic ? 1 : 0);
    std::array<GridTap, 4> own{};
    int64_t found = 0;
    for (int64_t index = first; index < first + taps_per_axis(); ++index) {
      const double distance = std::abs(static_cast<double>(index) - centre);
      const double weight = interpolation == Interpolation::kNearest  ? 1
                            : interpolation == Interpolation::kLinear ? 1 - distance
                                                                      : CubicWeight(distance, -0.75);
      if (const int64_t pixel = Pixel(index, size); pixel >= 0) own[found++] = {pixel * stride, weight};
    }
    for (int64_t i = found - 1; i >= 0; --i) {
      for (int64_t k = 0; k < count; ++k) {
        taps[i * count + k] = {taps[k].offset + own[i].offset, taps[k].weight * own[i].weight};
      }
    }
    return found * count;
  }

  Interpolation interpolation;
  Outside outside;
  bool align_corners;
};

}  // namespace nnacl

#endif  // NNACL_OPS_VISION_GRID_SAMPLE_H_
