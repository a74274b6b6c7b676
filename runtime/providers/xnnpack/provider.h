// XNNPACK's kernels. It takes runs of float32 steps, and single int8 layers.
#ifndef RUNTIME_PROVIDERS_XNNPACK_PROVIDER_H_
#define RUNTIME_PROVIDERS_XNNPACK_PROVIDER_H_

#include "runtime/dispatch/registry.h"

namespace linnet::xnnpack {

inline constexpr const char* kName = "xnnpack";
inline constinit KernelRegistry registry;

std::unique_ptr<Provider> MakeProvider(const Target& target);

}  // namespace linnet::xnnpack

#endif  // RUNTIME_PROVIDERS_XNNPACK_PROVIDER_H_
