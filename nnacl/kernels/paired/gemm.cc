// A GEMM for cores that have as many vector adders as multipliers. By Winograd's inner product (1968),
//
//   a0 b0 + a1 b1 = (a0 + b1) (a1 + b0) - a0 a1 - b0 b1
//
// and the last two terms belong to a row and to a column, so they are summed once. Two steps of the depth then take two
// additions and one multiply-add. A third, ordinary step fills the other multiplier: three steps in the time of two.
// Every other run has a1 and b1 negated, so that the terms a0 a1 of positive inputs do not pile up.
//
//   pack the rows                                each scaled to a root mean square near 1
//   for each strip of three panels               packed and scaled likewise, while the next is prefetched
//     for each tile of rows                      its sums stay in registers
//
// operands.h tells which rows and panels are multiplied in the ordinary way instead.
#ifdef __AVX512F__

#include "nnacl/kernels/float/gemm_strip.h"
#include "nnacl/kernels/ordering.h"
#include "nnacl/kernels/paired/operands.h"

namespace nnacl::NNACL_TIER {
namespace paired {
namespace {

struct Strip {
  const GemmArgs& gemm;
  const float* weights;
  int count = 0;
  PackedPanel panels[kPanels];
  Lookahead ahead;
};

// Left to itself, g++ now and then sums into a factor's register, and copies the result back.
NNACL_INLINE void AddProduct(Vec& sum, Vec a, Vec b) { asm("vfmadd231ps %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b)); }

// A tile takes a few lines of each row of the results and the residual, which no prefetcher foresees.
template <int kVectors>
NNACL_INLINE void FetchResults(const Strip& strip, const RowTile& tile, int64_t count) {
  const Block& c = strip.gemm.c;
  const Matrix& residual = strip.gemm.epilogue.residual;
  for (int r = 0; r < count; ++r) {
    NNACL_UNROLL for (int v = 0; v < kVectors; ++v) {
      const int64_t column = strip.panels[v].column;
      __builtin_prefetch(c.data + tile.rows[r] * c.row_stride + column, 0, 2);
      if (residual.data && residual.data != c.data)
        __builtin_prefetch(residual.data + tile.rows[r] * residual.row_stride + column, 0, 2);
    }
  }
}

template <bool kPairs, int kHeight, int kVectors>
NNACL_INLINE void StoreResults(const Strip& strip, const RowTile& tile, int64_t count, Vec (&sums)[kHeight][kVectors]) {
  const Epilogue& epilogue = strip.gemm.epilogue;
  const auto for_each = [&](const auto& visit) __attribute__((always_inline)) {
    NNACL_UNROLL for (int r = 0; r < kHeight; ++r) {
      if (r == count) break;
      NNACL_UNROLL for (int v = 0; v < kVectors; ++v) visit(sums[r][v], r, v);
    }
  };
  int64_t columns[kVectors];
  const auto part = [&](int v) { return Part(v + 1 < kVectors ? kPanel : strip.panels[v].width); };
  NNACL_UNROLL for (int v = 0; v < kVectors; ++v) {
    columns[v] = strip.panels[v].column;
    const Vec bias = epilogue.bias ? Load(epilogue.bias + columns[v], part(v)) : Vec{};
    NNACL_UNROLL for (int r = 0; r < kHeight; ++r) sums[r][v] =
        kPairs ? Fma(sums[r][v], strip.panels[v].scales * tile.scales[r], bias) : sums[r][v] + bias;
  }
  const Part last = part(kVectors - 1);
  if (const Matrix residual = epilogue.residual; residual.data) {
    for_each([&](Vec & y, int r, int v) __attribute__((always_inline)) {
      y +=
          Load(residual.data + tile.rows[r] * residual.row_stride + columns[v], v + 1 < kVectors ? Part(kPanel) : last);
    });
  }
  const Vec alpha = Splat(epilogue.activation.alpha), beta = Splat(epilogue.activation.beta);
  if (IsClamp(epilogue.activation))
    for_each([&](Vec & y, int, int) __attribute__((always_inline)) { y = Clamp(y, alpha, beta); });
  if (IsHardSwish(epilogue.activation))
    for_each([&](Vec & y, int, int) __attribute__((always_inline)) { y = HardSwish(y, alpha, beta); });
  const Block c = strip.gemm.c;
  for_each([&](Vec & y, int r, int v) __attribute__((always_inline)) {
    Store(c.data + tile.rows[r] * c.row_stride + columns[v], y, v + 1 < kVectors ? Part(kPanel) : last);
  });
}

// Of the tile's first `count` rows, which are at most kHeight.
template <int kHeight, int kVectors, bool kPairs>
[[gnu::noinline]] void Tile(Strip& strip, RowTile& tile, int64_t count) {
  const GemmArgs& gemm = strip.gemm;
  Vec sums[kHeight][kVectors];
  NNACL_UNROLL for (int r = 0; r < kHeight; ++r) {
    NNACL_UNROLL for (int v = 0; v < kVectors; ++v) sums[r][v] =
        kPairs ? -strip.panels[v].own_terms - tile.own_terms[r] : Vec{};
  }
  FetchResults<kVectors>(strip, tile, count);

  constexpr int kAStep = kRows * kLanes, kBStep = kPanels * kPanel;
  const float *a = tile.elements(0), *b = strip.weights;
  const auto add_step = [&](const float* x, const Vec(&weights)[kVectors]) __attribute__((always_inline)) {
    NNACL_UNROLL for (int r = 0; r < kHeight; ++r) {
      NNACL_UNROLL for (int v = 0; v < kVectors; ++v) AddProduct(sums[r][v], Splat(x[r * kLanes]), weights[v]);
      FinishRow(sums[r]);
    }
  };
  uintptr_t ahead = strip.ahead.at;
  const int64_t step = strip.ahead.step, runs = kPairs ? gemm.depth / kPairedRun : 0;
  for (int64_t run = 0; run < runs; ++run, a += 3 * kAStep - kLanes, b += 2 * kLanes * kBStep) {
    for (const float* const end = a + kLanes; a != end; ++a, b += kBStep, ahead += 3 * step) {
      __builtin_prefetch(reinterpret_cast<const float*>(ahead), 0, 2);
      Vec b0[kVectors], b1[kVectors], b2[kVectors];
      NNACL_UNROLL for (int v = 0; v < kVectors; ++v) {
        b0[v] = Load(b + v * kPanel);
        b1[v] = Load(b + kLanes * kBStep + v * kPanel);
      }
      NNACL_UNROLL for (int r = 0; r < kHeight; ++r) {
        const Vec a0 = Splat(a[r * kLanes]), a1 = Splat(a[kAStep + r * kLanes]);
        NNACL_UNROLL for (int v = 0; v < kVectors; ++v) AddProduct(sums[r][v], a0 + b1[v], a1 + b0[v]);
        FinishRow(sums[r]);
      }
      NNACL_UNROLL for (int v = 0; v < kVectors; ++v) b2[v] = Load(b + 2 * kLanes * kBStep + v * kPanel);
      add_step(a + 2 * kAStep, b2);
    }
  }
  // An ordinary row may be so large that it would overflow with scaled weights.
  const float* panels[kVectors];
  NNACL_UNROLL for (int v = 0; v < kVectors; ++v) panels[v] =
      kPairs ? b + v * kPanel : ColumnOf(gemm.b, strip.panels[v].column);
  for (int64_t left = gemm.depth - runs * kPairedRun, at = 0; left > 0; left -= kLanes, a += kAStep - kLanes) {
    for (const float* const end = a + Min(left, kLanes); a != end; ++a, at += kPairs ? kBStep : kPanel, ahead += step) {
      __builtin_prefetch(reinterpret_cast<const float*>(ahead), 0, 2);
      Vec weights[kVectors];
      NNACL_UNROLL for (int v = 0; v < kVectors; ++v) weights[v] = Load(panels[v] + at);
      add_step(a, weights);
    }
  }
  strip.ahead.at = ahead;
  strip.ahead.Advance(1);
  StoreResults<kPairs>(strip, tile, count, sums);
}

template <bool kPairs, int kVectors = kPanels>
void MultiplyRows(Strip& strip, Packing& packing) {
  if constexpr (kVectors > 1) {
    if (strip.count < kVectors) return MultiplyRows<kPairs, kVectors - 1>(strip, packing);
  }
  for (int64_t place = 0, count = packing.count(kPairs); place < count; place += kRows) {
    const int64_t rows = Min(count - place, kRows);
    const auto multiply = rows > 4   ? Tile<kRows, kVectors, kPairs>
                          : rows > 2 ? Tile<4, kVectors, kPairs>
                                     : Tile<2, kVectors, kPairs>;
    multiply(strip, packing.TileOf(kPairs, place), rows);
  }
}

// Neighbouring panels go together.
void ActivateStrip(const Strip& strip) {
  const Block& c = strip.gemm.c;
  for (int i = 0; i < strip.count;) {
    const int64_t begin = strip.panels[i].column;
    int64_t end = begin;
    while (i < strip.count && strip.panels[i].column == end) end += strip.panels[i++].width;
    ActivateAfterwards(strip.gemm.epilogue.activation, {c.data + begin, c.row_stride, c.rows, end - begin});
  }
}

// It prefetches the codes that come next, or else the next strip, or else the first of the next pass.
void MultiplyStrip(Strip& strip, Packing& packing, int64_t next_column) {
  const GemmArgs& gemm = strip.gemm;
  const int64_t tiles_per_panel = Max(gemm.c.rows / kRows / kPanels, 1);
  const int64_t row_bytes = gemm.upcoming_stride ? 2 * int64_t{kPanel} : kWeightRowBytes;
  const auto panel_bytes =
      static_cast<uintptr_t>(gemm.upcoming_stride ? gemm.upcoming_stride : gemm.b.panel_stride * sizeof(float));
  const uintptr_t ahead =
      gemm.upcoming_stride ? reinterpret_cast<uintptr_t>(gemm.upcoming) + strip.panels[0].column / kPanel * panel_bytes
      : next_column < gemm.c.columns ? reinterpret_cast<uintptr_t>(ColumnOf(gemm.b, next_column))
                                     : reinterpret_cast<uintptr_t>(ColumnOf(gemm.b, 0)) + gemm.depth * kWeightRowBytes;
  strip.ahead = {ahead, panel_bytes, tiles_per_panel, (row_bytes - 1) / tiles_per_panel + 1, ahead, tiles_per_panel};
  MultiplyRows<true>(strip, packing);
  MultiplyRows<false>(strip, packing);
  if (!IsHardSwish(gemm.epilogue.activation)) ActivateStrip(strip);
  strip.count = 0;
}

void MultiplyOrdinarily(GemmArgs gemm, int64_t begin, int64_t end) {
  if (begin == end) return;
  gemm.c.data += begin;
  gemm.c.columns = end - begin;
  gemm.b.first_column += begin;
  gemm.epilogue = gemm.epilogue.From(0, begin);
  Gemm(gemm);
}

void Multiply(const GemmArgs& gemm, Packing& packing) {
  Strip strip{gemm, packing.weights()};
  // The first column that is neither done nor held for a strip.
  int64_t ordinary = 0;
  for (int64_t column = 0; column < gemm.c.columns; column += kPanel) {
    PackedPanel& panel = strip.panels[strip.count];
    panel.column = column;
    panel.width = Min(kPanel, gemm.c.columns - column);
    if (!PackPanel(gemm, packing.weights() + strip.count * kPanel, panel)) continue;
    MultiplyOrdinarily(gemm, ordinary, column);
    ordinary = column + panel.width;
    if (++strip.count == kPanels) MultiplyStrip(strip, packing, ordinary);
  }
  if (strip.count > 0) MultiplyStrip(strip, packing, gemm.c.columns);
  MultiplyOrdinarily(gemm, ordinary, gemm.c.columns);
}

}  // namespace
}  // namespace paired

void PackPairedRows(const GemmArgs& gemm, float* scratch) {
  auto& packing = *reinterpret_cast<paired::Packing*>(scratch);
  packing.Start(gemm.c.rows, gemm.depth);
  const auto start = [&](int64_t row) {
    return gemm.a + (gemm.row_offsets ? gemm.row_offsets[row] : row * gemm.a_stride);
  };
  if (const int32_t* offsets = gemm.depth_offsets) {
    return PackRows(packing, gemm.c.rows, gemm.depth, [&](int64_t row) {
      return [a = start(row), offsets](int64_t k, auto part) { return Load(a + offsets[k], part); };
    });
  }
  PackRows(packing, gemm.c.rows, gemm.depth,
           [&](int64_t row) { return [a = start(row)](int64_t k, auto part) { return Load(a + k, part); }; });
}

void PairedGemm(const GemmArgs& gemm, float* scratch) {
  paired::Multiply(gemm, *reinterpret_cast<paired::Packing*>(scratch));
}

}  // namespace nnacl::NNACL_TIER

#endif  // __AVX512F__
