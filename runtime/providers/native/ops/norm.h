// What the normalisations share.
#ifndef RUNTIME_PROVIDERS_NATIVE_OPS_NORM_H_
#define RUNTIME_PROVIDERS_NATIVE_OPS_NORM_H_

#include "nnacl/ops/common/attributes.h"
#include "runtime/providers/native/native.h"

namespace linnet::native::inline LINNET_ELEMENT {

inline double WorkOfNorm(const Step& step) {
  return (kMoveWork + step.op->cycles) * static_cast<double>(step.inputs[0]->count());
}

inline void OfferInput(Kernel& kernel, const Step& step) {
  if (std::ranges::count(step.inputs, step.inputs[0]) == 1) kernel.overwritable.push_back(step.inputs[0]);
}

}  // namespace linnet::native::inline LINNET_ELEMENT

#endif  // RUNTIME_PROVIDERS_NATIVE_OPS_NORM_H_
