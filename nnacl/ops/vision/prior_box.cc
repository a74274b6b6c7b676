// PriorBox: the anchors of Caffe's SSD.
#include <cmath>

#include "nnacl/core/operator.h"
#include "nnacl/ops/vision/detection.h"

namespace nnacl {
namespace {

constexpr size_t kMaxRatios = 64;

// The distinct aspect ratios other than 1.
class Ratios {
 public:
  explicit Ratios(const Call& call) {
    for (const float ratio : call.Get(kAspectRatios)) {
      const auto is_same = [&](float other) { return std::abs(ratio - other) < 1e-6F; };
      if (is_same(1) || std::ranges::any_of(all(), is_same)) continue;
      values_[count_++] = ratio;
      if (call.Get(kFlip)) values_[count_++] = 1 / ratio;
    }
  }
  std::span<const float> all() const { return {values_.data(), count_}; }

 private:
  std::array<float, 2 * kMaxRatios> values_;
  size_t count_ = 0;
};

Status InferPriorBox(const Call& call) {
  call.SetType(DataType_Float32);
  const Tensor &cells = call.input(0), *image = call.optional_input(1);
  const bool is_sized = call.Get(kImageWidth) > 0 && call.Get(kImageHeight) > 0;
  if (cells.rank() != 4 || (image ? image->rank() != 4 : !is_sized))
    return call.Fail("it needs channels-last features, and an image or its size");
  const std::span least = call.Get(kMinSizes), most = call.Get(kMaxSizes), ratios = call.Get(kAspectRatios);
  const auto is_positive = [](std::span<const float> list) {
    return std::ranges::all_of(list, [](float value) { return value > 0; });
  };
  const size_t variances = call.Get(kVariances).size();
  if (!is_positive(least) || !is_positive(most) || !is_positive(ratios) || ratios.size() > kMaxRatios ||
      (!most.empty() && most.size() != least.size()) || (variances > 1 && variances != 4)) {
    return call.Fail(
        "it needs positive sizes, as many largest as smallest, at most {} positive ratios, and one variance or four",
        kMaxRatios);
  }
  const auto each = static_cast<int64_t>(least.size() * (1 + Ratios(call).all().size()) + most.size());
  NNACL_TRY(call.SetShape({cells.dim(1), cells.dim(2), each, 4}));
  return call.SetShape({1, call.output().count(), 1, 2});
}

Status PriorBox(const Call& call) {
  const Tensor& cells = call.input(0);
  std::array<float, 2> image{call.Get(kImageWidth), call.Get(kImageHeight)},
      step{call.Get(kStepWidth), call.Get(kStepHeight)};
  for (int axis = 0; axis < 2; ++axis) {
    if (!(image[axis] > 0)) image[axis] = static_cast<float>(call.input(1).dim(2 - axis));
    if (!(step[axis] > 0)) step[axis] = image[axis] / static_cast<float>(cells.dim(2 - axis));
  }
  const std::span least = call.Get(kMinSizes), most = call.Get(kMaxSizes), variances = call.Get(kVariances);
  const Ratios ratios(call);
  const float offset = call.Get(kCellOffset);
  const bool clips = call.Get(kClipBoxes);
  float* next = call.output().data<float>();
  for (int64_t cell = 0; cell < cells.count(1, 3); ++cell) {
    const std::array place{cell % cells.dim(2), cell / cells.dim(2)};
    const auto add_box = [&](std::array<float, 2> size) {
      for (int i = 0; i < 4; ++i) {
        const float centre = (static_cast<float>(place[i % 2]) + offset) * step[i % 2];
        const float corner = (centre + size[i % 2] / (i < 2 ? -2.0F : 2.0F)) / image[i % 2];
        *next++ = clips ? std::clamp(corner, 0.0F, 1.0F) : corner;
      }
    };
    for (size_t i = 0; i < least.size(); ++i) {
      add_box({least[i], least[i]});
      if (!most.empty()) add_box({std::sqrt(least[i] * most[i]), std::sqrt(least[i] * most[i])});
      for (const float ratio : ratios.all()) add_box({least[i] * std::sqrt(ratio), least[i] / std::sqrt(ratio)});
    }
  }
  for (int64_t i = 0; i < call.output().dim(1); ++i)
    next[i] = variances.empty() ? 0.1F : variances[i % variances.size()];
  return NNACL_OK;
}

NNACL_OPERATOR(PriorBox, InferPriorBox, PriorBox,
               .summary =
                   "The n corners of the anchors of all cells and then their n variances, in memory order, with the "
                   "shape [1, n, 1, 2].",
               .types = kFloats, .inputs = {{"features", kShapeOnly}, {"image", kOptional | kShapeOnly, kAnyType}},
               .outputs = {{"y"}},
               .attributes = {kMinSizes, kMaxSizes, kAspectRatios, kVariances, kImageWidth, kImageHeight, kStepWidth,
                              kStepHeight, kClipBoxes, kFlip, kCellOffset});

}  // namespace
}  // namespace nnacl
