// The GEMM tile for instruction sets that broadcast an input as they load it.
#ifndef NNACL_KERNELS_FLOAT_GEMM_BROADCAST_TILE_H_
#define NNACL_KERNELS_FLOAT_GEMM_BROADCAST_TILE_H_

#include "nnacl/kernels/float/gemm_strip.h"
#include "nnacl/kernels/ordering.h"

namespace nnacl::NNACL_TIER {

inline bool GatesInRegisters(const Strip& strip) {
  return IsHardSwish(strip.epilogue.activation) && !strip.epilogue.slopes;
}

template <int kRows, int kVectors, Unrolling kUnrolling>
NNACL_INLINE void Tile(Strip& strip, int64_t row) {
  const Part last(strip.last_lanes);
  const auto load = [&](const Element* from, int v) {
    return v + 1 < kVectors ? Load(from + v * kLanes) : Load(from + v * kLanes, last);
  };

  Vec sums[kRows][kVectors];
  NNACL_UNROLL for (int v = 0; v < kVectors; ++v) {
    const Vec bias = strip.epilogue.bias ? load(strip.epilogue.bias, v) : Vec{};
    NNACL_UNROLL for (int r = 0; r < kRows; ++r) sums[r][v] = bias;
  }

  const Element* a[kRows];
  if (strip.row_offsets) {
    NNACL_UNROLL for (int r = 0; r < kRows; ++r) a[r] = strip.a + strip.row_offsets[row + r];
  } else {
    NNACL_UNROLL for (int r = 0; r < kRows; ++r) a[r] = strip.a + (row + r) * strip.a_stride;
  }
  // Otherwise the compiler folds the rows back into a base and offsets, and adds them up in the loop.
  NNACL_UNROLL for (int r = 0; r < kRows; ++r) asm("" : "+r"(a[r]));

  if (strip.fetches_results) {
    FetchTile<kRows, kVectors>(strip.c + row * strip.c_stride, strip.c_stride);
    if (const Matrix& residual = strip.epilogue.residual; residual.data && residual.data != strip.c)
      FetchTile<kRows, kVectors>(residual.data + row * residual.row_stride, residual.row_stride);
  }

  const Element* b = strip.b;
  const auto add_products = [&](int64_t at) __attribute__((always_inline)) {
    Vec weights[kVectors];
    NNACL_UNROLL for (int v = 0; v < kVectors; ++v) { weights[v] = Load(WeightVector(b, strip.panel_stride, v)); }
    b += strip.b_stride;
    NNACL_UNROLL for (int r = 0; r < kRows; ++r) {
      const Vec x = Splat(a[r][at]);
      NNACL_UNROLL for (int v = 0; v < kVectors; ++v) Accumulate(sums[r][v], x, weights[v]);
      FinishRow(sums[r]);
    }
  };
  uintptr_t ahead = strip.ahead.at;
  const int32_t *offset = strip.depth_offsets, *const end = offset + strip.depth;
  // A core that is shared with another thread runs out of instructions a cycle before it runs out of multipliers.
  if constexpr (kUnrolling != Unrolling::kNone) {
    for (const int32_t* const stop = end - strip.depth % kDepthRun; offset != stop; offset += kDepthRun) {
      __builtin_prefetch(reinterpret_cast<const Element*>(ahead), 0, 2);
      ahead += kDepthRun * strip.ahead.step;
      NNACL_UNROLL for (int64_t k = 0; k < kDepthRun; ++k)
          add_products(kUnrolling == Unrolling::kRuns ? *offset + k : offset[k]);
    }
  }
  for (; offset != end; ++offset) {
    if constexpr (kRows <= 2) {
      // So few rows are the only tile of their strip, and wait on memory alone. Their own panels are streams, which a
      // core's prefetcher would leave at each page.
      constexpr int64_t kStepsAhead = 16;
      NNACL_UNROLL for (int v = 0; v < kVectors; v += kPanel / kLanes)
          __builtin_prefetch(WeightVector(b, strip.panel_stride, v) + kStepsAhead * strip.b_stride);
    } else if constexpr (kVectors > 1) {
      // A narrow tile has no load to spare.
      __builtin_prefetch(reinterpret_cast<const Element*>(ahead), 0, 2);
    }
    ahead += strip.ahead.step;
    add_products(*offset);
  }
  strip.ahead.at = ahead;
  strip.ahead.Advance(1);

  // Added last, since a large residual would round away the low bits of every product.
  if (const Matrix& residual = strip.epilogue.residual; residual.data) {
    const Element* from = residual.data + row * residual.row_stride;
    if (const int64_t columns = strip.epilogue.residual_columns; columns < strip.Width(kVectors)) [[unlikely]] {
      NNACL_UNROLL for (int v = 0; v < kVectors; ++v) {
        if (columns <= v * kLanes) break;
        const Part part(columns - v * kLanes);
        NNACL_UNROLL for (int r = 0; r < kRows; ++r) sums[r][v] +=
            Load(from + r * residual.row_stride + v * kLanes, part);
      }
    } else {
      NNACL_UNROLL for (int r = 0; r < kRows; ++r, from += residual.row_stride) {
        NNACL_UNROLL for (int v = 0; v < kVectors; ++v) sums[r][v] += load(from, v);
      }
    }
  }
  if (const Activation& activation = strip.epilogue.activation; IsClamp(activation)) {
    const Vec low = Splat(activation.alpha), high = Splat(activation.beta);
    NNACL_UNROLL for (auto& sums_of_row : sums) {
      NNACL_UNROLL for (Vec& sum : sums_of_row) sum = Clamp(sum, low, high);
    }
  }
  if (GatesInRegisters(strip)) {
    const Vec alpha = Splat(strip.epilogue.activation.alpha), beta = Splat(strip.epilogue.activation.beta);
    NNACL_UNROLL for (auto& sums_of_row : sums) {
      NNACL_UNROLL for (Vec& sum : sums_of_row) sum = HardSwish(sum, alpha, beta);
    }
  }
  if (strip.epilogue.slopes && !RunsAfterwards(strip.epilogue.activation)) {
    NNACL_UNROLL for (int v = 0; v < kVectors; ++v) {
      const Vec slopes = load(strip.epilogue.slopes, v);
      NNACL_UNROLL for (int r = 0; r < kRows; ++r) sums[r][v] = sums[r][v] < Vec{} ? sums[r][v] * slopes : sums[r][v];
    }
  }
  const int64_t c_stride = strip.c_stride;
  Element* c = strip.c + row * c_stride;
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

template <int kVectors, bool kInOrder>
void MultiplyStrip(Strip& strip, int64_t rows) {
  constexpr int64_t kRows = TileRows(kVectors);
  // A tile of a few rows cannot hide the latency of its sums, so the last two share what is left.
  const int64_t whole = rows % kRows == 0 ? rows : Max(rows / kRows - 1, 0) * kRows;
  const bool activates_afterwards = RunsAfterwards(strip.epilogue.activation) && !GatesInRegisters(strip);
  const int64_t batch = activates_afterwards ? 4 * kRows : whole;
  for (int64_t row = 0; row < whole; row += batch) {
    WholeTiles<kVectors>(strip, row, Min(row + batch, whole));
    if (activates_afterwards) ActivateRows(strip, kVectors, row, Min(row + batch, whole));
  }
  if (whole == rows) return;
  const int64_t middle = rows > kRows ? (whole + rows) / 2 : whole;
  if (middle > whole) OneTile<kVectors>(strip, whole, middle);
  OneTile<kVectors>(strip, middle, rows);
  if (activates_afterwards) ActivateRows(strip, kVectors, whole, rows);
}

}  // namespace nnacl::NNACL_TIER

#endif  // NNACL_KERNELS_FLOAT_GEMM_BROADCAST_TILE_H_
