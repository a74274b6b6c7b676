// Negation of flags.

#include "runtime/providers/native/native.h"

namespace linnet::native::inline LINNET_ELEMENT {
namespace {

class Inversion final : public NativeKernel {
 public:
  Inversion(const Step& step, const Target& target)
      : NativeKernel("invert", target, kMoveWork / kElementSize * static_cast<double>(step.inputs[0]->count())),
        x_(*step.inputs[0]),
        y_(*step.outputs[0]) {}

  nnacl::Status Run(const Workspace& workspace) override {
    return ForRanges(workspace, y_.count(), [&](int64_t begin, int64_t end, float*) {
      kernels_.InvertFlags(x_.data<uint8_t>() + begin, end - begin, y_.data<uint8_t>() + begin);
    });
  }

 private:
  const Tensor& x_;
  Tensor& y_;
};

LINNET_KERNEL(LogicalNot, DataType_Bool, Format_Plain, BindAlways<Inversion>);

}  // namespace
}  // namespace linnet::native::inline LINNET_ELEMENT
