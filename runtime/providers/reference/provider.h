// Runs any step on its operator's scalar reference kernel.
#ifndef RUNTIME_PROVIDERS_REFERENCE_PROVIDER_H_
#define RUNTIME_PROVIDERS_REFERENCE_PROVIDER_H_

#include "runtime/dispatch/registry.h"

namespace linnet::reference {

inline constexpr const char* kName = "reference";

std::unique_ptr<Provider> MakeProvider(const Target& target);

}  // namespace linnet::reference

#endif  // RUNTIME_PROVIDERS_REFERENCE_PROVIDER_H_
