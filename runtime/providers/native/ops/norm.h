// What the normalisations share.
#ifndef RUNTIME_PROVIDERS_NATIVE_OPS_NORM_H_
#define RUNTIME_PROVIDERS_NATIVE_OPS_NORM_H_

#include "nnacl/ops/common/attributes.h"
#include "runtime/providers/native/native.h"

namespace linnet::native::inline LINNET_ELEMENT {

class Norm : public NativeKernel {
 protected:
  Norm(const char* kernel_name, const Step& step, const Target& target)
      : NativeKernel(kernel_name, target, (kMoveWork + step.op->cycles) * static_cast<double>(step.inputs[0]->count())),
        call_(step.call()) {
    if (std::ranges::count(step.inputs, &x_) == 1) overwritable.push_back(&x_);
  }

  const nnacl::Call call_;
  const Tensor &x_ = call_.input(0), *scale_ = call_.optional_input(1), *bias_ = call_.optional_input(2);
  const float epsilon_ = call_.Get(nnacl::kEpsilon);
};

}  // namespace linnet::native::inline LINNET_ELEMENT

#endif  // RUNTIME_PROVIDERS_NATIVE_OPS_NORM_H_
