// The int8 GEMM, for instruction sets that broadcast four inputs as they load them:
//
//   for each strip of columns               its weights stay in cache
//     for each batch of rows                its sums stay in L1, and are then requantised together
//       for each tile of rows             or in registers, if the strip is whole and its epilogue a common one
//         for each step of the depth
//
// Sums are exact in any order, so each strip sorts its depth into steps of 8, where those are faster, and of 4.
#include "nnacl/kernels/int8/gemm.h"

#include "nnacl/kernels/int8/rescale.h"
#include "nnacl/kernels/ordering.h"

#ifndef NNACL_SIMD_HAS_INT8_LANES

namespace nnacl::NNACL_TIER {
namespace {

// Of a part of the depth, within a row of `a` and within a panel.
struct Offsets {
  int32_t a, b;
};

constexpr int64_t kStripWidth = kTileVectors * kLanes, kRowsPerBatch = kLanes == kPanel ? 48 : 24;

// Without an instruction for them, products take registers of their own.
constexpr int RowsPerTile(int vectors) {
#ifdef NNACL_SIMD_HAS_INT8_DOT
  return TileRows(vectors);
#else
  return 2 * vectors > kTileVectors ? 4 : TileRows(vectors);
#endif
}

enum class Ending : uint8_t { kAfterwards, kBytes, kBytesWithResidual, kFloats };
// With fewer registers, the last two would spill.
constexpr bool kHasManyEndings = kLanes == kPanel;

// Some vectors of columns, which start a panel or lie within one.
struct Strip {
  const Int8GemmArgs& gemm;
  const int8_t* b;
  // What each sum starts from.
  const uint32_t* starts;
  // The steps of 8 come first.
  const Offsets *steps, *short_steps, *end;
  // The tiles share the work of fetching the next strip, by this much for each 4 of the depth.
  uintptr_t ahead, advance;
  // Where the tiles have the epilogue: its kind, the first column of the results, and its scales.
  Ending ending;
  int64_t column;
  ColumnScales<kTileVectors> scales;
};

NNACL_INLINE Bits WeightsAt(const int8_t* b, int64_t panel_stride, int v) {
  return LoadBits(b + v * kLanes / kPanel * panel_stride + v * kLanes % kPanel * 4);
}

template <int kRows, int kVectors>
using Tile = Bits[kRows][kVectors];
template <int kRows>
using Rows = const uint8_t* [kRows];

template <bool kNarrow, int kRows, int kVectors>
NNACL_INLINE void AddFour(Tile<kRows, kVectors>& sums, const Rows<kRows>& a, int64_t at, const int8_t* b,
                          int64_t panel_stride) {
  using Products = Int8Dot<kNarrow>;
  NNACL_UNROLL for (int pass = 0; pass < Products::kPasses; ++pass) {
    Bits weights[kVectors];
    NNACL_UNROLL for (int v = 0; v < kVectors; ++v) weights[v] = Products::Signed(WeightsAt(b, panel_stride, v), pass);
    NNACL_UNROLL for (int r = 0; r < kRows; ++r) {
      const Bits x = Products::Unsigned(SplatBits(LoadFour(a[r] + at)), pass);
      NNACL_UNROLL for (int v = 0; v < kVectors; ++v) Products::Add(sums[r][v], x, weights[v]);
      FinishRow(sums[r]);
    }
    // Loading the operands again is cheaper than the registers that would keep them.
    if (Products::kPasses > 1) asm("" : "+r"(b), "+r"(at));
  }
}

template <bool kNarrow>
constexpr bool kTakesEight = kNarrow;

// Light weights share the step from 16 bits to 32, which saves one instruction in six.
template <int kRows, int kVectors>
NNACL_INLINE void AddEight([[maybe_unused]] Tile<kRows, kVectors>& sums, [[maybe_unused]] const Rows<kRows>& a,
                           [[maybe_unused]] int64_t at, [[maybe_unused]] const int8_t* b,
                           [[maybe_unused]] int64_t panel_stride) {
#ifdef NNACL_SIMD_HAS_INT8_PAIRS
  Bits weights[2][kVectors];
  NNACL_UNROLL for (int i = 0; i < 2 * kVectors; ++i) weights[i % 2][i / 2] =
      WeightsAt(b + i % 2 * kPanelRowBytes, panel_stride, i / 2);
  NNACL_UNROLL for (int r = 0; r < kRows; ++r) {
    const Bits first = SplatBits(LoadFour(a[r] + at)), second = SplatBits(LoadFour(a[r] + at + 4));
    NNACL_UNROLL for (int v = 0; v < kVectors; ++v) {
      AddShortProducts(sums[r][v],
                       AddShorts(MultiplyInt8Pairs(first, weights[0][v]), MultiplyInt8Pairs(second, weights[1][v])),
                       SplatBits(0x0001'0001));
    }
  }
#endif
}

template <bool kAdds, int kRows>
NNACL_INLINE void RequantizeTile(const Strip& strip, const Tile<kRows, kTileVectors>& sums, int64_t row) {
  const Rescale& rescale = strip.gemm.rescale;
  const Bounds bounds(rescale.activation);
  const Residual residual(rescale, strip.column);
  const int32_t zero_point = rescale.zero_point;
  const int64_t stride = strip.gemm.y.row_stride;
  uint8_t* y = static_cast<uint8_t*>(strip.gemm.y.data) + strip.column;
  NNACL_UNROLL for (int r = 0; r < kRows; ++r) {
    const int64_t at = (row + r) * stride;
    Vec values[kTileVectors];
    NNACL_UNROLL for (int v = 0; v < kTileVectors; ++v) {
      const Vec value = strip.scales.Apply(sums[r][v], v);
      values[v] = bounds.Apply(kAdds ? residual.AddBytes(residual.Rounded(value), at + v * kLanes, Whole{}) : value);
    }
    StoreRounded(y + at, values, zero_point, kStripWidth);
  }
}

template <int kRows>
NNACL_INLINE void StoreFloats(const Strip& strip, const Tile<kRows, kTileVectors>& sums, int64_t row) {
  const int64_t stride = strip.gemm.y.row_stride;
  const float* residual = strip.gemm.rescale.residual;
  auto* y = static_cast<float*>(strip.gemm.y.data);
  NNACL_UNROLL for (int r = 0; r < kRows; ++r) {
    const int64_t at = (row + r) * stride + strip.column;
    NNACL_UNROLL for (int v = 0; v < kTileVectors; ++v) {
      const Vec value = strip.scales.Apply(sums[r][v], v);
      Store(y + at + v * kLanes, residual ? value + Load(residual + at + v * kLanes) : value);
    }
  }
}

// Does as many whole tiles as there are from `row` up to `end`, and returns the next row.
template <bool kNarrow, int kVectors, int kRows>
[[gnu::noinline]] int64_t Tiles(Strip& strip, int64_t row, int64_t end, uint32_t*& results) {
  const Int8GemmArgs& gemm = strip.gemm;
  const int64_t panel_stride = gemm.b.panel_stride;
  uintptr_t ahead = strip.ahead;
  const auto fetch_ahead = [&] {
    __builtin_prefetch(reinterpret_cast<const void*>(ahead), 0, 2);
    ahead += strip.advance;
  };
  for (; row + kRows <= end; row += kRows) {
    Tile<kRows, kVectors> sums;
    Rows<kRows> a;
    NNACL_UNROLL for (int r = 0; r < kRows; ++r) {
      NNACL_UNROLL for (int v = 0; v < kVectors; ++v) sums[r][v] = LoadBits(strip.starts + v * kLanes);
      a[r] = gemm.a + (gemm.row_offsets ? gemm.row_offsets[row + r] : (row + r) * gemm.a_stride);
      asm("" : "+r"(a[r]));
    }
    const Offsets* step = strip.steps;
    if constexpr (kTakesEight<kNarrow>) {
      for (; step != strip.short_steps; ++step) {
        fetch_ahead();
        fetch_ahead();
        AddEight(sums, a, step->a, strip.b + step->b, panel_stride);
      }
    }
    for (; step != strip.end; ++step) {
      fetch_ahead();
      AddFour<kNarrow>(sums, a, step->a, strip.b + step->b, panel_stride);
    }
    if constexpr (kVectors == kTileVectors) {
      if (strip.ending == Ending::kBytes) {
        RequantizeTile<false, kRows>(strip, sums, row);
      } else if (kHasManyEndings && strip.ending == Ending::kBytesWithResidual) {
        RequantizeTile<true, kRows>(strip, sums, row);
      } else if (kHasManyEndings && strip.ending == Ending::kFloats) {
        StoreFloats<kRows>(strip, sums, row);
      }
      if (strip.ending != Ending::kAfterwards) continue;
    }
    uint32_t* to = results;
    results += kRows * kSumsPitch;
    NNACL_UNROLL for (int i = 0; i < kRows * kVectors; ++i)
        StoreBits(to + i / kVectors * kSumsPitch + i % kVectors * kLanes, sums[i / kVectors][i % kVectors]);
  }
  strip.ahead = ahead;
  return row;
}

// One vector of columns has a load for each product. But where the rows are neighbouring windows of three taps, each
// input serves three of them. This does as many such tiles as come next, and returns the next row.
template <int kRows>
[[gnu::noinline]] int64_t SlidingTiles(const Strip& strip, int64_t row, int64_t end, uint32_t*& results) {
  constexpr int kTaps = 3;
  const Int8GemmArgs& gemm = strip.gemm;
  const int64_t pixel = gemm.run_length / kTaps, tap_bytes = pixel / 4 * kPanelRowBytes;
  const auto slides = [&](const int32_t* offsets) {
    bool is_even = true;
    NNACL_UNROLL for (int r = 1; r < kRows; ++r) is_even &= offsets[r] - offsets[r - 1] == pixel;
    return is_even;
  };
  for (; row + kRows <= end && slides(gemm.row_offsets + row); row += kRows) {
    Bits sums[kRows];
    NNACL_UNROLL for (Bits& sum : sums) sum = LoadBits(strip.starts);
    const int8_t* b = strip.b;
    for (int64_t run = 0; run < gemm.runs; ++run, b += (kTaps - 1) * tap_bytes) {
      const uint8_t* first = gemm.a + gemm.row_offsets[row] + gemm.run_offsets[run];
      for (const uint8_t* a = first; a != first + pixel; a += 4, b += kPanelRowBytes) {
        const Bits weights[kTaps]{LoadBits(b), LoadBits(b + tap_bytes), LoadBits(b + 2 * tap_bytes)};
        NNACL_UNROLL for (int i = 0; i < kRows + kTaps - 1; ++i) {
          const Bits x = SplatBits(LoadFour(a + i * pixel));
          NNACL_UNROLL for (int tap = 0; tap < kTaps; ++tap) {
            if (i >= tap && i - tap < kRows) Int8Dot<false>::Add(sums[i - tap], x, weights[tap]);
          }
        }
      }
    }
    uint32_t* to = results;
    results += kRows * kSumsPitch;
    NNACL_UNROLL for (int r = 0; r < kRows; ++r) StoreBits(to + r * kSumsPitch, sums[r]);
  }
  return row;
}

template <bool kNarrow, int kVectors, int kRows = RowsPerTile(kVectors)>
NNACL_INLINE void AllTiles(Strip& strip, int64_t row, int64_t end, uint32_t* results) {
  if constexpr (kVectors == 1 && kRows == RowsPerTile(1) && Int8Dot<false>::kPasses == 1 &&
                Int8Dot<false>::kOrigin == 0) {
    if (strip.gemm.row_offsets && strip.gemm.run_length % (3 * 4) == 0)
      row = SlidingTiles<kRows>(strip, row, end, results);
  }
  // A last row by itself would wait for its own sums, so a whole tile is left to share with it.
  const int64_t stop = kRows > 4 && (end - row) % kRows == 1 ? end - 2 : end;
  if (row + kRows <= stop) row = Tiles<kNarrow, kVectors, kRows>(strip, row, stop, results);
  if constexpr (kRows > 1) AllTiles<kNarrow, kVectors, (kRows > 4 ? 4 : kRows - 1)>(strip, row, end, results);
}

template <bool kNarrow, int kVectors = kTileVectors>
NNACL_INLINE void Sum(Strip& strip, int64_t columns, int64_t row, int64_t end, uint32_t* results) {
  if (columns > (kVectors - 1) * kLanes) return AllTiles<kNarrow, kVectors>(strip, row, end, results);
  if constexpr (kVectors > 1) Sum<kNarrow, kVectors - 1>(strip, columns, row, end, results);
}

// Lists the steps for the columns from `left` up to `right`.
void ListSteps(Strip& strip, int64_t left, int64_t right, bool takes_eight) {
  const Int8GemmArgs& gemm = strip.gemm;
  const int64_t groups = gemm.b.panel_stride / kPanelRowBytes, flags_per_panel = (groups + 1) / 2;
  const uint8_t* flags = gemm.heavy_flags + left / kPanel * flags_per_panel;
  const int64_t panels = (right - 1) / kPanel - left / kPanel + 1;
  // The steps of 4 are listed from the end of the room, and then moved up.
  Offsets *eights = static_cast<Offsets*>(gemm.scratch), *const room = eights + groups, *fours = room;
  for (int64_t run = 0, group = 0; run < gemm.runs; ++run) {
    for (int64_t at = gemm.run_offsets[run], end = at + gemm.run_length; at < end;) {
      bool is_eight = takes_eight && group % 2 == 0 && at + 8 <= end;
      for (int64_t panel = 0; panel < panels && takes_eight; ++panel)
        is_eight &= flags[panel * flags_per_panel + group / 2] == 0;
      *(is_eight ? eights++ : --fours) = {static_cast<int32_t>(at), static_cast<int32_t>(group * kPanelRowBytes)};
      at += is_eight ? 8 : 4;
      group += is_eight ? 2 : 1;
    }
  }
  for (Offsets *low = fours, *high = room - 1; low < high; ++low, --high) {
    const Offsets lower = *low;
    *low = *high;
    *high = lower;
  }
  __builtin_memmove(eights, fours, (room - fours) * sizeof(Offsets));
  strip.steps = static_cast<Offsets*>(gemm.scratch);
  strip.short_steps = eights;
  strip.end = eights + (room - fours);
}

// Of a whole strip.
Ending EndingOf(const Int8GemmArgs& gemm) {
  const Rescale& rescale = gemm.rescale;
  if (rescale.weight_zero_points) return Ending::kAfterwards;
  if (gemm.y.type != Results::Type::kInt8)
    return kHasManyEndings && GivesPlainFloats(gemm) ? Ending::kFloats : Ending::kAfterwards;
  if (Residual::IsAbsent(rescale)) return Ending::kBytes;
  return kHasManyEndings && rescale.byte_residual && rescale.step != 0 ? Ending::kBytesWithResidual
                                                                       : Ending::kAfterwards;
}

template <bool kNarrow>
void MultiplyStrips(const Int8GemmArgs& gemm) {
  const int64_t rows = gemm.y.rows, first = gemm.b.first_column, last = first + gemm.y.columns;
  const int64_t tiles = (rows + RowsPerTile(kTileVectors) - 1) / RowsPerTile(kTileVectors);
  constexpr int64_t kPanelsPerStrip = (kStripWidth + kPanel - 1) / kPanel;
  const Bits shift = SplatBits(Int8Dot<kNarrow>::kOrigin - gemm.rescale.input_zero_point);
  alignas(64) uint32_t starts[kStripWidth], sums[(kRowsPerBatch + 1) * kSumsPitch];
  Strip strip{
      .gemm = gemm,
      .starts = starts,
      .advance = static_cast<uintptr_t>(Min((kPanelsPerStrip * kPanelRowBytes - 1) / tiles + 1, kPanelRowBytes))};
  const Ending ending = EndingOf(gemm);
  // Listing steps costs about as much as a row.
  const bool takes_eight = kTakesEight<kNarrow> && rows > 2;
  // The first strip may compute some columns that are not wanted.
  constexpr int64_t kGrain = kStripWidth < kPanel ? kStripWidth : kPanel;
  for (int64_t left = first / kGrain * kGrain; left < last; left += kStripWidth) {
    const int64_t right = Min(left + kStripWidth, last), begin = Max(left, first);
    if (!strip.steps || takes_eight) ListSteps(strip, left, right, takes_eight);
    for (int64_t n = left; n < right; n += kLanes)
      StoreBits(starts + (n - left), LoadBits(gemm.column_sums + n) * shift);
    strip.b = gemm.b.data + left / kPanel * gemm.b.panel_stride + left % kPanel * 4;
    strip.ahead = reinterpret_cast<uintptr_t>(strip.b) + kPanelsPerStrip * gemm.b.panel_stride;
    strip.ending = right - begin == kStripWidth ? ending : Ending::kAfterwards;
    strip.column = begin - first;
    if (strip.ending != Ending::kAfterwards) strip.scales = ColumnScales<kTileVectors>(gemm.rescale, strip.column);
    for (int64_t row = 0, count = 0; row < rows; row += count) {
      count = rows - row <= kRowsPerBatch + 1 ? rows - row : kRowsPerBatch;
      const NNACL_BASE_TIER::Sums batch{sums + (begin - left), row, count, begin - first, right - begin};
      FetchResults(gemm, batch);
      Sum<kNarrow>(strip, right - left, row, row + count, sums);
      if (strip.ending == Ending::kAfterwards) Requantize(gemm, batch);
      if (strip.ending == Ending::kFloats) ActivateBatch(gemm, batch);
    }
  }
}

// One row by whole strips of weights that are likely in cache, for which listing steps and fetching ahead cost more
// than the products do.
bool IsSmallGemv(const Int8GemmArgs& gemm) {
  constexpr int64_t kMaxWeights = 128 << 10;
  return Int8Dot<false>::kPasses == 1 && gemm.y.rows == 1 && EndingOf(gemm) == Ending::kBytes && gemm.runs == 1 &&
         gemm.b.first_column % kStripWidth == 0 && gemm.y.columns % kStripWidth == 0 &&
         gemm.y.columns * gemm.run_length <= kMaxWeights;
}

void MultiplyOneRow(const Int8GemmArgs& gemm) {
  const Rows<1> a{gemm.a + (gemm.row_offsets ? gemm.row_offsets[0] : 0) + gemm.run_offsets[0]};
  const Bits shift = SplatBits(Int8Dot<false>::kOrigin - gemm.rescale.input_zero_point);
  const int64_t depth = gemm.run_length, panel_stride = gemm.b.panel_stride;
  const Rescale& rescale = gemm.rescale;
  const Bounds bounds(rescale.activation);
  auto* y = static_cast<uint8_t*>(gemm.y.data);
  for (int64_t left = 0; left < gemm.y.columns; left += kStripWidth) {
    const int64_t column = gemm.b.first_column + left;
    const int8_t* b = gemm.b.data + column / kPanel * panel_stride + column % kPanel * 4;
    // Two sets of sums hide the latency of a dot product.
    Tile<1, kTileVectors> even{}, odd{};
    for (int64_t k = 0; k + 8 <= depth; k += 8, b += 2 * kPanelRowBytes) {
      AddFour<false>(even, a, k, b, panel_stride);
      AddFour<false>(odd, a, k + 4, b + kPanelRowBytes, panel_stride);
    }
    if (depth % 8 != 0) AddFour<false>(even, a, depth - 4, b, panel_stride);
    const ColumnScales<kTileVectors> scales(rescale, left);
    Vec values[kTileVectors];
    NNACL_UNROLL for (int v = 0; v < kTileVectors; ++v) {
      const Bits sum = even[0][v] + odd[0][v] + LoadBits(gemm.column_sums + column + v * kLanes) * shift;
      values[v] = bounds.Apply(scales.Apply(sum, v));
    }
    StoreRounded(y + left, values, rescale.zero_point, kStripWidth);
  }
}

}  // namespace

void Int8Gemm(const Int8GemmArgs& gemm) {
  if (gemm.rescale.weight_zero_points) SumRows(gemm);
  if (IsSmallGemv(gemm)) return MultiplyOneRow(gemm);
  if (gemm.narrow_weights) return MultiplyStrips<kGainsFromNarrow>(gemm);
  MultiplyStrips<false>(gemm);
}

}  // namespace nnacl::NNACL_TIER

#endif  // NNACL_SIMD_HAS_INT8_LANES
