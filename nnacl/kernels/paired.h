// What the paired GEMM is given. paired/gemm.cc tells how it works.
#ifndef NNACL_KERNELS_PAIRED_H_
#define NNACL_KERNELS_PAIRED_H_

#include <cstdint>

namespace nnacl {

#if defined(__x86_64__) && !defined(NNACL_STANDALONE)
inline constexpr bool kHasPairedGemm = true;
#else
inline constexpr bool kHasPairedGemm = false;
#endif

// The depth goes in runs of three vectors: two that are paired, and one that is not.
inline constexpr int64_t kPairedRun = 48;

// A tile has 7 x 3 sums. With a pair's six vectors of weights, two inputs and their two sums, that takes 31 registers.
// Squarer tiles take fewer loads, which counts on a core that is shared with another thread.
inline constexpr int kPairedTileRows = 7, kPairedTilePanels = 3;

// The depth is cut into passes, so that a strip of weights stays near L1.
constexpr int64_t PairedPassDepth(int64_t depth) {
  constexpr int64_t kMaxDepth = 12 * kPairedRun;
  return depth <= kMaxDepth ? depth : ((depth - 1) / ((depth - 1) / kMaxDepth + 1) / kPairedRun + 1) * kPairedRun;
}

// The rows that are paired and those that are not each end in a partial tile.
constexpr int64_t PairedTiles(int64_t rows) { return (rows - 1) / kPairedTileRows + 2; }

// In floats, for one pass. It holds a line of counts, a strip of weights, and tiles with two lines about their rows.
constexpr int64_t PairedScratchSize(int64_t rows, int64_t depth) {
  const int64_t padded = (depth + 15) / 16 * 16;
  return 16 + padded * 16 * kPairedTilePanels + PairedTiles(rows) * (32 + padded * kPairedTileRows);
}

}  // namespace nnacl

#endif  // NNACL_KERNELS_PAIRED_H_
