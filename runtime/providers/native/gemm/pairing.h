// Which products take the paired GEMM. Its bits differ, so only the whole product's shape decides, and no task's.
#ifndef RUNTIME_PROVIDERS_NATIVE_GEMM_PAIRING_H_
#define RUNTIME_PROVIDERS_NATIVE_GEMM_PAIRING_H_

#include "runtime/providers/native/geometry.h"

namespace linnet::native::inline LINNET_ELEMENT {

// Packed, that many rows of a pass take most of Zen 5's L2. Each band packs the weights again.
inline constexpr int64_t kPairedBandRows = 400, kPixelsToRepayPacking = 128;

// As a share of the ordinary GEMM's. It is 1 where pairing would gain too little.
inline double PairedTime(int64_t rows, int64_t depth, int64_t columns, const Target& target) {
  if (!nnacl::kHasPairedGemm || !target.has_separate_adders || !KernelsOf(target).PairedGemm) return 1;
  const auto share = [](int64_t part, int64_t whole) { return static_cast<double>(part) / static_cast<double>(whole); };
  // Fitted to the zoo's layers: the tiles, with the steps that are left over and the idle lanes; packing the weights;
  // packing the rows; and the epilogue.
  const double tiles =
      (0.73 + 0.27 * share(depth % nnacl::kPairedRun, depth)) * share(RoundUp(columns, kPanelWidth), columns);
  const double time = tiles + share(13, std::min(rows, kPairedBandRows)) + share(14, columns) + share(8, depth);
  // It takes more instructions, so it loses on a core that is shared with a busy thread. A small gain is not worth
  // that.
  return time < 0.9 ? time : 1;
}

inline double PairedTime(const Geometry& geometry, const Target& target) {
  const bool reads_vectors = geometry.is_matrix() || geometry.in_channels % kPanelWidth == 0;
  if (!nnacl::kHasPairedGemm || !reads_vectors || geometry.strides.channel != 1 || geometry.groups > 1) return 1;
  return PairedTime(geometry.batch * geometry.pixels(), geometry.taps() * geometry.in_channels, geometry.out_channels,
                    target);
}

}  // namespace linnet::native::inline LINNET_ELEMENT

#endif  // RUNTIME_PROVIDERS_NATIVE_GEMM_PAIRING_H_
