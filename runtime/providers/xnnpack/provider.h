// XNNPACK's kernels. It takes one step at a time, since it turns NaN into a bound, and so each operand is looked at
// first.
#ifndef RUNTIME_PROVIDERS_XNNPACK_PROVIDER_H_
#define RUNTIME_PROVIDERS_XNNPACK_PROVIDER_H_

#include "runtime/dispatch/registry.h"

namespace linnet::xnnpack {

inline constexpr const char* kName = "xnnpack";
inline constinit KernelRegistry registry;

std::unique_ptr<Provider> MakeProvider(const Target& target);

}  // namespace linnet::xnnpack

#endif  // RUNTIME_PROVIDERS_XNNPACK_PROVIDER_H_
