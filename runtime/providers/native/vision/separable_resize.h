// Any Resize of float32, as one pass of weighted sums for each axis that changes.
#ifndef RUNTIME_PROVIDERS_NATIVE_VISION_SEPARABLE_RESIZE_H_
#define RUNTIME_PROVIDERS_NATIVE_VISION_SEPARABLE_RESIZE_H_

#include "runtime/dispatch/kernel.h"

namespace linnet::native {

// Null if its tables would be far larger than its tensors.
std::unique_ptr<Kernel> MakeSeparableResize(const Step& step, const Target& target);

}  // namespace linnet::native

#endif  // RUNTIME_PROVIDERS_NATIVE_VISION_SEPARABLE_RESIZE_H_
