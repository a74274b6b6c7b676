// ArgMax and TopK, which each work on the lines along one axis.
#include "nnacl/ops/common/lines.h"

#include "nnacl/ops/math/reduce.h"
#include "runtime/providers/native/native.h"

namespace linnet::native::inline LINNET_ELEMENT {
namespace {

class LineKernel : public NativeKernel {
 public:
  // An index has 32 bits, with room for a vector beyond the end.
  static bool Accepts(const nnacl::Call& call) {
    return call.input(0).dim(static_cast<int>(call.Get(nnacl::kAxis))) < 1 << 30;
  }

 protected:
  LineKernel(const char* kernel_name, const Step& step, const Target& target)
      : NativeKernel(kernel_name, target, 2 * kMoveWork * static_cast<double>(step.inputs[0]->count())),
        call_(step.call()) {
    flops = static_cast<double>(step.inputs[0]->count());
  }

  const float* x() const { return ElementsOf(call_.inputs[0]); }

  const nnacl::Call call_;
};

class ArgExtreme final : public LineKernel {
 public:
  ArgExtreme(const Step& step, const Target& target) : LineKernel("arg_extreme", step, target) {}

  nnacl::Status Run(const Workspace& workspace) override {
    const auto from = [&](int64_t line) {
      Tensor* values = call_.optional_output(1);
      return nnacl::Extreme{call_.type() == PrimType_ArgMinFusion, last_, call_.output().data<int64_t>() + line,
                            values ? values->data<float>() + line : nullptr};
    };
    return ForRanges(workspace, lines_.count, [&](int64_t begin, int64_t end, float*) {
      if (lines_.step == 1) {
        return kernels_.FindExtremeOfEachRow({x() + begin * lines_.length, lines_.length}, end - begin, lines_.length,
                                             from(begin));
      }
      lines_.ForEachRun(begin, end, INT64_MAX, [&](int64_t line, int64_t count, int64_t offset) {
        kernels_.FindExtremeOfEachColumn({x() + offset, lines_.step}, nullptr, lines_.length, count, from(line));
      });
    });
  }

 private:
  const nnacl::Lines lines_{call_.input(0), call_.Get(nnacl::kAxis)};
  const bool last_ = call_.Get(nnacl::kLastIndex);
};

class TopK final : public LineKernel {
 public:
  // The ranking of a longer line could not be stopped in time.
  static bool Accepts(const nnacl::Call& call) {
    return call.input(0).dim(static_cast<int>(call.Get(nnacl::kAxis))) <= 1 << 21;
  }

  TopK(const Step& step, const Target& target) : LineKernel("top_k", step, target) {
    Reserve(2 * nnacl::RankingCapacity(lines_.length, count_) * int64_t{sizeof(nnacl::Ranked)} / kElementSize);
    line_ = Reserve(lines_.step == 1 ? 0 : lines_.length);
  }

  nnacl::Status Run(const Workspace& workspace) override {
    return ForRanges(workspace, lines_.count, [&](int64_t begin, int64_t end, float* scratch) {
      for (int64_t line = begin; line < end; ++line) Select(line, scratch);
    });
  }

 private:
  void Select(int64_t line, float* scratch) const {
    const float* elements = lines_.at(x(), line).first;
    if (lines_.step != 1)
      kernels_.Copy({std::exchange(elements, scratch + line_), lines_.step}, {scratch + line_, 1, lines_.length, 1});
    auto* items = reinterpret_cast<nnacl::Ranked*>(scratch);
    int64_t found = 0;
    kernels_.Rank({.x = elements, .size = lines_.length, .count = count_, .smallest = smallest_, .items = items},
                  found);
    const nnacl::Line values = lines_.at(call_.output(0).data<float>(), line, count_);
    const nnacl::Line indices = lines_.at(call_.output(1).data<int64_t>(), line, count_);
    for (int64_t i = 0; i < found; ++i) values[i] = elements[indices[i] = items[i].index];
  }

  const nnacl::Lines lines_{call_.input(0), call_.Get(nnacl::kAxis)};
  const int64_t count_ = call_.output().count() / lines_.count;
  const bool smallest_ = call_.Get(nnacl::kSmallest);
  // A place in scratch memory, after the candidates.
  int64_t line_;
};

LINNET_KERNEL(ArgMaxFusion, DataType_Float32, Format_Plain, BindIfAccepted<ArgExtreme>);
LINNET_KERNEL(ArgMinFusion, DataType_Float32, Format_Plain, BindIfAccepted<ArgExtreme>);
LINNET_KERNEL(ArgMaxWithValue, DataType_Float32, Format_Plain, BindIfAccepted<ArgExtreme>);
LINNET_KERNEL(TopKFusion, DataType_Float32, Format_Plain, BindIfAccepted<TopK>);

}  // namespace
}  // namespace linnet::native::inline LINNET_ELEMENT
