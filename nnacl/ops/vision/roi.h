// Where the samples of a region of interest lie.
#ifndef NNACL_OPS_VISION_ROI_H_
#define NNACL_OPS_VISION_ROI_H_

#include <cmath>

#include "nnacl/core/call.h"
#include "nnacl/ops/vision/detection.h"

namespace nnacl {

// Along one side of a bin. It bounds the time that a nonsensical region takes.
inline constexpr int64_t kMaxBinSamples = 1 << 16;

inline Status CheckRegionImage(const Call& call, double index) {
  const int64_t images = call.input(0).dim(0);
  if (index >= 0 && index < static_cast<double>(images)) return NNACL_OK;
  return call.Fail("a region is in image {} of {}", index, images);
}

// One side of a region of RoiAlign.
template <typename T>
struct RegionSide {
  // The two pixels around a sample, and their weights.
  using Neighbours = std::array<std::pair<int64_t, T>, 2>;

  Status Measure(const Call& call, int axis, T from, T to) {
    const T scale = call.Get(kRegionScale), shift = call.Get(kHalfPixel) ? 0.5 : 0;
    start = from * scale - shift;
    const T extent = to * scale - shift - start;
    bin = (call.Get(kHalfPixel) ? extent : std::max<T>(extent, 1)) / static_cast<T>(call.output().dim(axis));
    pixels = call.input(0).dim(axis);
    const T wanted = call.Get(kSamplingRatio) > 0 ? static_cast<T>(call.Get(kSamplingRatio)) : std::ceil(bin);
    if (!(wanted <= kMaxBinSamples))
      return call.Fail("the region from {} to {} needs {} samples a bin", from, to, wanted);
    samples = static_cast<int64_t>(std::max<T>(wanted, 0));
    return NNACL_OK;
  }

  // False if the sample is more than a pixel outside the image.
  bool Locate(int64_t bin_index, int64_t sample, Neighbours& neighbours) const {
    const T at = start + static_cast<T>(bin_index) * bin + static_cast<T>(sample + 0.5) * bin / static_cast<T>(samples);
    if (!(at >= -1 && at <= static_cast<T>(pixels))) return false;
    const T inside = std::clamp<T>(at, 0, static_cast<T>(pixels - 1));
    const int64_t low = std::min(static_cast<int64_t>(inside), pixels - 1);
    const T fraction = inside - static_cast<T>(low);
    neighbours = {{{low, 1 - fraction}, {std::min(low + 1, pixels - 1), fraction}}};
    return true;
  }

  T start, bin;
  int64_t pixels, samples;
};

}  // namespace nnacl

#endif  // NNACL_OPS_VISION_ROI_H_
