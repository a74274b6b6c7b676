// Keeps subnormal weights, which weight decay leaves in many trained networks, from slowing a layer down.
#ifndef RUNTIME_PROVIDERS_NATIVE_SUBNORMALS_H_
#define RUNTIME_PROVIDERS_NATIVE_SUBNORMALS_H_

#include "runtime/dispatch/kernel.h"

namespace linnet {

// If the kernel's steps have weights, makes it take subnormal numbers as zero, except in a run where one of them might
// meet a huge factor. Any other kernel is returned as it is.
std::unique_ptr<Kernel> FlushSubnormals(std::unique_ptr<Kernel> kernel, std::span<const Step> steps,
                                        const Target& target);

}  // namespace linnet

#endif  // RUNTIME_PROVIDERS_NATIVE_SUBNORMALS_H_
