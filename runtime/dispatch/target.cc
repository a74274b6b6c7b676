#include "runtime/dispatch/target.h"

#include <cpuinfo.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "schema/system.h"

namespace linnet {
namespace {

constexpr std::array kProviderNames{"xnnpack", "native", "reference"};

struct Tier {
  const nnacl::Kernels* kernels;
  bool (*is_supported)();
};

// cpuinfo fails in some containers, and its getters then abort.
#if defined(__x86_64__)
bool HasAvx2() {
  return cpuinfo_initialize() && cpuinfo_has_x86_avx2() && cpuinfo_has_x86_fma3() && cpuinfo_has_x86_f16c();
}
bool HasAvx512() {
  return HasAvx2() && cpuinfo_has_x86_avx512f() && cpuinfo_has_x86_avx512vl() && cpuinfo_has_x86_avx512dq() &&
         cpuinfo_has_x86_avx512bw();
}
bool HasVnni() { return HasAvx512() && cpuinfo_has_x86_avx512vnni(); }
#elif defined(__aarch64__)
bool HasDotprod() {
  const ArmFeatures features = DetectArmFeatures();
  return features.dotprod && features.float16;
}
bool HasI8mm() { return HasDotprod() && DetectArmFeatures().i8mm; }
#endif

constexpr std::array kTiers {
  Tier{&nnacl::baseline::kKernels, [] { return true; }},
#if defined(__x86_64__)
      Tier{&nnacl::avx2::kKernels, HasAvx2}, Tier{&nnacl::avx512::kKernels, HasAvx512},
      Tier{&nnacl::vnni::kKernels, HasVnni},
#elif defined(__aarch64__)
      Tier{&nnacl::neon::kKernels, [] { return true; }}, Tier{&nnacl::dotprod::kKernels, HasDotprod},
      Tier{&nnacl::i8mm::kKernels, HasI8mm},
#endif
};

}  // namespace

const char* NameOf(Provider provider) { return kProviderNames[static_cast<size_t>(provider)]; }

Result<Provider> ParseProvider(std::string_view name) {
  const auto* found = std::ranges::find(kProviderNames, name);
  if (found == kProviderNames.end()) {
    return Error(Code::kInvalidArgument, "there is no provider ", Quoted(name),
                 "; choose native, xnnpack or reference");
  }
  const auto provider = static_cast<Provider>(found - kProviderNames.begin());
  if (provider == Provider::kXnnpack && !LINNET_XNNPACK) return Error(Code::kUnsupported, "this build has no XNNPACK");
  return provider;
}

std::vector<const nnacl::Kernels*> AvailableTiers() {
  std::vector<const nnacl::Kernels*> tiers;
  for (const Tier& tier : kTiers) {
    if (tier.is_supported()) tiers.push_back(tier.kernels);
  }
  return tiers;
}

Result<const nnacl::Kernels*> ChooseTier() {
  const char* variable = std::getenv("LINNET_ISA");
  const std::string_view cap = variable ? variable : "";
  const nnacl::Kernels* chosen = nullptr;
  std::string names;
  for (const Tier& tier : kTiers) {
    if (tier.is_supported()) chosen = tier.kernels;
    if (tier.kernels->name == cap) return chosen;
    names += StrCat(names.empty() ? "" : ", ", tier.kernels->name);
  }
  if (cap.empty()) return chosen;
  return Error(Code::kInvalidArgument, "LINNET_ISA is ", Quoted(cap), ", but this build's tiers are ", names);
}

Provider DefaultProvider() { return LINNET_XNNPACK && kTiers.size() == 1 ? Provider::kXnnpack : Provider::kNative; }

Caches DetectCaches() {
  Caches caches;
  if (!cpuinfo_initialize()) return caches;
  // Processors are sorted big cores first.
  const cpuinfo_processor* processor = cpuinfo_get_processor(0);
  const auto share = [&](const cpuinfo_cache* cache, int64_t least, int64_t most) {
    const int64_t cores = std::max(cache->processor_count / std::max(processor->core->processor_count, 1U), 1U);
    return std::clamp(cache->size / cores, least, most);
  };
  if (processor->cache.l1d) caches.l1 = share(processor->cache.l1d, 16 << 10, 128 << 10);
  if (processor->cache.l2) caches.l2 = share(processor->cache.l2, 128 << 10, 2 << 20);
  return caches;
}

}  // namespace linnet
