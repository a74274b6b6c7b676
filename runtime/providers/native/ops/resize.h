// Resize of images whose elements are not floats.
#ifndef RUNTIME_PROVIDERS_NATIVE_OPS_RESIZE_H_
#define RUNTIME_PROVIDERS_NATIVE_OPS_RESIZE_H_

#include "nnacl/drivers/resize.h"
#include "runtime/providers/native/driven.h"

namespace linnet::native::inline LINNET_ELEMENT {

// The plan of a Resize of two neighbouring axes, whatever its type. Null for any other, and for a blend that has no
// channels to fill the vectors with.
std::unique_ptr<Driven<drivers::Resize>> MakeImageResize(const Step& step, const Target& target);

// For a Cast to float32 that only the next step, a Resize, reads: it converts just the rows that are needed, in L1.
// Null for any other steps.
std::unique_ptr<Kernel> BindResizeOfBytes(std::span<const Step> steps, const Target& target);

}  // namespace linnet::native::inline LINNET_ELEMENT

#endif  // RUNTIME_PROVIDERS_NATIVE_OPS_RESIZE_H_
