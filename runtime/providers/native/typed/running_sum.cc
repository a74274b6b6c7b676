// CumSum, in any type.
#include "nnacl/ops/common/lines.h"
#include "nnacl/ops/math/reduce.h"
#include "runtime/providers/native/native.h"

namespace linnet::native::inline LINNET_ELEMENT {
namespace {

class RunningSum final : public NativeKernel {
 public:
  RunningSum(const Step& step, const Target& target)
      : NativeKernel("running_sum", target, 2 * kMoveWork * static_cast<double>(step.inputs[0]->count())),
        call_(step.call()) {
    flops = static_cast<double>(step.inputs[0]->count());
  }

  nnacl::Status Run(const Workspace& workspace) override {
    const Tensor& x = call_.input(0);
    int axis = 0;
    NNACL_TRY(call_.ResolveAxis(nnacl::IndexAt(call_.input(1), 0), x.rank(), axis));
    const nnacl::Lines lines(x, axis);
    const auto size = static_cast<int64_t>(nnacl::SizeOf(x.dtype()));
    const int64_t step = from_end_ ? -lines.step : lines.step, start = from_end_ ? (lines.length - 1) * lines.step : 0;
    return ForRanges(workspace, lines.count, [&](int64_t begin, int64_t end, float* /*scratch*/) {
      lines.ForEachRun(begin, end, INT64_MAX, [&](int64_t /*line*/, int64_t count, int64_t offset) {
        const int64_t byte = (start + offset) * size;
        kernels_.RunningSums(x.dtype(), x.data<std::byte>() + byte,
                             {call_.output().data<std::byte>() + byte, size, step, lines.length, count}, exclusive_);
      });
    });
  }

 private:
  const nnacl::Call call_;
  const bool exclusive_ = call_.Get(nnacl::kExclusive), from_end_ = call_.Get(nnacl::kFromEnd);
};

LINNET_KERNEL(CumSum, nnacl::kNumbers, Format_Plain, BindAlways<RunningSum>);

}  // namespace
}  // namespace linnet::native::inline LINNET_ELEMENT
