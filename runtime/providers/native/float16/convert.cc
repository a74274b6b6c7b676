// Casts between float32 and float16.

#include "runtime/providers/native/native.h"

namespace linnet::native::inline LINNET_ELEMENT {
namespace {

class Conversion final : public NativeKernel {
 public:
  static bool Accepts(const nnacl::Call& call) {
    return call.output().dtype() == (call.input(0).dtype() == DataType_Float32 ? DataType_Float16 : DataType_Float32);
  }

  Conversion(const Step& step, const Target& target)
      : NativeKernel("convert", target, 2 * kMoveWork * static_cast<double>(step.outputs[0]->count())),
        x_(*step.inputs[0]),
        y_(*step.outputs[0]) {}

  nnacl::Status Run(const Workspace& workspace) override {
    return ForRanges(workspace, y_.count(), [&](int64_t begin, int64_t end, Element*) {
      if (x_.dtype() == DataType_Float32)
        return kernels_.FromFloat32(x_.data<float>() + begin, end - begin, y_.data<Element>() + begin);
      kernels_.ToFloat32(x_.data<Element>() + begin, end - begin, y_.data<float>() + begin);
    });
  }

 private:
  const Tensor& x_;
  Tensor& y_;
};

LINNET_KERNEL(Cast, nnacl::SetOf(DataType_Float32, DataType_Float16), Format_Plain, BindIfAccepted<Conversion>);

}  // namespace
}  // namespace linnet::native::inline LINNET_ELEMENT
