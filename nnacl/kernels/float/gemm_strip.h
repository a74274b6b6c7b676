// What the loops of the GEMM hand to its tiles.
#ifndef NNACL_KERNELS_FLOAT_GEMM_STRIP_H_
#define NNACL_KERNELS_FLOAT_GEMM_STRIP_H_

#include "nnacl/kernels/tier.h"

namespace nnacl::NNACL_TIER {

inline constexpr int64_t kWeightRowBytes = kPanel * sizeof(Element);
inline constexpr int kPanelsPerStrip = (kTileVectors * kLanes + kPanel - 1) / kPanel;

// Weights come from far away, once. So the tiles of a strip share the work of fetching the next strip, panel by panel.
struct Lookahead {
  // `tiles` are at most those that are left.
  void Advance(int64_t tiles) {
    if ((tiles_left -= tiles) > 0) return;
    tiles_left = tiles_per_panel;
    at = panel += panel_bytes;
  }

  uintptr_t panel, panel_bytes;
  int64_t tiles_per_panel, step;
  uintptr_t at;
  int64_t tiles_left;
};

// How the widest tile takes kDepthRun steps at once: each at its own offset, or all from the first one on.
enum class Unrolling : uint8_t { kNone, kScattered, kRuns };

// One pass over one strip. Its pointers start at the strip's first column.
struct Strip {
  int64_t Width(int vectors) const { return (vectors - 1) * kLanes + last_lanes; }

  const Element* a;
  int64_t a_stride;
  const int32_t *row_offsets, *depth_offsets;
  int64_t depth;
  const Element* b;
  int64_t panel_stride, b_stride;
  Element* c;
  int64_t c_stride, last_lanes;
  Epilogue epilogue;
  Lookahead ahead;
  Unrolling unrolling;
  // Whether the depth offsets simply count.
  bool is_contiguous;
  // Whether the results and the residual may lie beyond L2.
  bool fetches_results;
};

// Where vector `v` of a row of the strip's weights lies.
NNACL_INLINE const Element* WeightVector(const Element* row, int64_t panel_stride, int v) {
  return row + v * kLanes / kPanel * panel_stride + v * kLanes % kPanel;
}

// The results of a tile, and its residual, take a few lines of each row, which no prefetcher foresees.
template <int kRows, int kVectors>
NNACL_INLINE void FetchTile(const Element* from, int64_t row_stride) {
  NNACL_UNROLL for (int r = 0; r < kRows; ++r, from += row_stride) {
    NNACL_UNROLL for (int i = 0; i < kVectors * kLanes; i += kPanel) __builtin_prefetch(from + i, 0, 2);
  }
}

NNACL_INLINE void ActivateRows(const Strip& strip, int vectors, int64_t row, int64_t end) {
  const Block y{strip.c + row * strip.c_stride, strip.c_stride, end - row, strip.Width(vectors)};
  ActivateAfterwards(strip.epilogue.activation, y);
  if (strip.epilogue.slopes) Map(Function::kPRelu, {y.data, y.row_stride}, {strip.epilogue.slopes, 0}, y);
}

}  // namespace nnacl::NNACL_TIER

#endif  // NNACL_KERNELS_FLOAT_GEMM_STRIP_H_
