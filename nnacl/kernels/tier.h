// What the files of one tier's microkernels share. The build names three namespaces:
//   NNACL_TIER        the one that is being compiled
//   NNACL_BASE_TIER   the one with its float kernels. A tier that only adds int8 instructions has no others of its own.
//   NNACL_WIDE_TIER   the one with its kernels that compute in float32. It differs from the base only for float16.
#ifndef NNACL_KERNELS_TIER_H_
#define NNACL_KERNELS_TIER_H_

#include "nnacl/core/crop.h"
#include "nnacl/kernels/kernels.h"
#include "nnacl/simd/simd.h"

// clang-format off
namespace nnacl {
namespace NNACL_BASE_TIER { NNACL_USE_ELEMENT(NNACL_ELEMENT); }
namespace NNACL_WIDE_TIER { NNACL_USE_ELEMENT(NNACL_ELEMENT); }
namespace NNACL_TIER { NNACL_USE_ELEMENT(NNACL_ELEMENT); }
#define NNACL_DECLARE_IN(home, Name, ...) \
  namespace home { void Name(__VA_ARGS__); } \
  namespace NNACL_TIER { using home::Name; }
#define FLOAT_KERNEL(Name, is_kept, ...) NNACL_DECLARE_IN(NNACL_BASE_TIER, Name, __VA_ARGS__)
#define WIDE_KERNEL(Name, is_kept, ...) NNACL_DECLARE_IN(NNACL_WIDE_TIER, Name, __VA_ARGS__)
#define SHARED_KERNEL(Name, is_kept, ...) NNACL_DECLARE_IN(NNACL_BASE_TIER, Name, __VA_ARGS__)
#define DOT_KERNEL(Name, is_kept, ...) namespace NNACL_TIER { void Name(__VA_ARGS__); }
#include "nnacl/kernels/table.inc"
}  // namespace nnacl
// clang-format on

namespace nnacl::NNACL_TIER {

#ifdef NNACL_SIMD_HAS_LANE_FMA
inline constexpr bool kHasLaneTiles = true;
#else
inline constexpr bool kHasLaneTiles = false;
#endif

inline constexpr bool kIsFloat16 = sizeof(Element) == 2;

// A sum that starts from a large bias loses the low bits of every product. In float16 that is worth an addition.
inline constexpr bool kAddsBiasLast = kIsFloat16;
// The widest tile's width of them.
inline constexpr Element kZeros[2 * kTileVectors * kLanes]{};

// The width of a panel of weights.
inline constexpr int kPanel = 16;
inline constexpr int64_t kPanelRowBytes = kPanel * sizeof(float);

// Each tile takes six accumulators, so there are as many as the GEMM tile has vectors.
inline constexpr int kWinogradGroup = kTileVectors;

// Where a column's weights start.
inline const Element* ColumnOf(const Panels& panels, uint64_t column) {
  column += panels.first_column;
  return panels.data + column / kPanel * panels.panel_stride + column % kPanel;
}

// A clamp is applied in registers. Any other activation runs over the results while they are still in L1, so that no
// tile has to hold the code of them all.
inline bool IsClamp(const Activation& activation) { return activation.kind == ActivationKind::kClamp; }
inline bool HasUpperBound(const Activation& activation) { return IsClamp(activation) && activation.beta < kInfinity; }
// For loops that clamp in any case, rather than branch.
struct Bounds {
  explicit Bounds(const Activation& activation)
      : low(SplatBound(IsClamp(activation) ? activation.alpha : -kInfinity, -1)),
        high(SplatBound(IsClamp(activation) ? activation.beta : kInfinity, 1)) {}
  Vec Apply(Vec x) const { return Clamp(x, low, high); }
  Vec low, high;
};
// The one activation besides clamps that mobile networks use throughout. GEMM tiles apply it in registers.
inline bool IsHardSwish(const Activation& activation) {
  return Enabled(Variant::kActivations) && activation.kind == ActivationKind::kHardSwish;
}
// On Arm, so do the other tiles.
inline bool IsFusedHardSwish(const Activation& activation) { return kHasLaneTiles && IsHardSwish(activation); }
inline Vec HardSwish(Vec x, Vec alpha, Vec beta) { return x * Clamp(Fma(alpha, x, beta), 0, 1); }
inline bool RunsAfterwards(const Activation& activation) { return activation.kind > ActivationKind::kClamp; }
inline void ActivateAfterwards(const Activation& activation, const Block& y) {
  if (RunsAfterwards(activation)) Activate(activation, {y.data, y.row_stride}, y);
}

}  // namespace nnacl::NNACL_TIER

#endif  // NNACL_KERNELS_TIER_H_
