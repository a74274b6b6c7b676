// What each step of training does to all the weights: it packs them for the layers, and updates them.
#include "nnacl/core/panels.h"
#include "nnacl/ops/training/optimizers.h"
#include "runtime/providers/native/grid.h"

namespace linnet::native::inline LINNET_ELEMENT {
namespace {

// It follows any strides, so a weight goes from its source's layout to panels in one pass.
class Pack final : public NativeKernel {
 public:
  Pack(const Step& step, const Target& target)
      : NativeKernel("pack", target, kMoveWork * static_cast<double>(step.outputs[0]->count())),
        x_(*step.inputs[0]),
        y_(*step.outputs[0]),
        whole_(PanelOf(std::min(kPanelWidth, x_.dim(0)))),
        last_(PanelOf((x_.dim(0) - 1) % kPanelWidth + 1)) {}

  nnacl::Status Run(const Workspace& workspace) override {
    const int64_t panels = CeilDiv(x_.dim(0), kPanelWidth), size = nnacl::DepthOf(x_) * kPanelWidth;
    const int64_t padded = x_.dim(0) / kPanelWidth * size;
    std::fill(y_.data<float>() + padded, y_.data<float>() + nnacl::ByteSize(y_) / kElementSize, 0.0F);
    return ForRanges(workspace, panels, [&](int64_t begin, int64_t end, float*) {
      for (int64_t panel = begin; panel < end; ++panel)
        (panel + 1 < panels ? whole_ : last_)
            .Run(microkernels_, ElementsOf(&x_) + panel * kPanelWidth * x_.stride(0), y_.data<float>() + panel * size);
    });
  }

 private:
  StridedCopy PanelOf(int64_t rows) const {
    Shape shape = nnacl::ShapeOf(x_).subspan(1), from = nnacl::StridesOf(x_).subspan(1),
          to = nnacl::StridesOf(y_).subspan(1);
    for (int64_t& stride : to) stride *= kPanelWidth;
    shape.push_back(rows);
    from.push_back(x_.stride(0));
    to.push_back(1);
    return MakeStridedCopy(shape, from, to);
  }

  const Tensor& x_;
  Tensor& y_;
  const StridedCopy whole_, last_;
};

LINNET_KERNEL(PackPanels, DataType_Float32, Format_Plain, BindAlways<Pack>,
              [](const nnacl::Call&, size_t) { return true; });

class Optimizer final : public NativeKernel {
 public:
  Optimizer(const Step& step, const Target& target)
      : NativeKernel("update", target, step.op->cycles * static_cast<double>(step.outputs[0]->count())),
        call_(step.call()) {}

  nnacl::Status Run(const Workspace& workspace) override {
    const nnacl::Update update = BeginUpdate(call_);
    return ForRanges(workspace, call_.output().count(),
                     [&](int64_t begin, int64_t end, float*) { kernels_.UpdateWeights(update, begin, end); });
  }

 private:
  const nnacl::Call call_;
};

LINNET_KERNEL(SGD, DataType_Float32, Format_Plain, BindAlways<Optimizer>);
LINNET_KERNEL(ApplyMomentum, DataType_Float32, Format_Plain, BindAlways<Optimizer>);
LINNET_KERNEL(Adam, DataType_Float32, Format_Plain, BindAlways<Optimizer>);
LINNET_KERNEL(AdamWeightDecay, DataType_Float32, Format_Plain, BindAlways<Optimizer>);
LINNET_KERNEL(CenteredRMSProp, DataType_Float32, Format_Plain, BindAlways<Optimizer>);

}  // namespace
}  // namespace linnet::native::inline LINNET_ELEMENT
