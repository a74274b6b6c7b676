// Resize of an image of bytes.
#ifndef RUNTIME_PROVIDERS_NATIVE_OPS_RESIZE_H_
#define RUNTIME_PROVIDERS_NATIVE_OPS_RESIZE_H_

#include "runtime/providers/native/native.h"

namespace linnet::native::inline LINNET_ELEMENT {

// For a Cast to float32 that only the next step, a Resize, reads: it converts just the rows that are needed, in L1.
// Null for any other steps.
std::unique_ptr<Kernel> BindResizeOfBytes(std::span<const Step> steps, const Target& target);

}  // namespace linnet::native::inline LINNET_ELEMENT

#endif  // RUNTIME_PROVIDERS_NATIVE_OPS_RESIZE_H_
