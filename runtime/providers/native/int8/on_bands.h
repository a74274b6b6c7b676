// Softmax, ArgMax, reductions, Resize, pools and 16-bit depthwise layers on quantised tensors. A band of the input is
// dequantised into the cache, computed there and quantised again, so no tensor of floats is ever in memory.
#ifndef RUNTIME_PROVIDERS_NATIVE_INT8_ON_BANDS_H_
#define RUNTIME_PROVIDERS_NATIVE_INT8_ON_BANDS_H_

#include "runtime/providers/native/native.h"

namespace linnet::native::inline LINNET_ELEMENT {

// Takes a Dequantize, the operator that alone reads it, and any Quantize of that one's result, with an activation
// between the last two. Null for other steps.
std::unique_ptr<Kernel> BindOnBands(std::span<const Step> steps, const Target& target);

}  // namespace linnet::native::inline LINNET_ELEMENT

#endif  // RUNTIME_PROVIDERS_NATIVE_INT8_ON_BANDS_H_
