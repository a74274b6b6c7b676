// Group normalisation. Its sums for each channel lie in memory, and would not fit in float16.
#include <cmath>
#include <numeric>

#include "runtime/providers/native/ops/norm.h"

namespace linnet::native::inline LINNET_ELEMENT {
namespace {

using nnacl::Function, nnacl::Reduction;

// A task takes some whole groups of one item. Its statistics are first found for each channel.
class GroupNorm final : public NativeKernel {
 public:
  GroupNorm(const Step& step, const Target& target)
      : NativeKernel("group_norm", target, WorkOfNorm(step)),
        call_(step.call()),
        parts_(channels_, CeilDiv(min_tasks_, x_.dim(0)), std::lcm(group_, kFloatsPerLine)),
        band_(CeilDiv(target.caches.l1 / 4 / kElementSize, channels_)) {
    OfferInput(*this, step);
    Reserve((4 + band_) * channels_);
  }

  nnacl::Status Run(const Workspace& workspace) override {
    return ForEach(workspace, x_.dim(0) * parts_.parts(), [&](int64_t task, float* scratch) {
      const int64_t part = task % parts_.parts(), first = parts_.begin(part);
      const int64_t start = task / parts_.parts() * places_ * channels_ + first;
      Normalize(ElementsOf(&x_) + start, call_.output().data<float>() + start, first, parts_.end(part) - first,
                scratch);
    });
  }

 private:
  void AverageWithinGroups(float* values, int64_t count) const {
    for (float* group = values; group < values + count; group += group_) {
      std::fill_n(group, group_,
                  static_cast<float>(std::accumulate(group, group + group_, 0.0) / static_cast<double>(group_)));
    }
  }

  void Normalize(const float* x, float* y, int64_t first, int64_t count, float* scratch) const {
    float *means = scratch, *gains = means + count, *shifts = gains + count, *band_sums = shifts + count,
          *offsets = band_sums + count;
    const float share = 1 / static_cast<float>(places_);
    kernels_.ReduceEachColumn(Reduction::kSum, {x, channels_}, places_, count, share, means);
    AverageWithinGroups(means, count);

    // The mean of the offsets is what rounding took from the first mean.
    std::fill_n(gains, 2 * count, 0.0F);
    for (int64_t row = 0; row < places_; row += band_) {
      const Block band{offsets, count, std::min(band_, places_ - row), count};
      kernels_.Map(Function::kSubtract, {x + row * channels_, channels_}, {means, 0}, band);
      for (const auto& [reduction, totals] :
           {std::pair(Reduction::kSumSquares, gains), std::pair(Reduction::kSum, shifts)}) {
        kernels_.ReduceEachColumn(reduction, {offsets, count}, band.rows, count, share, band_sums);
        kernels_.Map(Function::kAdd, {totals, 0}, {band_sums, 0}, {totals, 0, 1, count});
      }
    }
    AverageWithinGroups(gains, 2 * count);
    for (int64_t c = 0; c < count; ++c) {
      gains[c] = (scale_ ? ElementsOf(scale_)[first + c] : 1) /
                 std::sqrt(std::max(gains[c] - shifts[c] * shifts[c], 0.0F) + epsilon_);
      shifts[c] = (bias_ ? ElementsOf(bias_)[first + c] : 0) - (std::isinf(gains[c]) ? 0 : shifts[c] * gains[c]);
    }

    for (int64_t row = 0; row < places_; row += band_) {
      const Block band{y + row * channels_, channels_, std::min(band_, places_ - row), count};
      kernels_.Map(Function::kSubtract, {x + row * channels_, channels_}, {means, 0}, band);
      kernels_.Map(Function::kMultiply, {band.data, channels_}, {gains, 0}, band);
      kernels_.Map(Function::kAdd, {band.data, channels_}, {shifts, 0}, band);
    }
  }

  const nnacl::Call call_;
  const Tensor &x_ = call_.input(0), *scale_ = call_.optional_input(1), *bias_ = call_.optional_input(2);
  const float epsilon_ = call_.Get(nnacl::kEpsilon);
  const int64_t channels_ = x_.dim(-1), places_ = x_.count(1, x_.rank() - 1),
                group_ = channels_ / call_.Get(nnacl::kGroups);
  const Partition parts_;
  const int64_t band_;
};

LINNET_KERNEL(GroupNormFusion, DataType_Float32, Format_Plain, BindAlways<GroupNorm>);

}  // namespace
}  // namespace linnet::native::inline LINNET_ELEMENT
