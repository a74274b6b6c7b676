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
// The rounding errors follow |a| |b|, the lengths of the row and the column, where those of an ordinary sum follow its
// own terms. The two are alike unless a row is large just where a column is small. So a row is paired only if more than
// an eighth of it is large, and a panel only if at most a sixteenth of each column is small. The others are multiplied
// in the ordinary way: sparse or structured weights, one-hot rows, outliers, infinities and NaN.
#ifdef __AVX512F__

#include "nnacl/kernels/float/gemm_strip.h"
#include "nnacl/kernels/ordering.h"
#include "nnacl/simd/int8.h"

namespace nnacl::NNACL_TIER {
namespace {

constexpr int kRows = kPairedTileRows, kPanels = kPairedTilePanels;
// As shares of the root mean square. Of normally distributed weights, 0.3% are small.
constexpr float kLarge = 0x1p-5F, kSmall = 0x1p-8F;

// For each lane, a power of two that brings the mean square to between 1/2 and 2.
struct Scaling {
  explicit Scaling(Vec mean_square)
      : inverse(FromBits(((BitsOf(mean_square) >> 24) + 64) << 23)),
        factor(FromBits((254U << 23) - BitsOf(inverse))),
        // Then no square has overflowed, nor will the product of two scales.
        is_valid((mean_square > 0x1p-100F) & (mean_square < 0x1p100F)) {}

  Vec inverse, factor;
  decltype(Vec{} > 0) is_valid;
};

// The elements follow, as [depth / 16][row][16].
struct alignas(Vec) RowTile {
  float* elements(int64_t row) { return reinterpret_cast<float*>(this + 1) + row * kLanes; }

  int32_t rows[kRows];
  float scales[kRows], own_terms[kRows];
};

// The paired rows fill tiles from the front, and the ordinary ones from the back.
class alignas(Vec) Packing {
 public:
  void Start(int64_t rows, int64_t depth) {
    padded_depth_ = (depth + kLanes - 1) & -kLanes;
    last_tile_ = PairedTiles(rows) - 1;
    counts_[0] = counts_[1] = 0;
  }
  int64_t& count(bool paired) { return counts_[paired]; }
  // As [depth][panel][16].
  float* weights() { return reinterpret_cast<float*>(this + 1); }
  RowTile& TileOf(bool paired, uint64_t place) {
    const uint64_t tile = paired ? place / kRows : last_tile_ - place / kRows;
    return *reinterpret_cast<RowTile*>(weights() + padded_depth_ * kPanel * kPanels +
                                       tile * (sizeof(RowTile) / sizeof(float) + padded_depth_ * kRows));
  }

 private:
  int64_t padded_depth_, last_tile_, counts_[2];
};

// `load(k, part)` gives a vector of the row.
template <typename Loader>
NNACL_INLINE Vec SumOfSquares(int64_t depth, const Loader& load) {
  Vec squares[3]{};
  const auto add_square = [&](int i, Vec x) { squares[i] = Fma(x, x, squares[i]); };
  int64_t k = 0;
  for (; k + kPairedRun <= depth; k += kPairedRun) {
    NNACL_UNROLL for (int i = 0; i < 3; ++i) add_square(i, load(k + i * kLanes, Whole{}));
  }
  for (; k < depth; k += kLanes) add_square(0, load(k, Part(depth - k)));
  return SumOfLanes(squares[0] + squares[1] + squares[2]);
}

// Returns whether the row was taken, which an ordinary one always is.
template <typename Loader>
NNACL_INLINE bool PackRow(Packing& packing, bool paired, int32_t row, float factor, float inverse, int64_t depth,
                          const Loader& load) {
  const uint64_t place = packing.count(paired);
  RowTile& tile = packing.TileOf(paired, place);
  float* to = tile.elements(place % kRows);
  SignedBits large[3]{};
  Vec own_terms{};
  const auto put = [&](int i, int64_t k, auto part, Vec by) {
    const Vec x = load(k, part) * by;
    Store(to + k * kRows, x);
    large[i] = Abs(x) >= kLarge ? large[i] + 1 : large[i];
    return x;
  };
  const Vec first = Splat(factor);
  int64_t k = 0;
  for (Vec second = first; k + kPairedRun <= depth; k += kPairedRun, second = paired ? -second : second) {
    own_terms = Fma(put(0, k, Whole{}, first), put(1, k + kLanes, Whole{}, second), own_terms);
    put(2, k + 2 * kLanes, Whole{}, first);
  }
  for (; k < depth; k += kLanes) put(0, k, Part(depth - k), first);
  if (paired &&
      8 * SumOfLanes(__builtin_convertvector(large[0] + large[1] + large[2], Vec))[0] <= static_cast<float>(depth))
    return false;
  tile.rows[place % kRows] = row;
  tile.scales[place % kRows] = inverse;
  tile.own_terms[place % kRows] = SumOfLanes(own_terms)[0];
  ++packing.count(paired);
  return true;
}

// `loader(row)` reads a row. Several are measured before any is packed, so that their latencies overlap.
template <typename Loaders>
NNACL_INLINE void PackRows(Packing& packing, int64_t rows, int64_t depth, const Loaders& loader) {
  for (int32_t top = 0; top < rows; top += kRows) {
    const int64_t count = Min(rows - top, kRows);
    float squares[kRows];
    for (int r = 0; r < count; ++r) squares[r] = SumOfSquares(depth, loader(top + r))[0];
    const Scaling scaling(Load(squares, Part(count)) / static_cast<float>(depth));
    for (int r = 0; r < count; ++r) {
      if (!scaling.is_valid[r] ||
          !PackRow(packing, true, top + r, scaling.factor[r], scaling.inverse[r], depth, loader(top + r)))
        PackRow(packing, false, top + r, 1, 1, depth, loader(top + r));
    }
  }
}

struct PackedPanel {
  Vec scales, own_terms;
  int64_t column, width;
};

// Returns whether it can be paired.
bool PackPanel(const GemmArgs& gemm, float* to, PackedPanel& panel) {
  const float* from = ColumnOf(gemm.b, panel.column);
  const int64_t depth = gemm.depth, whole = depth / kPairedRun * kPairedRun;
  constexpr int kSums = 8;
  Vec squares[kSums]{};
  const auto add_square = [](Vec& sum, Vec x) { sum = Fma(x, x, sum); };
  int64_t k = 0;
  for (; k + kSums <= depth; k += kSums) {
    NNACL_UNROLL for (int i = 0; i < kSums; ++i) add_square(squares[i], Load(from + (k + i) * kPanel));
  }
  for (; k < depth; ++k) add_square(squares[0], Load(from + k * kPanel));
  NNACL_UNROLL for (int i = 1; i < kSums; ++i) squares[0] += squares[i];
  const Scaling scaling(squares[0] * (1.0F / static_cast<float>(depth)));

  SignedBits small[3]{};
  Vec own_terms{};
  const auto put = [&](int i, int64_t at, Vec factor) {
    const Vec x = Load(from + at * kPanel) * factor;
    Store(to + at * kPanels * kPanel, x);
    small[i] = Abs(x) < kSmall ? small[i] + 1 : small[i];
    return x;
  };
  Vec second = scaling.factor;
  for (int64_t top = 0; top < whole; top += kPairedRun, second = -second) {
    Vec of_run{};
    for (k = top; k < top + kLanes; ++k) {
      of_run = Fma(put(0, k, scaling.factor), put(1, k + kLanes, second), of_run);
      put(2, k + 2 * kLanes, scaling.factor);
    }
    own_terms += of_run;
  }
  for (k = whole; k < depth; ++k) put(0, k, scaling.factor);
  panel.scales = scaling.inverse;
  panel.own_terms = own_terms;
  const auto fails = ~scaling.is_valid | (16 * (small[0] + small[1] + small[2]) > static_cast<int32_t>(depth));
  return (MaskOfLanes(fails, kEachLane) & ((1U << panel.width) - 1)) == 0;
}

struct PairedStrip {
  const GemmArgs& gemm;
  const float* weights;
  PackedPanel panels[kPanels];
  Lookahead ahead;
};

// Of the tile's first `count` rows, which are at most kHeight.
template <int kHeight, bool kPairs>
[[gnu::noinline]] void PairedTile(PairedStrip& strip, RowTile& tile, int64_t count) {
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
      Store(gemm.c.data + row * gemm.c.row_stride + column, bounds.Apply(y), part);
    }
  }
}

template <bool kPairs>
void MultiplyRows(PairedStrip& strip, Packing& packing) {
  for (int64_t place = 0, count = packing.count(kPairs); place < count; place += kRows) {
    const int64_t rows = Min(count - place, kRows);
    (rows > 4 ? PairedTile<kRows, kPairs> : PairedTile<4, kPairs>)(strip, packing.TileOf(kPairs, place), rows);
  }
}

void MultiplyStrip(PairedStrip& strip, Packing& packing, int64_t next_column) {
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
  for (const PackedPanel& panel : strip.panels) {
    if (panel.width > 0)
      ActivateAfterwards(gemm.epilogue.activation,
                         {gemm.c.data + panel.column, gemm.c.row_stride, gemm.c.rows, panel.width});
  }
}

void MultiplyOrdinarily(GemmArgs gemm, int64_t begin, int64_t end) {
  if (begin == end) return;
  gemm.c.data += begin;
  gemm.c.columns = end - begin;
  gemm.b.first_column += begin;
  gemm.epilogue = gemm.epilogue.From(0, begin);
  Gemm(gemm);
}

}  // namespace

void PackPairedRows(const GemmArgs& gemm, float* scratch) {
  Packing& packing = *reinterpret_cast<Packing*>(scratch);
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
  Packing& packing = *reinterpret_cast<Packing*>(scratch);
  PairedStrip strip{gemm, packing.weights()};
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

}  // namespace nnacl::NNACL_TIER

#endif  // __AVX512F__
