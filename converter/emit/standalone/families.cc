#include "converter/emit/standalone/families.h"

#include "nnacl/kernels/tuning.h"

namespace linnet::standalone {
namespace {

using nnacl::TuningOf;

constexpr nnacl::Tuning kFourLanes = TuningOf(4, 4, 2, false);

// Each plan asserts its tier's tuning. The caches are those of common cores, so that no plan depends on this machine.
constexpr Family kFamilies[]{
    {.name = "micro",
     .cpus = "Microcontrollers",
     .architecture = "",
     .condition = "",
     .definitions = "#define NNACL_MICRO\n#define NNACL_PORTABLE\n",
     .tuning = kFourLanes,
     .int8_scratch_per_depth = nnacl::kScratchOfPackedRows,
     .caches = {4 << 10, 16 << 10},
     .is_micro = true},
    {.name = "avx512",
     .cpus = "x86 with AVX-512",
     .architecture = "defined(__x86_64__)",
     .condition = "defined(__AVX512F__) && defined(__AVX512VL__) && defined(__AVX512DQ__) && defined(__AVX512BW__) && "
                  "defined(__FMA__)",
     .definitions = "",
     .tuning = TuningOf(16, 6, 4, false),
     .int8_scratch_per_depth = nnacl::kScratchOfOffsets,
     .caches = {48 << 10, 1 << 20},
     .has_depthwise_bands = true},
    {.name = "avx2",
     .cpus = "x86 with AVX2",
     .architecture = "defined(__x86_64__)",
     .condition = "defined(__AVX2__) && defined(__FMA__) && defined(__F16C__) && !defined(__AVX512F__)",
     .definitions = "",
     .tuning = TuningOf(8, 6, 2, false),
     .int8_scratch_per_depth = nnacl::kScratchOfOffsets,
     .caches = {32 << 10, 512 << 10}},
    {.name = "aarch64",
     .cpus = "AArch64",
     .architecture = "defined(__aarch64__)",
     .condition = "defined(__ARM_NEON)",
     .definitions = "",
     .tuning = TuningOf(4, 5, 4, true),
     .int8_scratch_per_depth = nnacl::kScratchOfMatrices,
     .caches = {64 << 10, 256 << 10}},
    {.name = "portable",
     .cpus = "Other CPUs",
     .architecture = "",
     .condition = "",
     .definitions = "#if !defined(__wasm_simd128__) && !(defined(__arm__) && defined(__ARM_NEON))\n#define "
                    "NNACL_PORTABLE\n#endif\n",
     .tuning = kFourLanes,
     .int8_scratch_per_depth = nnacl::kScratchOfOffsets,
     .caches = {}},
};

}  // namespace

std::span<const Family> Families() { return kFamilies; }

nnacl::Kernels KernelsOf(const Family& family) {
  nnacl::Kernels kernels = *AvailableTiers().front();
  static_cast<nnacl::Tuning&>(kernels) = family.tuning;
  kernels.int8_scratch_per_depth = family.int8_scratch_per_depth;
  // Planning only asks whether there is one.
  kernels.Int8DepthwiseBand = nullptr;
  if (family.has_depthwise_bands) kernels.Int8DepthwiseBand = [](const nnacl::Int8DepthwiseArgs& /*band*/) {};
  return kernels;
}

}  // namespace linnet::standalone
