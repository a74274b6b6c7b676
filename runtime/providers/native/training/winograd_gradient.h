// The gradient of a 3 x 3 filter with a quarter of the multiplications: Winograd's method, transposed.
#ifndef RUNTIME_PROVIDERS_NATIVE_TRAINING_WINOGRAD_GRADIENT_H_
#define RUNTIME_PROVIDERS_NATIVE_TRAINING_WINOGRAD_GRADIENT_H_

#include "runtime/providers/native/geometry.h"
#include "runtime/providers/native/native.h"

namespace linnet::native::inline LINNET_ELEMENT {

// Null unless the window fits, and the transforms cost less than they save.
std::unique_ptr<Kernel> BindWinogradGradient(const Step& step, const nnacl::Window& window, const Target& target);

}  // namespace linnet::native::inline LINNET_ELEMENT

#endif  // RUNTIME_PROVIDERS_NATIVE_TRAINING_WINOGRAD_GRADIENT_H_
