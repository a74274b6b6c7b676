// Scales and packs the operands of the paired GEMM, and tells which of them can be paired.
//
// Its rounding errors follow |a| |b|, the lengths of the row and the column, where those of an ordinary sum follow its
// own terms. The two are alike unless a row is large just where a column is small. So a row is paired only if more than
// an eighth of it is large, and a panel only if at most a twelfth of each column is small. That leaves out sparse or
// banded weights, one-hot rows, far outliers, infinities and NaN. Rows of integers are left out too.
#ifndef NNACL_KERNELS_PAIRED_OPERANDS_H_
#define NNACL_KERNELS_PAIRED_OPERANDS_H_

#include "nnacl/kernels/tier.h"
#include "nnacl/simd/int8.h"

namespace nnacl::NNACL_TIER::paired {

inline constexpr int kRows = kPairedTileRows, kPanels = kPairedTilePanels;
// As shares of the root mean square. Of normally distributed weights, 1.2% are small.
inline constexpr float kLarge = 0x1p-4F, kSmall = 0x1p-6F;

// For each lane, a power of two that brings the mean square to between 1/2 and 2.
struct Scaling {
  explicit Scaling(Vec mean_square)
      : inverse(FromBits(((BitsOf(mean_square) >> 24) + 64) << 23)),
        factor(FromBits((254U << 23) - BitsOf(inverse))),
        // Then no square has overflowed, nor will the product of two scales.
        is_valid((mean_square > 0x1p-100F) & (mean_square < 0x1p100F)) {}

  Vec inverse, factor;
  SignedBits is_valid;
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

// Whether a scaled row is made of integers, or of their multiples by one power of two. Ordinary sums of those may be
// exact, and counts and integer products rely on that. The first vector of most rows shows that it is not.
template <typename Loader>
NNACL_INLINE bool IsOfIntegers(int64_t depth, float factor, const Loader& load) {
  // With more steps than this in its root mean square, a row's sums outgrow float32 anyway.
  constexpr float kMaxSteps = 0x1p22F;
  for (int64_t k = 0; k < depth; k += kLanes) {
    const Vec steps = load(k, Part(depth - k)) * (factor * kMaxSteps);
    if (MaskOfLanes(Round(steps) != steps, kEachLane) != 0) return false;
  }
  return true;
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
      if (!scaling.is_valid[r] || IsOfIntegers(depth, scaling.factor[r], loader(top + r)) ||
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
inline bool PackPanel(const GemmArgs& gemm, float* to, PackedPanel& panel) {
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
  const auto fails = ~scaling.is_valid | (12 * (small[0] + small[1] + small[2]) > static_cast<int32_t>(depth));
  return (MaskOfLanes(fails, kEachLane) & ((1U << panel.width) - 1)) == 0;
}

}  // namespace nnacl::NNACL_TIER::paired

#endif  // NNACL_KERNELS_PAIRED_OPERANDS_H_
