// The one GEMM. A strip of weights, one tile wide, stays in cache while the rows of `a` go by:
//
//   for each pass of up to kPassDepth steps of the depth
//     for each strip of columns                  its weights stay in L1 or L2, and the next strip is prefetched
//       for each tile of rows                    its sums stay in registers
//         for each step                          sums += inputs x weights
#include "nnacl/kernels/tier.h"

#ifdef NNACL_SIMD_HAS_LANE_FMA
#include "nnacl/kernels/float/gemm_lane_tile.h"
#else
#include "nnacl/kernels/float/gemm_broadcast_tile.h"
#endif

namespace nnacl::NNACL_TIER {
namespace {

// A deeper product goes in passes, so that a strip and the next one fit in a small part of L2. In float16 the
// passes also bound the rounding error of a sum, which grows with the root of its length.
constexpr int64_t kPassDepth = kIsFloat16 ? 256 : 512;

struct Counting {
  constexpr Counting() {
    for (int32_t k = 0; k < kPassDepth; ++k) offsets[k] = k;
  }
  int32_t offsets[kPassDepth]{};
};
constexpr Counting kCounting;

template <bool kInOrder, int kVectors = kTileVectors>
inline void MultiplyAnyStrip(Strip& strip, int64_t rows, int64_t columns) {
#ifdef NNACL_HAS_WIDE_STRIPS
  if (kVectors == kTileVectors && columns > kVectors * kLanes) return MultiplyWideStrip(strip);
#endif
  if (columns > (kVectors - 1) * kLanes) {
    strip.last_lanes = columns - (kVectors - 1) * kLanes;
    return MultiplyStrip<kVectors, kInOrder>(strip, rows);
  }
  if constexpr (kVectors > 1) MultiplyAnyStrip<kInOrder, kVectors - 1>(strip, rows, columns);
}

// A strip that starts inside a panel ends with it. As with rows, the last two strips share what is left.
int64_t StripWidth(uint64_t first_column, int64_t columns_left, [[maybe_unused]] int64_t rows) {
  constexpr int64_t kMaxWidth = kTileVectors * kLanes;
  if (first_column % kPanel != 0) return Min(Min(columns_left, kMaxWidth), kPanel - first_column % kPanel);
#ifdef NNACL_HAS_WIDE_STRIPS
  if (rows == 1 && columns_left >= 2 * kMaxWidth) return 2 * kMaxWidth;
#endif
  if (kPanelsPerStrip == 1 || columns_left <= kMaxWidth || columns_left > 2 * kMaxWidth)
    return Min(columns_left, kMaxWidth);
  return (columns_left + 2 * kPanel - 1) / (2 * kPanel) * kPanel;
}

void Multiply(const GemmArgs& gemm, void (*multiply_strip)(Strip& strip, int64_t rows, int64_t columns)) {
  const Block& c = gemm.c;
  const int64_t tiles = (c.rows + TileRows(kTileVectors) - 1) / TileRows(kTileVectors);
  const bool fetches_one_panel = gemm.upcoming && gemm.upcoming_stride == 0;
  const int64_t row_bytes = gemm.upcoming_stride ? 2 * int64_t{kPanel} : kWeightRowBytes;
  const int64_t tiles_per_panel = Min(fetches_one_panel ? tiles : Max(tiles / kPanelsPerStrip, 1), row_bytes);
  const int64_t step = tiles_per_panel == 1 ? row_bytes : (row_bytes + tiles_per_panel - 1) / tiles_per_panel;
  const auto panel_bytes =
      static_cast<uintptr_t>(gemm.upcoming_stride ? gemm.upcoming_stride : gemm.b.panel_stride * sizeof(Element));
  const int64_t passes = (gemm.depth + kPassDepth - 1) / kPassDepth;
  const int64_t pass_depth = passes == 1 ? gemm.depth : ((gemm.depth - 1) / passes / kDepthRun + 1) * kDepthRun;

  Strip strip;
  strip.a_stride = gemm.a_stride;
  strip.row_offsets = gemm.row_offsets;
  strip.panel_stride = gemm.b.panel_stride;
  strip.is_contiguous = !gemm.depth_offsets;
  // Products that name what comes next work within blocks of their own, and whole rows are a stream.
  strip.fetches_results = !fetches_one_panel && c.row_stride > kTileVectors * kLanes;
  strip.c_stride = c.row_stride;
  strip.b_stride = gemm.b.row_stride;
  // An unrolled broadcast tile fetches one line ahead for all its steps.
  strip.unrolling = !kHasLaneTiles && kDepthRun * step > kWeightRowBytes ? Unrolling::kNone
                    : gemm.has_runs || !gemm.depth_offsets               ? Unrolling::kRuns
                                                                         : Unrolling::kScattered;
  const auto multiply = [&](int64_t k, int64_t n, int64_t width, int64_t next_k, int64_t next_n) {
    strip.depth = Min(pass_depth, gemm.depth - k);
    strip.a = gemm.depth_offsets ? gemm.a : gemm.a + k;
    strip.depth_offsets = gemm.depth_offsets ? gemm.depth_offsets + k : kCounting.offsets;
    strip.b = ColumnOf(gemm.b, n) + k * strip.b_stride;
    strip.c = c.data + n;
    strip.epilogue = gemm.epilogue.From(0, n);
    if (passes > 1)
      strip.epilogue = strip.epilogue.OfPass(k == 0, k + pass_depth >= gemm.depth, {strip.c, c.row_stride});
    const uintptr_t ahead = gemm.upcoming
                                ? reinterpret_cast<uintptr_t>(gemm.upcoming) + n / kPanel * gemm.upcoming_stride
                                : reinterpret_cast<uintptr_t>(ColumnOf(gemm.b, next_n) + next_k * strip.b_stride);
    strip.ahead = {ahead, panel_bytes, tiles_per_panel, step, ahead, tiles_per_panel};
    multiply_strip(strip, c.rows, width);
  };
  // A few rows stay in cache whole, and then the weights are best read in the order in which they are stored.
  const int64_t sweep_depth = tiles <= 2 ? gemm.depth : pass_depth;
  for (int64_t top = 0; top < gemm.depth; top += sweep_depth) {
    const int64_t bottom = Min(top + sweep_depth, gemm.depth);
    for (int64_t n = 0, width = 0; n < c.columns; n += width) {
      width = StripWidth(gemm.b.first_column + n, c.columns - n, c.rows);
      for (int64_t k = top; k < bottom; k += pass_depth) {
        const bool wraps = n + width == c.columns && bottom < gemm.depth;
        multiply(k, n, width, wraps ? bottom : k, wraps ? 0 : n + width);
      }
    }
  }
}

}  // namespace

void Gemm(const GemmArgs& gemm) { Multiply(gemm, MultiplyAnyStrip<false>); }

#ifdef NNACL_SIMD_HAS_SPLIT_LOADS
void InOrderGemm(const GemmArgs& gemm) { Multiply(gemm, MultiplyAnyStrip<true>); }
#endif

}  // namespace nnacl::NNACL_TIER
