#include "runtime/providers/providers.h"

#include <algorithm>

#include "runtime/libraries.h"
#include "runtime/providers/native/provider.h"
#include "runtime/providers/reference/provider.h"
#include "runtime/providers/xnnpack/provider.h"

namespace linnet {
namespace {

constexpr ProviderKind kKinds[] {
#if LINNET_XNNPACK
  {xnnpack::kName, xnnpack::MakeProvider, &xnnpack::registry},
#else
  {xnnpack::kName, nullptr, nullptr},
#endif
      {native::kName, native::MakeProvider, &native::float32_registry},
      {reference::kName, reference::MakeProvider, nullptr},
};

}  // namespace

std::span<const ProviderKind> ProviderKinds() { return kKinds; }

Result<const ProviderKind*> FindProvider(std::string_view name) {
  const ProviderKind* found = std::ranges::find(kKinds, name, &ProviderKind::name);
  if (found == std::end(kKinds))
    return Error(Code::kInvalidArgument, "there is no provider ", Quoted(name),
                 "; choose native, xnnpack or reference");
  if (!found->make) return Error(Code::kUnsupported, "this build has no XNNPACK");
  return found;
}

const ProviderKind& DefaultProvider() {
  return **FindProvider(LINNET_XNNPACK && !HasVectorTier() ? xnnpack::kName : native::kName);
}

}  // namespace linnet
