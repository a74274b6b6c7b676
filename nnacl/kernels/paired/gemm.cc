// A GEMM for cores that have as many vector adders as multipliers. By Winograd's inner product (1968),
//
//   a0 b0 + a1 b1 = (a0 + b1) (a1 + b0) - a0 a1 - b0 b1
//
// and the last two terms belong to a row and to a column, so they are summed once. Two steps of the depth then take two
// additions and one multiply-add. A third, ordinary step fills the other multiplier: three steps in the time of two.
// Every other run has a1 and b1 negated, so that the terms a0 a1 of positive inputs do not pile up.
//
//   pack the rows                                each scaled to a root mean square near 1
//   for each strip of two panels                 packed and scaled likewise, while the next is prefetched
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
  PackedPanel panels[kPanels];
  Lookahead ahead;
};

// Of the tile's first `count` rows, which are at most kHeight.
template <int kHeight, bool kPairs>
[[gnu::noinline]] void Tile(Strip& strip, RowTile& tile, int64_t count) {
  const GemmArgs& gemm = strip.gemm;
  const Epilogue& epilogue = gemm.epilogue;
  Vec sums[kHeight][kPanels];
  NNACL_UNROLL for (int r = 0; r < kHeight; ++r) {
    NNACL_UNROLL for (int v = 0; v < kPanels; ++v) sums[r][v] =
        kPairs ? -strip.panels[v].own_terms - tile.own_terms[r] : Vec{};
  }
  for (int r = 0; r < count; ++r) {
    NNACL_UNROLL for (const PackedPanel& panel : strip.panels) {
      __builtin_prefetch(gemm.c.data + tile.rows[r] * gemm.c.row_stride + panel.column, 0, 2);
      if (const Matrix& residual = epilogue.residual; residual.data && residual.data != gemm.c.data)
        __builtin_prefetch(residual.data + tile.rows[r] * residual.row_stride + panel.column, 0, 2);
    }
  }

  constexpr int kAStep = kRows * kLanes, kBStep = kPanels * kPanel;
  const float *a = tile.elements(0), *b = strip.weights;
  const auto add_products = [&](int r, float x, const Vec(&weights)[kPanels]) __attribute__((always_inline)) {
    NNACL_UNROLL for (int v = 0; v < kPanels; ++v) Accumulate(sums[r][v], Splat(x), weights[v]);
    FinishRow(sums[r]);
  };
  uintptr_t ahead = strip.ahead.at;
  const int64_t step = strip.ahead.step, runs = kPairs ? gemm.depth / kPairedRun : 0;
  for (int64_t run = 0; run < runs; ++run, a += 3 * kAStep - kLanes, b += 2 * kLanes * kBStep) {
    for (const float* const end = a + kLanes; a != end; ++a, b += kBStep, ahead += 3 * step) {
      __builtin_prefetch(reinterpret_cast<const float*>(ahead), 0, 2);
      Vec weights[3][kPanels];
      NNACL_UNROLL for (int i = 0; i < 3; ++i) {
        NNACL_UNROLL for (int v = 0; v < kPanels; ++v) weights[i][v] = Load(b + i * kLanes * kBStep + v * kPanel);
      }
      // A row's third step comes a little later, so that it does not wait for the sum of its pair.
      constexpr int kLag = 2;
      NNACL_UNROLL for (int r = 0; r < kHeight + kLag; ++r) {
        if (r < kHeight) {
          const Vec first = Splat(a[r * kLanes]), second = Splat(a[kAStep + r * kLanes]);
          NNACL_UNROLL for (int v = 0; v < kPanels; ++v)
              Accumulate(sums[r][v], first + weights[1][v], second + weights[0][v]);
          FinishRow(sums[r]);
        }
        if (r >= kLag) add_products(r - kLag, a[2 * kAStep + (r - kLag) * kLanes], weights[2]);
      }
    }
  }
  // An ordinary row may be so large that it would overflow with scaled weights.
  const float* panels[kPanels];
  NNACL_UNROLL for (int v = 0; v < kPanels; ++v) panels[v] =
      kPairs ? b + v * kPanel : ColumnOf(gemm.b, strip.panels[v].column);
  for (int64_t left = gemm.depth - runs * kPairedRun, at = 0; left > 0; left -= kLanes, a += kAStep - kLanes) {
    for (const float* const end = a + Min(left, kLanes); a != end; ++a, at += kPairs ? kBStep : kPanel, ahead += step) {
      __builtin_prefetch(reinterpret_cast<const float*>(ahead), 0, 2);
      Vec weights[kPanels];
      NNACL_UNROLL for (int v = 0; v < kPanels; ++v) weights[v] = Load(panels[v] + at);
      NNACL_UNROLL for (int r = 0; r < kHeight; ++r) add_products(r, a[r * kLanes], weights);
    }
  }
  strip.ahead.at = ahead;
  strip.ahead.Advance(1);

  const Bounds bounds(epilogue.activation);
  const bool gates = IsHardSwish(epilogue.activation);
  const Vec alpha = Splat(epilogue.activation.alpha), beta = Splat(epilogue.activation.beta);
  NNACL_UNROLL for (int v = 0; v < kPanels; ++v) {
    const auto [scales, own_terms, column, width] = strip.panels[v];
    if (width == 0) break;
    const Part part(width);
    const Vec bias = epilogue.bias ? Load(epilogue.bias + column, part) : Vec{};
    NNACL_UNROLL for (int r = 0; r < kHeight; ++r) {
      if (r == count) break;
      const int64_t row = tile.rows[r];
      Vec y = kPairs ? Fma(sums[r][v], scales * tile.scales[r], bias) : sums[r][v] + bias;
      if (epilogue.residual.data) y += Load(epilogue.residual.data + row * epilogue.residual.row_stride + column, part);
      Store(gemm.c.data + row * gemm.c.row_stride + column, gates ? HardSwish(y, alpha, beta) : bounds.Apply(y), part);
    }
  }
}

template <bool kPairs>
void MultiplyRows(Strip& strip, Packing& packing) {
  for (int64_t place = 0, count = packing.count(kPairs); place < count; place += kRows) {
    const int64_t rows = Min(count - place, kRows);
    (rows > 4 ? Tile<kRows, kPairs> : Tile<4, kPairs>)(strip, packing.TileOf(kPairs, place), rows);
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
  if (IsHardSwish(gemm.epilogue.activation)) return;
  const auto activate = [&](int64_t column, int64_t width) {
    if (width > 0)
      ActivateAfterwards(gemm.epilogue.activation, {gemm.c.data + column, gemm.c.row_stride, gemm.c.rows, width});
  };
  const auto& [first, second] = strip.panels;
  if (second.column == first.column + kPanel) return activate(first.column, kPanel + second.width);
  activate(first.column, first.width);
  activate(second.column, second.width);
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
  int held = 0;
  for (int64_t column = 0; column < gemm.c.columns; column += kPanel) {
    PackedPanel& panel = strip.panels[held];
    panel.column = column;
    panel.width = Min(kPanel, gemm.c.columns - column);
    if (!PackPanel(gemm, packing.weights() + held * kPanel, panel)) continue;
    MultiplyOrdinarily(gemm, ordinary, column);
    ordinary = column + panel.width;
    if (++held < kPanels) continue;
    MultiplyStrip(strip, packing, ordinary);
    held = 0;
  }
  if (held > 0) {
    for (; held < kPanels; ++held) strip.panels[held] = PackedPanel();
    MultiplyStrip(strip, packing, gemm.c.columns);
  }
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
