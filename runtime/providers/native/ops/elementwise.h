// Elementwise steps on quantised tensors.
#ifndef RUNTIME_PROVIDERS_NATIVE_OPS_ELEMENTWISE_H_
#define RUNTIME_PROVIDERS_NATIVE_OPS_ELEMENTWISE_H_

#include "runtime/providers/native/native.h"

namespace linnet::native::inline LINNET_ELEMENT {

// A pass that starts with a Dequantize. Null if no other step would join it.
std::unique_ptr<Kernel> BindElementwiseOfCodes(std::span<const Step> steps, const Target& target);

}  // namespace linnet::native::inline LINNET_ELEMENT

#endif  // RUNTIME_PROVIDERS_NATIVE_OPS_ELEMENTWISE_H_
