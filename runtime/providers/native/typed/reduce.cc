// Reductions of one run of axes in integers and float64, on the loops of the elementwise primitives.
#include "runtime/providers/native/ops/reduce.h"

namespace linnet::native::inline LINNET_ELEMENT {
namespace {

// A sum of narrower integers may wrap where their mean fits.
constexpr nnacl::TypeSet kAveraged = nnacl::SetOf(DataType_Int64, DataType_Float64);

// Reduces the middle axis of [outer, length, inner]. Where `inner` is short, so that it would not fill a loop:
//
//   for each band of `outer`
//     for each group of rows along `length`      combine it with the first group
//     transpose that, and combine its halves until one row is left
class TypedReduce final : public NativeKernel {
 public:
  TypedReduce(const Step& step, const drivers::ReductionPass& sizes, nnacl::ElementLoop loop, const Target& target)
      : NativeKernel("reduce", target, kMoveWork * static_cast<double>(step.inputs[0]->count())),
        call_(step.call()),
        loop_(loop),
        outer_(sizes.outer),
        length_(sizes.length),
        inner_(sizes.inner) {
    flops = static_cast<double>(x_.count());
    Reserve(group_ == 1 ? 0 : CeilDiv(2 * band_ * group_ * inner_ * size_, kElementSize));
  }

  nnacl::Status Run(const Workspace& workspace) override {
    return ForRanges(workspace, CeilDiv(outer_, band_), [&](int64_t begin, int64_t end, float* scratch) {
      for (int64_t first = begin * band_; first < end * band_; first += band_)
        ReduceBand(first, std::min(band_, outer_ - first), reinterpret_cast<std::byte*>(scratch));
    });
  }

 private:
  // A row of the loop is long enough to repay its call, and a band stays in L1.
  static constexpr int64_t kRowElements = 128, kBandElements = 2048;

  void Combine(const nnacl::TypedBlock& totals, const std::byte* x, int64_t row_stride) const {
    const nnacl::TypedMatrix inputs[]{{totals.data, size_, totals.row_stride, 1}, {x, size_, row_stride, 1}};
    kernels_.MapElements(loop_, inputs, 2, totals);
  }

  void ReduceBand(int64_t first, int64_t count, std::byte* scratch) const {
    const int64_t stride = length_ * inner_, width = group_ * inner_;
    const std::byte* x = x_.data<std::byte>() + first * stride * size_;
    std::byte *y = y_.data<std::byte>() + first * inner_ * size_, *totals = group_ == 1 ? y : scratch;
    kernels_.CopyElements({x, size_, stride, 1}, {totals, size_, width, count, width});
    for (int64_t row = group_; row < length_; row += group_)
      Combine({totals, size_, width, count, std::min(group_, length_ - row) * inner_}, x + row * inner_ * size_,
              stride);
    if (group_ > 1) {
      std::byte* lines = scratch + band_ * width * size_;
      const int64_t line = inner_ * count;
      kernels_.CopyElements({totals, size_, 1, width}, {lines, size_, count, width, count});
      for (int64_t left = group_; left > 1; left = CeilDiv(left, 2))
        Combine({lines, size_, 0, 1, left / 2 * line}, lines + CeilDiv(left, 2) * line * size_, 0);
      kernels_.CopyElements({lines, size_, 1, count}, {y, size_, inner_, count, inner_});
    }
    if (call_.Get(nnacl::kReduceMode) != nnacl::ReduceMode::kMean) return;
    nnacl::WithType<kAveraged>(y_.dtype(), [&]<typename T>(T) {
      for (T& sum : std::span(reinterpret_cast<T*>(y), count * inner_)) sum /= static_cast<T>(length_);
      return NNACL_OK;
    });
  }

  const nnacl::Call call_;
  const Tensor& x_ = call_.input(0);
  Tensor& y_ = call_.output();
  const nnacl::ElementLoop loop_;
  const int64_t outer_, length_, inner_, size_ = static_cast<int64_t>(nnacl::SizeOf(x_.dtype())),
                                         group_ = std::clamp<int64_t>(kRowElements / inner_, 1, length_),
                                         band_ = std::clamp<int64_t>(kBandElements / (group_ * inner_), 1, outer_);
};

std::unique_ptr<Kernel> BindTypedReduce(std::span<const Step> steps, const Target& target) {
  using enum nnacl::ReduceMode;
  const nnacl::Call call = steps[0].call();
  const DataType dtype = call.input(0).dtype();
  const nnacl::ReduceMode mode = call.Get(nnacl::kReduceMode);
  const PrimType type = mode == kSum || (mode == kMean && kAveraged.contains(dtype)) ? PrimType_AddFusion
                        : mode == kProd                                              ? PrimType_MulFusion
                        : mode == kMax                                               ? PrimType_Maximum
                        : mode == kMin                                               ? PrimType_Minimum
                                                                                     : PrimType_NONE;
  if (type == PrimType_NONE || target.is_standalone) return nullptr;
  nnacl::ElementLoop loop = nullptr;
  target.kernels->FindElementLoop({type, dtype, dtype}, loop);
  const drivers::ReductionPass sizes = PlanPasses(call).front();
  if (!loop || sizes.outer * sizes.inner != call.output().count()) return nullptr;
  return std::make_unique<TypedReduce>(steps[0], sizes, loop, target);
}

LINNET_KERNEL_IF(nnacl::kHasElementLoops, ReduceFusion, nnacl::kOtherNumbers, Format_Plain, BindTypedReduce);

}  // namespace
}  // namespace linnet::native::inline LINNET_ELEMENT
