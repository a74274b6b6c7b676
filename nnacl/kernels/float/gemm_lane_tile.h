// The GEMM tiles of AArch64. They load a run of steps of each row at once, and multiply by lane. All of them add the
// same products in the same order.
#ifndef NNACL_KERNELS_FLOAT_GEMM_LANE_TILE_H_
#define NNACL_KERNELS_FLOAT_GEMM_LANE_TILE_H_

#include "nnacl/kernels/float/gemm_strip.h"

namespace nnacl::NNACL_TIER {

inline constexpr int kMaxTileWidth = kTileVectors * kLanes;

// An in-order core needs its next inputs loaded while it multiplies, and so two registers for each row.
constexpr int InOrderTileRows(int vectors) { return vectors == 4 ? 4 : vectors == 3 ? 5 : vectors == 2 ? 6 : 8; }

// The epilogue of a tile whose last vector is partial.
[[gnu::noinline]] inline void FinishEdge(const Strip& strip, int64_t row, int64_t rows, int64_t columns,
                                         const Element* sums) {
  const Bounds bounds(strip.epilogue.activation);
  const Matrix residual = strip.epilogue.residual;
  for (const int64_t end = row + rows; row < end; ++row, sums += kMaxTileWidth) {
    ForEachVector(columns, [&](int64_t i, auto part) {
      Vec sum = Load(sums + i);
      if (residual.data) sum += Load(residual.data + row * residual.row_stride + i, part);
      Store(strip.c + row * strip.c_stride + i, bounds.Apply(sum), part);
    });
  }
}

template <int kRows, int kVectors>
class LaneTile {
 public:
  // `bias` has whole vectors.
  template <bool kInOrder>
  NNACL_INLINE static void Compute(Strip& strip, int64_t row, const Element* bias, const Bounds& bounds) {
    LaneTile tile(strip, row);
    ReadsMemory();
    Unrolled<kVectors>(NNACL_WITH_INDEX(kV) {
      NNACL_UNROLL for (int r = 0; r < kRows; ++r) tile.sums_[r][kV] =
          kInOrder && r > 0 ? tile.sums_[0][kV] : LoadAgain<kV * sizeof(Vec)>(bias);
    });
    const int32_t* offset = strip.depth_offsets;
    const int32_t *const end = offset + strip.depth, *const stop =
                                                         strip.unrolling == Unrolling::kRuns
                                                             ? end - static_cast<uint64_t>(strip.depth) % kDepthRun
                                                             : offset;
    if (offset != stop) {
      if constexpr (kInOrder) {
        tile.AddRunsInOrder(offset, stop);
      } else {
        tile.AddRuns(offset, stop);
      }
    }
    for (offset = stop; offset != end; ++offset) tile.template AddSteps<1>(*offset);
    strip.ahead.at = tile.ahead_;
    strip.ahead.NextTile();
    tile.Finish(strip, row, bounds);
  }

 private:
  NNACL_INLINE LaneTile(const Strip& strip, int64_t row)
      : b_(strip.b),
        b_stride_(strip.b_stride),
        panel_stride_(strip.panel_stride),
        ahead_(strip.ahead.at),
        ahead_step_(strip.ahead.step) {
    if (strip.row_offsets) {
      NNACL_UNROLL for (int r = 0; r < kRows; ++r) a_[r] = strip.a + strip.row_offsets[row + r];
    } else {
      a_[0] = strip.a + row * strip.a_stride;
      NNACL_UNROLL for (int r = 1; r < kRows; ++r) a_[r] = a_[r - 1] + strip.a_stride;
    }
  }

  NNACL_INLINE void FetchAhead(int steps) {
    __builtin_prefetch(reinterpret_cast<const void*>(ahead_), 0, 2);
    ahead_ += steps * ahead_step_;
  }

  template <int kSteps>
  NNACL_INLINE void AddSteps(int64_t at) {
    Vec x[kRows];
    NNACL_UNROLL for (int r = 0; r < kRows; ++r) x[r] = LoadLanes<kSteps>(a_[r], at * sizeof(Element));
    // So few rows are the only tile of their strip, and wait on memory alone.
    if (kRows > 2) FetchAhead(kSteps);
    Unrolled<kSteps>(NNACL_WITH_INDEX(kStep) {
      if (kRows <= 2) FetchAhead(1);
      Vec weights[kVectors];
      NNACL_UNROLL for (int v = 0; v < kVectors; ++v) weights[v] = Load(WeightVector(b_, panel_stride_, v));
      b_ += b_stride_;
      // Otherwise the compiler keeps a pointer for each step.
      asm("" : "+r"(b_));
      NNACL_UNROLL for (int v = 0; v < kVectors; ++v) {
        NNACL_UNROLL for (int r = 0; r < kRows; ++r) AccumulateLane<kStep>(sums_[r][v], weights[v], x[r]);
      }
    });
  }

  NNACL_INLINE void AddRuns(const int32_t* offset, const int32_t* stop) {
    do {
      AddSteps<kDepthRun>(*offset);
    } while ((offset += kDepthRun) != stop);
  }

  // Each multiply-add has at most one load or insert beside it. While a vector of weights is used, the next is
  // completed and the one after it begun. Inputs come in pairs of steps, each loaded during the pair before. The last
  // run loads its own start again, so as to read nothing beyond the operands.
  NNACL_INLINE void AddRunsInOrder(const int32_t* offset, const int32_t* stop) {
    constexpr int kCount = kDepthRun * kVectors, kPerPair = 2 * kVectors, kPairBytes = 2 * sizeof(Element);
    const Element* rows[kDepthRun + 2]{b_, b_ + b_stride_};
    Vec weights[kCount + 2], x[2][kRows];
    uint64_t high = 0;
    const auto panel_of = [&](int index) __attribute__((always_inline)) {
      return rows[index / kVectors] + index % kVectors * kLanes / kPanel * panel_stride_;
    };
    constexpr auto kOffsetOf = [](int index) {
      return static_cast<int>(index % kVectors * kLanes % kPanel * sizeof(Element));
    };
    int64_t at = *offset * int64_t{sizeof(Element)};
    NNACL_UNROLL for (int r = 0; r < kRows; ++r) x[0][r] = LoadLanes<2>(a_[r], at);
    weights[0] = LoadAgain<0>(rows[0]);
    weights[1] = LoadLowHalf<kOffsetOf(1)>(panel_of(1));
    high = LoadHighHalf<kOffsetOf(1)>(panel_of(1));
    do {
      offset += kDepthRun;
      const int64_t next_at = (offset != stop ? offset : stop - kDepthRun)[0] * int64_t{sizeof(Element)};
      NNACL_UNROLL for (int k = 1; k < kDepthRun; ++k) rows[k] = rows[k - 1] + b_stride_;
      b_ = rows[kDepthRun - 1] + b_stride_;
      rows[kDepthRun] = offset != stop ? b_ : rows[0];
      rows[kDepthRun + 1] = rows[kDepthRun] + b_stride_;
      FetchAhead(kDepthRun);
      Unrolled<kCount>(NNACL_WITH_INDEX(kIndex) {
        constexpr int kPair = kIndex / kPerPair;
        NNACL_UNROLL for (int r = 0; r < kRows; ++r) {
          AccumulateLane<kIndex / kVectors % 2>(sums_[r][kIndex % kVectors], weights[kIndex], x[kPair][r]);
          if (r == 0) weights[kIndex + 2] = LoadLowHalf<kOffsetOf(kIndex + 2)>(panel_of(kIndex + 2));
          if (r == 0) InsertHighHalf(weights[kIndex + 1], high);
          if (r == 2) high = LoadHighHalf<kOffsetOf(kIndex + 2)>(panel_of(kIndex + 2));
          if (const int input = kIndex % kPerPair * (kRows - 3) + r - 3; r >= 3 && input < kRows)
            x[1 - kPair][input] = LoadLanes<2>(a_[input], kPair == 0 ? at + kPairBytes : next_at);
        }
      });
      weights[0] = weights[kCount];
      weights[1] = weights[kCount + 1];
      rows[0] = rows[kDepthRun];
      at = next_at;
    } while (offset != stop);
  }

  NNACL_INLINE void Finish(const Strip& strip, int64_t row, const Bounds& bounds) {
    const auto for_each = [&](const auto& visit) __attribute__((always_inline)) {
      NNACL_UNROLL for (int i = 0; i < kRows * kVectors; ++i)
          visit(sums_[i / kVectors][i % kVectors], i / kVectors, i % kVectors * kLanes);
    };
    if (strip.last_lanes < kLanes) [[unlikely]] {
      Element sums[kRows * kMaxTileWidth];
      for_each([&](Vec sum, int r, int column) { Store(sums + r * kMaxTileWidth + column, sum); });
      return FinishEdge(strip, row, kRows, (kVectors - 1) * kLanes + strip.last_lanes, sums);
    }
    // Added last, since a large residual would round away the low bits of every product.
    if (const Element* from = strip.epilogue.residual.data) {
      const int64_t stride = strip.epilogue.residual.row_stride;
      from += row * stride;
      for_each([&](Vec& sum, int r, int column) { sum += Load(from + r * stride + column); });
    }
    if (const Activation& activation = strip.epilogue.activation; IsClamp(activation)) {
      const Vec low = LoadAgain<0>(&bounds.low), high = LoadAgain<0>(&bounds.high);
      for_each([&](Vec& sum, int, int) { sum = Max(low, sum); });
      if (activation.beta < kInfinity) for_each([&](Vec& sum, int, int) { sum = Min(high, sum); });
    }
    const int64_t stride = strip.c_stride;
    Element* c = strip.c + row * stride;
    for_each([&](Vec sum, int r, int column) { Store(c + r * stride + column, sum); });
  }

  Vec sums_[kRows][kVectors];
  const Element* a_[kRows];
  const Element* b_;
  const int64_t b_stride_, panel_stride_;
  uintptr_t ahead_;
  const int64_t ahead_step_;
};

template <int kRows, int kVectors, bool kInOrder = false>
[[gnu::noinline]] void Tiles(Strip& strip, int64_t row, int64_t end, const Element* bias, const Bounds& bounds) {
  for (; row < end; row += kRows) LaneTile<kRows, kVectors>::template Compute<kInOrder>(strip, row, bias, bounds);
}

template <int kVectors, bool kInOrder>
void MultiplyStrip(Strip& strip, int64_t rows) {
  constexpr int64_t kRows = kInOrder ? InOrderTileRows(kVectors) : TileRows(kVectors);
  static constexpr Element kZeros[kMaxTileWidth]{};
  Element padded[kMaxTileWidth];
  const Element* bias = strip.epilogue.bias ? strip.epilogue.bias : kZeros;
  if (strip.last_lanes < kLanes) {
    NNACL_UNROLL for (int v = 0; v < kVectors; ++v)
        Store(padded + v * kLanes, Load(bias + v * kLanes, Part(v + 1 < kVectors ? kLanes : strip.last_lanes)));
    bias = padded;
  }
  const Bounds bounds(strip.epilogue.activation);
  const int64_t whole = rows / kRows * kRows;
  // An activation that runs afterwards finds this many rows still in L1.
  const int64_t batch = RunsAfterwards(strip.epilogue.activation) ? 16 * kRows : whole;
  for (int64_t row = 0; row < whole; row += batch) {
    Tiles<kRows, kVectors, kInOrder>(strip, row, Min(row + batch, whole), bias, bounds);
    ActivateRows(strip, kVectors, row, Min(row + batch, whole));
  }
  if (whole == rows) return;
  int64_t row = whole;
  Unrolled<3>(NNACL_WITH_INDEX(kHalvings) {
    constexpr int kEdgeRows = 4 >> kHalvings;
    if (rows - row < kEdgeRows) return;
    Tiles<kEdgeRows, kVectors>(strip, row, row + kEdgeRows, bias, bounds);
    row += kEdgeRows;
  });
  ActivateRows(strip, kVectors, whole, rows);
}

}  // namespace nnacl::NNACL_TIER

#endif  // NNACL_KERNELS_FLOAT_GEMM_LANE_TILE_H_
