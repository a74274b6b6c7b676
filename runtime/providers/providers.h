// The providers of this build.
#ifndef RUNTIME_PROVIDERS_PROVIDERS_H_
#define RUNTIME_PROVIDERS_PROVIDERS_H_

#include "runtime/dispatch/registry.h"

namespace linnet {

struct ProviderKind {
  const char* name;
  // Null if this build lacks it.
  std::unique_ptr<Provider> (*make)(const Target& target);
  // Null for the reference kernels, which the operators' declarations name.
  const KernelRegistry* registry;
};

// Each falls back on the next.
std::span<const ProviderKind> ProviderKinds();
Result<const ProviderKind*> FindProvider(std::string_view name);
// Native where it has a vector tier for the CPU; otherwise XNNPACK, if this build has it.
const ProviderKind& DefaultProvider();

}  // namespace linnet

#endif  // RUNTIME_PROVIDERS_PROVIDERS_H_
