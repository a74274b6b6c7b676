#include "runtime/providers/xnnpack/provider.h"

#include "runtime/providers/native/provider.h"

namespace linnet::xnnpack {

std::unique_ptr<Provider> MakeProvider(const Target& target) {
  constexpr Provider::Properties kProperties{.name = kName, .reads_past_tensors = true, .drives_pthreadpool = true};
  return std::make_unique<TableProvider>(kProperties, registry, target, native::MakeProvider(target));
}

}  // namespace linnet::xnnpack
