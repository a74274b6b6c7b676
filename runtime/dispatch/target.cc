#include "runtime/dispatch/target.h"

#include <algorithm>
#include <array>
#include <cstdlib>

#include "base/port/system.h"
#include "runtime/libraries.h"

#if LINNET_CPUINFO
#include <cpuinfo.h>
#endif

namespace linnet {

#if defined(__wasm__) && LINNET_WASM_SIMD
[[gnu::weak]] const nnacl::Kernels* LinkedTier() { return &nnacl::simd128::kKernels; }
#endif

namespace {

struct Tier {
  const nnacl::Kernels* kernels;
  bool (*is_supported)();
};

bool Always() { return true; }

#if defined(__x86_64__)
#if LINNET_CPUINFO
// cpuinfo fails in some containers, and its getters then abort.
#define LINNET_HAS(feature, compilers_name) (cpuinfo_initialize() && cpuinfo_has_x86_##feature())
#else
#define LINNET_HAS(feature, compilers_name) (__builtin_cpu_init(), __builtin_cpu_supports(compilers_name) != 0)
#endif
// Not all compilers can ask for F16C, which came before AVX2.
bool HasAvx2() {
  return LINNET_HAS(avx2, "avx2") && LINNET_HAS(fma3, "fma") && LINNET_HAS(f16c, "avx2") && LINNET_HAS(bmi, "bmi");
}
bool HasAvx512() {
  return HasAvx2() && LINNET_HAS(avx512f, "avx512f") && LINNET_HAS(avx512vl, "avx512vl") &&
         LINNET_HAS(avx512dq, "avx512dq") && LINNET_HAS(avx512bw, "avx512bw");
}
bool HasVnni() { return HasAvx512() && LINNET_HAS(avx512vnni, "avx512vnni"); }

constexpr Tier kTiers[]{{&nnacl::baseline::kKernels, Always},
                        {&nnacl::avx2::kKernels, HasAvx2},
                        {&nnacl::avx512::kKernels, HasAvx512},
                        {&nnacl::vnni::kKernels, HasVnni}};
#elif defined(__aarch64__)
bool HasDotprod() {
  const ArmFeatures features = DetectArmFeatures();
  return features.dotprod && features.float16;
}
bool HasI8mm() { return HasDotprod() && DetectArmFeatures().i8mm; }

// Every such CPU has NEON.
constexpr Tier kTiers[]{
    {&nnacl::neon::kKernels, Always}, {&nnacl::dotprod::kKernels, HasDotprod}, {&nnacl::i8mm::kKernels, HasI8mm}};
#elif defined(__wasm__) && LINNET_WASM_SIMD
const Tier kTiers[]{{LinkedTier(), Always}};
#elif defined(__arm__)
#define LINNET_BASELINE_IS_SCALAR
bool HasNeon() { return DetectArmFeatures().neon; }
constexpr Tier kTiers[]{{&nnacl::baseline::kKernels, Always}, {&nnacl::neon::kKernels, HasNeon}};
#else
#define LINNET_BASELINE_IS_SCALAR
constexpr Tier kTiers[]{{&nnacl::baseline::kKernels, Always}};
#endif

}  // namespace

std::vector<const nnacl::Kernels*> AvailableTiers() {
  std::vector<const nnacl::Kernels*> tiers;
  for (const Tier& tier : kTiers) {
    if (tier.is_supported()) tiers.push_back(tier.kernels);
  }
  return tiers;
}

Result<const nnacl::Kernels*> ChooseTier() {
  const std::string cap = EnvironmentVariable("LINNET_ISA");
  if (cap == "baseline") return kTiers[0].kernels;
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

bool HasVectorTier() {
#ifdef LINNET_BASELINE_IS_SCALAR
  return AvailableTiers().size() > 1;
#else
  return true;
#endif
}

Caches DetectCaches() {
  Caches caches;
#if LINNET_CPUINFO
  if (!cpuinfo_initialize()) return caches;
  // Processors are sorted big cores first. For a core that is newer than its table, cpuinfo gives 32 KB and 256 KB,
  // which suit recent big cores. The tier never depends on that table: the system names the features.
  const cpuinfo_processor* processor = cpuinfo_get_processor(0);
  const auto share = [&](const cpuinfo_cache* cache, int64_t least, int64_t most) {
    const int64_t cores = std::max(cache->processor_count / std::max(processor->core->processor_count, 1U), 1U);
    return std::clamp(cache->size / cores, least, most);
  };
  if (processor->cache.l1d) caches.l1 = share(processor->cache.l1d, 16 << 10, 128 << 10);
  if (processor->cache.l2) caches.l2 = share(processor->cache.l2, 128 << 10, 2 << 20);
#endif
  return caches;
}

}  // namespace linnet
