// The int8 GEMM on Arm's dot products and matrix instructions:
//
//   for each strip of 16 columns            its weights stay in L1; for the matrix instruction they are first
//   interleaved
//     for each tile of rows                 16 inputs of each row are loaded at once, and multiplied by lane
//       requantise in registers, or for any other epilogue leave the sums in L1
#include <cstddef>

#include "nnacl/kernels/int8/gemm.h"

#ifdef NNACL_SIMD_HAS_INT8_LANES

namespace nnacl::NNACL_TIER {
namespace {

using Dot = Int8Dot<false>;

// A multiple of every tile's rows.
constexpr int64_t kRowsPerBatch = 40;

struct Columns {
  Vec scales[kTileVectors], biases[kTileVectors];
};

struct LaneStrip {
  const Int8GemmArgs& gemm;
  const int8_t* b;
  // The tiles share the work of fetching the next strip.
  const int8_t* ahead;
  int64_t advance;
  // Where row 0 of the results goes, if tiles requantise; otherwise where the sums of the row `top` go.
  uint8_t* y;
  uint32_t* sums;
  int64_t top;
  // For each column. The matrix instruction has the starts of two columns twice in a vector.
  Bits starts[kTileVectors], paired_starts[2 * kTileVectors];
  Columns columns;
  Vec low, high;
  // Then they start from kSumOrigin.
  bool has_small_sums;
};

// It moves down a strip, with all that it needs between two tiles in registers.
template <int kRows, int kVectors>
class Tile {
 public:
  NNACL_INLINE Tile(const LaneStrip& strip, int64_t row)
      : strip_(strip),
        a_start_(strip.gemm.a),
        row_offsets_(strip.gemm.row_offsets ? strip.gemm.row_offsets + row : nullptr),
        a_stride_(strip.gemm.a_stride),
        next_a_(a_start_ + row * a_stride_),
        runs_(strip.gemm.run_offsets),
        runs_end_(runs_ + strip.gemm.runs),
        run_length_(strip.gemm.run_length),
        y_stride_(strip.y ? strip.gemm.y.row_stride : kSumsPitch * int64_t{sizeof(uint32_t)}),
        y_(strip.y ? strip.y + row * y_stride_
                   : reinterpret_cast<uint8_t*>(strip.sums) + (row - strip.top) * y_stride_) {}

  NNACL_INLINE void Begin() {
    if (row_offsets_) {
      NNACL_UNROLL for (const uint8_t*& a : a_) a = a_start_ + *row_offsets_++;
    } else {
      NNACL_UNROLL for (const uint8_t*& a : a_) a = next_a_, next_a_ += a_stride_;
    }
  }

  const int8_t* ahead() const { return ahead_; }

  NNACL_INLINE void AddDots() {
    b_ = strip_.b;
    NNACL_UNROLL for (auto& sums : sums_) LoadRow(sums, strip_.starts);
    ForEachRun([&](int64_t at) __attribute__((always_inline)) {
      for (const int64_t end = at + (run_length_ & -16); at != end; at += 16) {
        AddGroups<4>(at);
        // Otherwise the compiler works out afterwards how far the pointers have moved.
        asm("" : "+r"(at), "+r"(b_), "+r"(ahead_));
      }
      if ((run_length_ & 8) != 0) AddGroups<2>(at);
      if ((run_length_ & 4) != 0) AddGroups<1>(at + (run_length_ & 8));
    });
  }

#ifdef NNACL_SIMD_HAS_INT8_MATRICES
  // A sum holds two rows by two columns. The runs are multiples of 8.
  NNACL_INLINE void AddMatrices() {
    Unrolled<2 * kVectors>(NNACL_WITH_INDEX(kPair) {
      NNACL_UNROLL for (int r = 0; r < kRows; r += 2) sums_[r + kPair % 2][kPair / 2] =
          BitsOf(LoadAgain<kPair * sizeof(Vec)>(strip_.paired_starts));
    });
    b_ = static_cast<const int8_t*>(strip_.gemm.scratch);
    ForEachRun([&](int64_t at) __attribute__((always_inline)) {
      for (const int64_t end = at + run_length_; at != end; at += 8, b_ += 2 * kPanelRowBytes) {
        FetchAhead(2);
        Bits rows[kRows / 2];
        NNACL_UNROLL for (int r = 0; r < kRows; r += 2) rows[r / 2] =
            Bits(vzip1q_u64(uint64x2_t(LoadLanes<2>(a_[r], at)), uint64x2_t(LoadLanes<2>(a_[r + 1], at))));
        NNACL_UNROLL for (int pair = 0; pair < 2 * kVectors; ++pair) {
          const Bits columns = LoadBits(b_ + pair * sizeof(Bits));
          NNACL_UNROLL for (int r = 0; r < kRows; r += 2)
              AddInt8Matrices(sums_[r + pair % 2][pair / 2], rows[r / 2], columns);
        }
      }
    });
    NNACL_UNROLL for (int i = 0; i < kRows / 2 * kVectors; ++i) {
      Bits &upper = sums_[i / kVectors * 2][i % kVectors], &lower = sums_[i / kVectors * 2 + 1][i % kVectors];
      const Bits first_row = __builtin_shufflevector(upper, lower, 0, 1, 4, 5);
      lower = __builtin_shufflevector(upper, lower, 2, 3, 6, 7);
      upper = first_row;
    }
  }
#endif

  NNACL_INLINE void ApplyEpilogue() {
    if (!strip_.y) {
      NNACL_UNROLL for (int r = 0; r < kRows; ++r, y_ += y_stride_) StoreRow(y_, sums_[r]);
      return;
    }
    if (strip_.has_small_sums) {
      const Vec origin = Splat(kSumOrigin);
      NNACL_UNROLL for (int i = 0; i < kRows * kVectors; ++i) {
        Bits& sum = sums_[i / kVectors][i % kVectors];
        sum = BitsOf(FromBits(sum) - origin);
      }
    } else {
      NNACL_UNROLL for (int i = 0; i < kRows * kVectors; ++i) {
        Bits& sum = sums_[i / kVectors][i % kVectors];
        sum = BitsOf(ToFloats(sum));
      }
    }
    const int32_t zero_point = strip_.gemm.rescale.zero_point;
    const Vec low = LoadAgain<0>(&strip_.low), high = LoadAgain<0>(&strip_.high);
    NNACL_UNROLL for (int r = 0; r < kRows; ++r, y_ += y_stride_) {
      Vec values[kTileVectors]{};
      Unrolled<kVectors>(NNACL_WITH_INDEX(kV) {
        const Vec scaled =
            FromBits(sums_[r][kV]) * LoadAgain<offsetof(Columns, scales) + kV * sizeof(Vec)>(&strip_.columns);
        values[kV] =
            Clamp(scaled + LoadAgain<offsetof(Columns, biases) + kV * sizeof(Vec)>(&strip_.columns), low, high);
      });
      StoreRounded(y_, values, zero_point, kVectors * kLanes);
    }
  }

 private:
  template <typename Visit>
  NNACL_INLINE void ForEachRun(const Visit& visit) {
    const int32_t* run = runs_;
    do {
      visit(*run);
    } while (++run != runs_end_);
  }

  NNACL_INLINE void FetchAhead(int groups) {
    __builtin_prefetch(ahead_, 0, 2);
    ahead_ = reinterpret_cast<const int8_t*>(reinterpret_cast<uintptr_t>(ahead_) + groups * advance_);
  }

  // A group is four steps of the depth.
  template <int kGroups>
  NNACL_INLINE void AddGroups(int64_t at) {
    FetchAhead(kGroups);
    Bits x[kRows];
    NNACL_UNROLL for (int r = 0; r < kRows; ++r) x[r] = Dot::Unsigned(BitsOf(LoadLanes<kGroups>(a_[r], at)), 0);
    Unrolled<kGroups>(NNACL_WITH_INDEX(kGroup) {
      NNACL_UNROLL for (int v = 0; v < kVectors; ++v) {
        const Bits weights = LoadBits(b_ + kGroup * kPanelRowBytes + v * sizeof(Bits));
        NNACL_UNROLL for (int r = 0; r < kRows; ++r) AddDotByUnsignedLane<kGroup>(sums_[r][v], weights, x[r]);
      }
    });
    b_ += kGroups * kPanelRowBytes;
  }

  const LaneStrip& strip_;
  Bits sums_[kRows][kVectors];
  const uint8_t* const a_start_;
  const int32_t* row_offsets_;
  const int64_t a_stride_;
  const uint8_t *next_a_, *a_[kRows];
  const int32_t *const runs_, *const runs_end_;
  const int64_t run_length_, y_stride_;
  uint8_t* y_;
  const int8_t *b_, *ahead_ = strip_.ahead;
  const int64_t advance_ = strip_.advance;
};

// Does as many whole tiles as there are from `row` up to `end`, and returns the next row.
template <int kRows, int kVectors, bool kMatrices = false>
[[gnu::noinline]] int64_t Tiles(LaneStrip& strip, int64_t row, int64_t end) {
  Tile<kRows, kVectors> tile(strip, row);
  ReadsMemory();
  for (; row + kRows <= end; row += kRows) {
    tile.Begin();
    if constexpr (kMatrices) {
      tile.AddMatrices();
    } else {
      tile.AddDots();
    }
    tile.ApplyEpilogue();
  }
  ReadsMemory();
  strip.ahead = tile.ahead();
  return row;
}

template <int kVectors>
void AllTiles(LaneStrip& strip, int64_t row, int64_t end, [[maybe_unused]] bool uses_matrices) {
#ifdef NNACL_SIMD_HAS_INT8_MATRICES
  if (uses_matrices) row = Tiles<4, kVectors, true>(strip, row, end);
#endif
  if (end - row >= 5) row = Tiles<5, kVectors>(strip, row, end);
  if (end - row >= 2) row = Tiles<2, kVectors>(strip, row, end);
  if (end - row >= 1) Tiles<1, kVectors>(strip, row, end);
}

// Whether the matrix instruction takes this strip. Then its weights are in the scratch memory, 8 steps of a column
// together.
bool Interleave([[maybe_unused]] LaneStrip& strip) {
#ifdef NNACL_SIMD_HAS_INT8_MATRICES
  // Interleaving costs as much as two rows, and each row then saves nearly half.
  constexpr int64_t kMinRows = 8;
  const Int8GemmArgs& gemm = strip.gemm;
  if (gemm.y.rows < kMinRows || gemm.run_length % 8 != 0) return false;
  auto* to = static_cast<Bits*>(gemm.scratch);
  for (const int8_t *from = strip.b, *end = from + gemm.runs * gemm.run_length * kPanel; from != end;
       from += 2 * kPanelRowBytes) {
    NNACL_UNROLL for (int v = 0; v < kTileVectors; ++v) {
      const Bits first = LoadBits(from + v * sizeof(Bits)), second = LoadBits(from + kPanelRowBytes + v * sizeof(Bits));
      StoreBits(to++, vzip1q_u32(first, second));
      StoreBits(to++, vzip2q_u32(first, second));
    }
  }
  NNACL_UNROLL for (int v = 0; v < kTileVectors; ++v) {
    strip.paired_starts[2 * v] = __builtin_shufflevector(strip.starts[v], strip.starts[v], 0, 1, 0, 1);
    strip.paired_starts[2 * v + 1] = __builtin_shufflevector(strip.starts[v], strip.starts[v], 2, 3, 2, 3);
  }
  return true;
#else
  return false;
#endif
}

// Lets the tiles requantise these columns, if they fill their vectors and the epilogue is the usual one.
void PrepareRequantization(LaneStrip& strip, int64_t column, int64_t count, bool starts_panel) {
  const Rescale& rescale = strip.gemm.rescale;
  const bool is_usual = strip.gemm.y.type == Results::Type::kInt8 && !rescale.weight_zero_points && rescale.step == 0 &&
                        !rescale.byte_residual && !rescale.residual;
  strip.y = is_usual && starts_panel && count % (2 * kLanes) == 0 ? static_cast<uint8_t*>(strip.gemm.y.data) + column
                                                                  : nullptr;
  for (int v = 0; strip.y && v < count / kLanes; ++v) {
    strip.columns.scales[v] = Load(rescale.scales + column + v * kLanes) * rescale.input_scale;
    strip.columns.biases[v] = rescale.bias ? Load(rescale.bias + column + v * kLanes) : Vec{};
  }
}

}  // namespace

void Int8Gemm(const Int8GemmArgs& gemm) {
  if (gemm.rescale.weight_zero_points) SumRows(gemm);
  const int64_t rows = gemm.y.rows, first = gemm.b.first_column, last = first + gemm.y.columns;
  const Bits shift = SplatBits(Dot::kOrigin - gemm.rescale.input_zero_point);
  const Bounds bounds(gemm.rescale.activation);
  alignas(64) uint32_t sums[kRowsPerBatch * kSumsPitch];
  LaneStrip strip{.gemm = gemm,
                  .advance = (kPanelRowBytes - 1) / ((rows + 4) / 5) + 1,
                  .sums = sums,
                  .low = bounds.low,
                  .high = bounds.high,
                  .has_small_sums = gemm.runs * gemm.run_length * 255 * 128 < 1 << 22};
  // The first strip may compute some columns that are not wanted.
  for (int64_t left = first / kPanel * kPanel; left < last; left += kPanel) {
    const int64_t right = Min(left + kPanel, last), begin = Max(left, first);
    NNACL_UNROLL for (int v = 0; v < kTileVectors; ++v) strip.starts[v] =
        LoadBits(gemm.column_sums + left + v * kLanes) * shift;
    strip.b = gemm.b.data + left / kPanel * gemm.b.panel_stride;
    strip.ahead = strip.b + gemm.b.panel_stride;
    PrepareRequantization(strip, begin - first, right - begin, begin == left);
    NNACL_UNROLL for (Bits& start : strip.starts) start +=
        strip.y && strip.has_small_sums ? BitsOf(Splat(kSumOrigin)) : Bits{};
    const bool uses_matrices = Interleave(strip);
    const auto multiply = right - left > 2 * kLanes ? AllTiles<4> : AllTiles<2>;
    if (strip.y) multiply(strip, 0, rows, uses_matrices);
    for (strip.top = 0; !strip.y && strip.top < rows; strip.top += kRowsPerBatch) {
      const NNACL_BASE_TIER::Sums batch{sums + (begin - left), strip.top, Min(kRowsPerBatch, rows - strip.top),
                                        begin - first, right - begin};
      FetchResults(gemm, batch);
      multiply(strip, batch.row, batch.row + batch.rows, uses_matrices);
      Requantize(gemm, batch);
    }
  }
}

}  // namespace nnacl::NNACL_TIER

#endif  // NNACL_SIMD_HAS_INT8_LANES
