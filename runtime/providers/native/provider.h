// Linnet's own tuned kernels.
#ifndef RUNTIME_PROVIDERS_NATIVE_PROVIDER_H_
#define RUNTIME_PROVIDERS_NATIVE_PROVIDER_H_

#include "runtime/dispatch/registry.h"

namespace linnet::native {

inline constexpr const char* kName = "native";
// The kernels of the second need a CPU with float16 arithmetic.
inline constinit KernelRegistry float32_registry, float16_registry;

extern const EagerKernel kSuppression, kNonZero;

std::unique_ptr<Provider> MakeProvider(const Target& target);

}  // namespace linnet::native

#endif  // RUNTIME_PROVIDERS_NATIVE_PROVIDER_H_
