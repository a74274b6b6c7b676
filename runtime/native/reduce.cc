// Sums, means and extremes over neighbouring axes.
#include "nnacl/ops/reduce.h"

#include "runtime/native/native.h"

namespace linnet::native {
namespace {

using nnacl::ReduceMode, nnacl::Reduction;

// Reduces the middle axis of [outer, length, inner].
class Reduce final : public NativeKernel {
 public:
  Reduce(const Step& step, int64_t length, int64_t inner, const Target& target)
      : NativeKernel("reduce", target, kMoveWork * static_cast<double>(step.inputs[0]->count())),
        x_(*step.inputs[0]),
        y_(*step.outputs[0]),
        outer_(y_.count() / inner),
        length_(length),
        inner_(inner),
        columns_(inner, CeilDiv<int64_t>(threads, outer_), kFloatsALine) {
    flops = static_cast<double>(x_.count());
    const ReduceMode mode = step.call().Get(nnacl::kReduceMode);
    reduction_ = mode == ReduceMode::kMax   ? Reduction::kMax
                 : mode == ReduceMode::kMin ? Reduction::kMin
                                            : Reduction::kSum;
    scale_ = mode == ReduceMode::kMean ? 1 / static_cast<float>(length) : 1;
  }

  nnacl::Status Run(const Workspace& workspace) override {
    const float* x = FloatsOf(&x_);
    auto* y = y_.data<float>();
    if (inner_ == 1) {
      return ForRanges(workspace, outer_, [&](int64_t begin, int64_t end, float*) {
        kernels_.reduce_each_row(reduction_, {x + begin * length_, length_}, end - begin, length_, scale_, y + begin);
      });
    }
    return ForRanges(workspace, outer_ * columns_.parts(), [&](int64_t begin, int64_t end, float*) {
      for (int64_t task = begin; task < end; ++task) {
        const int64_t item = task / columns_.parts(), part = task % columns_.parts(), column = columns_.begin(part);
        kernels_.reduce_each_column(reduction_, {x + item * length_ * inner_ + column, inner_}, length_,
                                    columns_.end(part) - column, scale_, y + item * inner_ + column);
      }
    });
  }

 private:
  const Tensor& x_;
  Tensor& y_;
  int64_t outer_, length_, inner_;
  Partition columns_;
  Reduction reduction_;
  float scale_;
};

std::unique_ptr<Kernel> BindReduce(std::span<const Step> steps, const Target& target) {
  const nnacl::Call call = steps.front().call();
  const ReduceMode mode = call.Get(nnacl::kReduceMode);
  nnacl::AxisSet reduced{};
  if (mode == ReduceMode::kProd || mode == ReduceMode::kLogSumExp || ReducedAxes(call, reduced) != NNACL_OK)
    return nullptr;
  const Tensor& x = call.input(0);
  int64_t length = 1, inner = 1;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (reduced[axis] && x.dim(axis) > 1 && inner > 1) return nullptr;
    if (reduced[axis]) {
      length *= x.dim(axis);
    } else if (length > 1) {
      inner *= x.dim(axis);
    }
  }
  return std::make_unique<Reduce>(steps.front(), length, inner, target);
}

LINNET_KERNEL(kNative, ReduceFusion, DataType_Float32, Format_Plain, BindReduce);

}  // namespace
}  // namespace linnet::native
