// The one matrix product. A strip of weights, one tile wide, stays in cache while the rows of `a` go by.
#include "nnacl/kernels/tier.h"

namespace nnacl::NNACL_TIER {
namespace {

// A deeper product goes in passes, so that a strip and the next one fit in a small part of L2.
constexpr int64_t kPassDepth = 512;

struct InOrder {
  constexpr InOrder() {
    for (int32_t k = 0; k < kPassDepth; ++k) offsets[k] = k;
  }
  int32_t offsets[kPassDepth]{};
};
constexpr InOrder kInOrder;

constexpr int kPanelsPerStrip = (kTileVectors * kLanes + kPanel - 1) / kPanel;

// Weights come from far away, once. So the tiles of a strip share the work of fetching the next strip, panel by panel.
struct Lookahead {
  void NextTile() {
    if (--tiles_left > 0) return;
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
  const float* a;
  int64_t a_stride;
  const int32_t *row_offsets, *depth_offsets;
  int64_t depth;
  const float* b;
  int64_t panel_stride, b_stride;
  float* c;
  int64_t c_stride, last_lanes;
  Epilogue epilogue;
  Lookahead ahead;
  Unrolling unrolling;
};

template <int kRows, int kVectors, Unrolling kUnrolling>
NNACL_INLINE void Tile(Strip& strip, int64_t row) {
  const Part last(strip.last_lanes);
  const auto load = [&](const float* from, int v) {
    return v + 1 < kVectors ? Load(from + v * kLanes) : Load(from + v * kLanes, last);
  };

  Vec sums[kRows][kVectors];
  NNACL_UNROLL for (int v = 0; v < kVectors; ++v) {
    const Vec bias = strip.epilogue.bias ? load(strip.epilogue.bias, v) : Vec{};
    NNACL_UNROLL for (int r = 0; r < kRows; ++r) sums[r][v] = bias;
  }

  const float* a[kRows];
  if (strip.row_offsets) {
    NNACL_UNROLL for (int r = 0; r < kRows; ++r) a[r] = strip.a + strip.row_offsets[row + r];
  } else {
    NNACL_UNROLL for (int r = 0; r < kRows; ++r) a[r] = strip.a + (row + r) * strip.a_stride;
  }
  // Otherwise the compiler folds the rows back into a base and offsets, and adds them up in the loop.
  NNACL_UNROLL for (int r = 0; r < kRows; ++r) asm("" : "+r"(a[r]));

  const float* b = strip.b;
  const auto add_products = [&](int64_t at) __attribute__((always_inline)) {
    Vec weights[kVectors];
    NNACL_UNROLL for (int v = 0; v < kVectors; ++v) {
      weights[v] = Load(b + v * kLanes / kPanel * strip.panel_stride + v * kLanes % kPanel);
    }
    b += strip.b_stride;
    NNACL_UNROLL for (int r = 0; r < kRows; ++r) {
      const Vec x = Splat(a[r][at]);
      NNACL_UNROLL for (int v = 0; v < kVectors; ++v) Accumulate(sums[r][v], x, weights[v]);
    }
  };
  uintptr_t ahead = strip.ahead.at;
  const int32_t *offset = strip.depth_offsets, *const end = offset + strip.depth;
  // A core that is shared with another thread runs out of instructions a cycle before it runs out of multipliers.
  if constexpr (kUnrolling != Unrolling::kNone) {
    for (const int32_t* const stop = end - strip.depth % kDepthRun; offset != stop; offset += kDepthRun) {
      __builtin_prefetch(reinterpret_cast<const float*>(ahead), 0, 2);
      ahead += kDepthRun * strip.ahead.step;
      NNACL_UNROLL for (int64_t k = 0; k < kDepthRun; ++k)
          add_products(kUnrolling == Unrolling::kRuns ? *offset + k : offset[k]);
    }
  }
  for (; offset != end; ++offset) {
    // So few rows are the only tile of their strip, and wait on memory alone. A narrow tile has no load to spare.
    NNACL_UNROLL for (int panel = 0; panel < (kRows <= 2 ? kPanelsPerStrip : kVectors > 1); ++panel) {
      __builtin_prefetch(reinterpret_cast<const float*>(ahead) + panel * strip.panel_stride, 0, 2);
    }
    ahead += strip.ahead.step;
    add_products(*offset);
  }
  strip.ahead.at = ahead;
  strip.ahead.NextTile();

  // Added last, since a large residual would round away the low bits of every product.
  if (const Matrix& residual = strip.epilogue.residual; residual.data) {
    const float* from = residual.data + row * residual.row_stride;
    NNACL_UNROLL for (int r = 0; r < kRows; ++r, from += residual.row_stride) {
      NNACL_UNROLL for (int v = 0; v < kVectors; ++v) sums[r][v] += load(from, v);
    }
  }
  if (const Activation& activation = strip.epilogue.activation; IsClamp(activation)) {
    const Vec low = Splat(activation.alpha), high = Splat(activation.beta);
    NNACL_UNROLL for (auto& sums_of_row : sums) {
      NNACL_UNROLL for (Vec& sum : sums_of_row) sum = Clamp(sum, low, high);
    }
  }
  const int64_t c_stride = strip.c_stride;
  float* c = strip.c + row * c_stride;
  NNACL_UNROLL for (int r = 0; r < kRows; ++r, c += c_stride) {
    NNACL_UNROLL for (int v = 0; v + 1 < kVectors; ++v) Store(c + v * kLanes, sums[r][v]);
    Store(c + (kVectors - 1) * kLanes, sums[r][kVectors - 1], last);
  }
}

template <int kRows, int kVectors, Unrolling kUnrolling = Unrolling::kNone>
[[gnu::noinline]] void Tiles(Strip& strip, int64_t row, int64_t end) {
  for (; row < end; row += kRows) Tile<kRows, kVectors, kUnrolling>(strip, row);
}

template <int kVectors>
NNACL_INLINE void WholeTiles(Strip& strip, int64_t row, int64_t end) {
  constexpr int kRows = TileRows(kVectors);
  if constexpr (kVectors == kTileVectors) {
    if (strip.unrolling == Unrolling::kRuns) return Tiles<kRows, kVectors, Unrolling::kRuns>(strip, row, end);
    if (strip.unrolling == Unrolling::kScattered) return Tiles<kRows, kVectors, Unrolling::kScattered>(strip, row, end);
  }
  Tiles<kRows, kVectors>(strip, row, end);
}

template <int kVectors, int kRows = TileRows(kVectors)>
NNACL_INLINE void OneTile(Strip& strip, int64_t row, int64_t end) {
#ifdef NNACL_SMALL
  // Two low tiles stand in for each of the large ones that only edges need.
  if constexpr (kRows > 4 && kRows < TileRows(kVectors)) {
    if (end - row > 4) Tiles<4, kVectors>(strip, row, row + 4);
    return OneTile<kVectors, 4>(strip, end - row > 4 ? row + 4 : row, end);
  }
#endif
  if (end - row == kRows) return Tiles<kRows, kVectors>(strip, row, end);
  if constexpr (kRows > 1) OneTile<kVectors, kRows - 1>(strip, row, end);
}

template <int kVectors>
void MultiplyStrip(Strip& strip, int64_t rows) {
  constexpr int64_t kRows = TileRows(kVectors);
  const auto activate = [&](int64_t row, int64_t end) {
    ActivateAfterwards(strip.epilogue.activation, Block{strip.c + row * strip.c_stride, strip.c_stride, end - row,
                                                      (kVectors - 1) * kLanes + strip.last_lanes});
  };
  // A tile of a few rows cannot hide the latency of its sums, so the last two share what is left.
  const int64_t whole = rows % kRows == 0 ? rows : Max(rows / kRows - 1, 0) * kRows;
  const int64_t batch = RunsAfterwards(strip.epilogue.activation) ? 4 * kRows : whole;
  for (int64_t row = 0; row < whole; row += batch) {
    WholeTiles<kVectors>(strip, row, Min(row + batch, whole));
    activate(row, Min(row + batch, whole));
  }
  if (whole == rows) return;
  const int64_t middle = rows > kRows ? (whole + rows) / 2 : whole;
  if (middle > whole) OneTile<kVectors>(strip, whole, middle);
  OneTile<kVectors>(strip, middle, rows);
  activate(whole, rows);
}

template <int kVectors = kTileVectors>
NNACL_INLINE void MultiplyStrip(Strip& strip, int64_t rows, int64_t columns) {
  if (columns > (kVectors - 1) * kLanes) {
    strip.last_lanes = columns - (kVectors - 1) * kLanes;
    return MultiplyStrip<kVectors>(strip, rows);
  }
  if constexpr (kVectors > 1) MultiplyStrip<kVectors - 1>(strip, rows, columns);
}

// A strip that starts inside a panel ends with it. As with rows, the last two strips share what is left.
int64_t StripWidth(uint64_t first_column, int64_t columns_left) {
  constexpr int64_t kMaxWidth = kTileVectors * kLanes;
  if (first_column % kPanel != 0) return Min(Min(columns_left, kMaxWidth), kPanel - first_column % kPanel);
  if (kPanelsPerStrip == 1 || columns_left <= kMaxWidth || columns_left > 2 * kMaxWidth) return Min(columns_left, kMaxWidth);
  return (columns_left + 2 * kPanel - 1) / (2 * kPanel) * kPanel;
}

}  // namespace

void Gemm(const GemmArgs& gemm) {
  const Block& c = gemm.c;
  const Epilogue& epilogue = gemm.epilogue;
  const int64_t tiles = (c.rows + TileRows(kTileVectors) - 1) / TileRows(kTileVectors);
  const int64_t tiles_per_panel = Min(gemm.upcoming ? tiles : Max(tiles / kPanelsPerStrip, 1), kPanelRowBytes);
  const int64_t step = tiles_per_panel == 1 ? kPanelRowBytes : (kPanelRowBytes + tiles_per_panel - 1) / tiles_per_panel;
  const int64_t passes = (gemm.depth + kPassDepth - 1) / kPassDepth;
  const int64_t pass_depth = passes == 1 ? gemm.depth : ((gemm.depth - 1) / passes / kDepthRun + 1) * kDepthRun;

  Strip strip;
  strip.a_stride = gemm.a_stride;
  strip.row_offsets = gemm.row_offsets;
  strip.panel_stride = gemm.b.panel_stride;
  strip.c_stride = c.row_stride;
  strip.b_stride = gemm.b.row_stride;
  // An unrolled tile fetches one line ahead for all its steps.
  strip.unrolling = kDepthRun * step > kPanelRowBytes      ? Unrolling::kNone
                    : gemm.has_runs || !gemm.depth_offsets ? Unrolling::kRuns
                                                           : Unrolling::kScattered;
  const auto multiply = [&](int64_t k, int64_t n, int64_t width, int64_t next_k, int64_t next_n) {
    strip.depth = Min(pass_depth, gemm.depth - k);
    strip.a = gemm.depth_offsets ? gemm.a : gemm.a + k;
    strip.depth_offsets = gemm.depth_offsets ? gemm.depth_offsets + k : kInOrder.offsets;
    strip.b = ColumnOf(gemm.b, n) + k * strip.b_stride;
    strip.c = c.data + n;
    const Matrix residual{epilogue.residual.data ? epilogue.residual.data + n : nullptr, epilogue.residual.row_stride};
    strip.epilogue = {k == 0 && epilogue.bias ? epilogue.bias + n : nullptr,
                    k == 0 ? residual : Matrix{strip.c, c.row_stride},
                    k + pass_depth >= gemm.depth ? epilogue.activation : Activation{}};
    const auto ahead =
        reinterpret_cast<uintptr_t>(gemm.upcoming ? gemm.upcoming : ColumnOf(gemm.b, next_n) + next_k * strip.b_stride);
    strip.ahead = {
        ahead, static_cast<uintptr_t>(gemm.b.panel_stride) * sizeof(float), tiles_per_panel, step, ahead, tiles_per_panel};
    MultiplyStrip(strip, c.rows, width);
  };
  // A few rows stay in cache whole, and then the weights are best read in the order in which they are stored.
  const int64_t sweep_depth = tiles <= 2 ? gemm.depth : pass_depth;
  for (int64_t top = 0; top < gemm.depth; top += sweep_depth) {
    const int64_t bottom = Min(top + sweep_depth, gemm.depth);
    for (int64_t n = 0, width = 0; n < c.columns; n += width) {
      width = StripWidth(gemm.b.first_column + n, c.columns - n);
      for (int64_t k = top; k < bottom; k += pass_depth) {
        const bool wraps = n + width == c.columns && bottom < gemm.depth;
        multiply(k, n, width, wraps ? bottom : k, wraps ? 0 : n + width);
      }
    }
  }
}

}  // namespace nnacl::NNACL_TIER
