// Which products take the paired GEMM. Its bits differ, so only the whole product's shape decides, and no task's.
#ifndef RUNTIME_PROVIDERS_NATIVE_GEMM_PAIRING_H_
#define RUNTIME_PROVIDERS_NATIVE_GEMM_PAIRING_H_

#include "runtime/providers/native/epilogue.h"

namespace linnet::native::inline LINNET_ELEMENT {

// Packed, that many rows of a pass take most of Zen 5's L2. Each band packs the weights again.
inline constexpr int64_t kPairedBandRows = 400;

inline bool PaysToPair(const Step& layer, int64_t rows, int64_t depth, int64_t columns, const Target& target) {
  if (!nnacl::kHasPairedGemm || !target.has_separate_adders || !KernelsOf(target).PairedGemm || NeedsGemm(layer))
    return false;
  const auto share = [](int64_t part, int64_t whole) { return static_cast<double>(part) / static_cast<double>(whole); };
  // Against the ordinary GEMM, fitted to the zoo's layers: the tiles, with the steps that are left over and the idle
  // lanes; packing the weights; packing the rows; and the epilogue.
  const double tiles = (0.73 + 0.27 * share(depth % nnacl::kPairedRun, depth)) *
                       share(RoundUp(columns, nnacl::kPairedTilePanels * kPanelWidth), columns);
  return tiles + share(13, std::min(rows, kPairedBandRows)) + share(14, columns) + share(8, depth) < 0.95;
}

}  // namespace linnet::native::inline LINNET_ELEMENT

#endif  // RUNTIME_PROVIDERS_NATIVE_GEMM_PAIRING_H_
