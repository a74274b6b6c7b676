// The GEMM tiles of Arm. They load a run of steps of each row at once, and multiply by lane. All of them add the
// same products in the same order.
#ifndef NNACL_KERNELS_FLOAT_GEMM_LANE_TILE_H_
#define NNACL_KERNELS_FLOAT_GEMM_LANE_TILE_H_

#include <initializer_list>

#include "nnacl/kernels/float/gemm_strip.h"

#if defined(__aarch64__) && !defined(NNACL_SMALL) && !defined(NNACL_STANDALONE)
#define NNACL_HAS_WIDE_STRIPS
#endif

namespace nnacl::NNACL_TIER {

inline constexpr int kMaxTileWidth = kTileVectors * kLanes;
inline constexpr int kPanelVectors = kPanel / kLanes;

// An in-order core needs its next inputs loaded while it multiplies, and so two registers for each row.
constexpr int InOrderTileRows(int vectors) { return vectors == 4 ? 4 : vectors == 3 ? 5 : vectors == 2 ? 6 : 8; }

inline bool TakesHardSwish(const Strip& strip) {
  return IsFusedHardSwish(strip.epilogue.activation) && strip.last_lanes == kLanes && !strip.epilogue.slopes;
}

// The epilogue of a tile whose last vector is partial.
[[gnu::noinline]] inline void ApplyEdgeEpilogue(const Strip& strip, const Element* sums, const Element* residual,
                                                const Block& c) {
  const Bounds bounds(strip.epilogue.activation);
  for (int64_t row = 0; row < c.rows; ++row, sums += kMaxTileWidth) {
    ForEachVector(c.columns, [&](int64_t i, auto part) {
      Vec sum = Load(sums + i);
      if (residual) sum += Load(residual + row * strip.epilogue.residual.row_stride + i, part);
      Store(c.data + row * c.row_stride + i, bounds.Apply(sum), part);
    });
  }
}

// It moves down a strip. All that it needs between two tiles is in its members, and so in registers: with a depth of 16
// or 32, as in mobile networks, any work between tiles counts.
template <int kRows, int kVectors>
class LaneTile {
 public:
  NNACL_INLINE LaneTile(const Strip& strip, intptr_t row)
      : strip_(strip),
        a_start_(strip.a),
        row_offsets_(strip.row_offsets ? strip.row_offsets + row : nullptr),
        a_stride_(strip.a_stride),
        next_a_(a_start_ + row * a_stride_),
        b_start_(strip.b),
        b_stride_(strip.b_stride),
        panel_stride_(strip.panel_stride),
        offsets_(strip.depth_offsets),
        offsets_end_(offsets_ + strip.depth),
        runs_end_(strip.unrolling == Unrolling::kRuns ? offsets_ + (strip.depth & -kDepthRun) : offsets_),
        c_stride_(strip.c_stride),
        c_(strip.c + row * c_stride_),
        residual_(strip.epilogue.residual.data),
        steps_(StepsOf(strip, row)),
        ahead_(strip.ahead.at),
        ahead_step_(strip.ahead.step) {}

  // `bias` has whole vectors. `parameters` are the activation's alpha and beta.
  template <bool kInOrder>
  NNACL_INLINE void ComputeNext(const Element* bias, const Vec (&parameters)[2]) {
    if (row_offsets_) {
      NNACL_UNROLL for (const Element*& a : a_) a = a_start_ + *row_offsets_++;
    } else {
      NNACL_UNROLL for (const Element*& a : a_) a = next_a_, next_a_ += a_stride_;
    }
    b_ = b_start_;
    NNACL_UNROLL for (int r = 0; r < kRows; ++r) {
#ifdef NNACL_SIMD_HAS_SPLIT_LOADS
      // A load of 64 bits clears the whole register, and issues beside a copy.
      if (kInOrder && kAddsBiasLast) {
        NNACL_UNROLL for (int v = 0; v < kVectors; ++v) sums_[r][v] =
            r == 0 || v % 2 == 0 ? LoadLowHalf<0>(kZeros) : CopyOf(sums_[0][0]);
        continue;
      }
#endif
      // For an in-order core a copy is cheaper than a load.
      if (kInOrder && r > 0) {
        NNACL_UNROLL for (int v = 0; v < kVectors; ++v) sums_[r][v] = CopyOf(sums_[0][v]);
      } else {
        LoadRow(sums_[r], kAddsBiasLast ? kZeros : bias);
      }
    }
    if (offsets_ != runs_end_) [[likely]] {
      if constexpr (kInOrder) {
        this->template AddRunsInOrder<2>(offsets_, runs_end_);
      } else {
        AddRuns(offsets_, runs_end_);
      }
    }
    const int32_t* offset = runs_end_;
    if constexpr (kInOrder && !kIsFloat16) {
      // As in a first layer, which reads a planar image.
      if (offsets_end_ - offset >= kDepthRun) [[unlikely]] {
        offset += (offsets_end_ - offset) & -kDepthRun;
        this->template AddRunsInOrder<1>(runs_end_, offset);
      }
    }
    for (; offset != offsets_end_; ++offset) AddSteps<1>(*offset);
    if constexpr (kAddsBiasLast) {
      Vec row[kVectors];
      LoadRow(row, bias);
      NNACL_UNROLL for (int i = 0; i < kRows * kVectors; ++i) sums_[i / kVectors][i % kVectors] += row[i % kVectors];
    }
    ApplyEpilogue(parameters);
  }

  uintptr_t ahead() const { return ahead_; }

 private:
  // The steps of the epilogue.
  static constexpr uint32_t kPartial = 1, kResidual = 2, kLowerBound = 4, kUpperBound = 8, kHardSwish = 16;

  NNACL_INLINE uint32_t StepsOf(const Strip& strip, intptr_t row) {
    const Activation& activation = strip.epilogue.activation;
    if (residual_) residual_ += row * strip.epilogue.residual.row_stride;
    uint32_t steps = (strip.last_lanes < kLanes ? kPartial : 0) | (residual_ ? kResidual : 0) |
                     (IsClamp(activation) ? kLowerBound : 0) | (HasUpperBound(activation) ? kUpperBound : 0) |
                     (TakesHardSwish(strip) ? kHardSwish : 0);
    // Otherwise the compiler takes the bits apart again, and spills them.
    asm("" : "+r"(steps));
    return steps;
  }

  NNACL_INLINE void FetchAhead(int steps) {
    __builtin_prefetch(reinterpret_cast<const void*>(ahead_), 0, 2);
    ahead_ += steps * ahead_step_;
  }

  template <int kSteps>
  NNACL_INLINE void AddSteps(intptr_t at) {
    Vec x[kRows];
    NNACL_UNROLL for (int r = 0; r < kRows; ++r) x[r] = LoadLanes<kSteps>(a_[r], at * sizeof(Element));
    // So few rows are the only tile of their strip, and wait on memory alone.
    if (kRows > 2) FetchAhead(kSteps);
    Unrolled<kSteps>(NNACL_WITH_INDEX(kStep) {
      if (kRows <= 2) FetchAhead(1);
      if constexpr (kVectors > kTileVectors) return AddWideStep<kStep>(x[0]);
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

  template <int kStep>
  NNACL_INLINE void AddWideStep(Vec x) {
    __builtin_prefetch(reinterpret_cast<const Element*>(ahead_) + kPanelsPerStrip * panel_stride_, 0, 2);
    NNACL_UNROLL for (int first = 0; first < kVectors; first += kPanelVectors) {
      Vec weights[kPanelVectors];
      LoadRow(weights, WeightVector(b_, panel_stride_, first));
      NNACL_UNROLL for (int v = 0; v < kPanelVectors; ++v) AccumulateLane<kStep>(sums_[0][first + v], weights[v], x);
    }
    b_ += b_stride_;
  }

  NNACL_INLINE void AddRuns(const int32_t* offset, const int32_t* stop) {
#ifdef NNACL_SIMD_HAS_WHOLE_TILE
    if constexpr (kRows == TileRows(kVectors) && kVectors == kTileVectors) {
      if (strip_.is_contiguous) {
        const Element* rows[kRows]{a_[0], a_[1], a_[2], a_[3]};
        return AddContiguousRuns(sums_, rows, b_, b_stride_, (stop - offset) / kDepthRun);
      }
    }
#endif
    do {
      AddSteps<kDepthRun>(*offset);
    } while ((offset += kDepthRun) != stop);
  }

#ifdef NNACL_SIMD_HAS_SPLIT_LOADS
  // Each multiply-add has at most one load or insert beside it. While a vector of weights is used, the next is
  // completed and the one after it begun. Inputs come in spans of one or two neighbouring steps, each loaded during the
  // span before. The last run loads its own start again, so as to read nothing beyond the operands.
  template <int kSpan>
  NNACL_INLINE void AddRunsInOrder(const int32_t* offset, const int32_t* stop) {
    constexpr int kCount = kDepthRun * kVectors, kPerSpan = kSpan * kVectors, kSlots = kPerSpan * (kRows - 3);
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
    NNACL_UNROLL for (int r = 0; r < kRows; ++r) x[0][r] = LoadLanes<kSpan>(a_[r], at);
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
        constexpr int kSet = kIndex / kPerSpan % 2, kNextStep = (kIndex / kPerSpan + 1) * kSpan;
        if (kIndex % kPerSpan == 0)
          at = kNextStep == kDepthRun ? next_at
               : kSpan == 1           ? offset[kNextStep - kDepthRun] * int64_t{sizeof(Element)}
                                      : at + kSpan * int64_t{sizeof(Element)};
        NNACL_UNROLL for (int r = 0; r < kRows; ++r) {
          AccumulateLane<kIndex / kVectors % kSpan>(sums_[r][kIndex % kVectors], weights[kIndex], x[kSet][r]);
          if (r == 0) weights[kIndex + 2] = LoadLowHalf<kOffsetOf(kIndex + 2)>(panel_of(kIndex + 2));
          if (r == 0) InsertHighHalf(weights[kIndex + 1], high);
          if (r == 2) high = LoadHighHalf<kOffsetOf(kIndex + 2)>(panel_of(kIndex + 2));
          NNACL_UNROLL for (int input = 0; input < kRows; ++input) {
            if (r >= 3 && input % kSlots == kIndex % kPerSpan * (kRows - 3) + r - 3)
              x[1 - kSet][input] = LoadLanes<kSpan>(a_[input], at);
          }
        }
      });
      weights[0] = weights[kCount];
      weights[1] = weights[kCount + 1];
      rows[0] = rows[kDepthRun];
    } while (offset != stop);
  }
#else
  // Nothing calls it, but clang looks the name up.
  template <int kSpan>
  void AddRunsInOrder(const int32_t* offset, const int32_t* stop);
#endif

  NNACL_INLINE void ApplyEpilogue(const Vec (&parameters)[2]) {
    const auto for_each = [&](const auto& visit) __attribute__((always_inline)) {
      NNACL_UNROLL for (int i = 0; i < kRows * kVectors; ++i) visit(sums_[i / kVectors][i % kVectors]);
    };
    if (kVectors <= kTileVectors && (steps_ & kPartial) != 0) [[unlikely]] {
      Element sums[kRows][kMaxTileWidth];
      NNACL_UNROLL for (int r = 0; r < kRows; ++r) StoreRow(sums[r], sums_[r]);
      ReadsMemory();
      ApplyEdgeEpilogue(strip_, sums[0], residual_, {c_, c_stride_, kRows, strip_.Width(kVectors)});
      c_ += kRows * c_stride_;
      if (residual_) residual_ += kRows * strip_.epilogue.residual.row_stride;
      return;
    }
    // Added last, since a large residual would round away the low bits of every product.
    if ((steps_ & kResidual) != 0) {
      const intptr_t stride = strip_.epilogue.residual.row_stride;
      NNACL_UNROLL for (int r = 0; r < kRows; ++r, residual_ += stride) {
        Vec row[kVectors];
        LoadRow(row, residual_);
        NNACL_UNROLL for (int v = 0; v < kVectors; ++v) sums_[r][v] += row[v];
      }
    }
    if ((steps_ & kLowerBound) != 0) {
      const Vec low = LoadAgain<0>(parameters);
      for_each([&](Vec& sum) { sum = Max(low, sum); });
    }
    if ((steps_ & kUpperBound) != 0) {
      const Vec high = LoadAgain<sizeof(Vec)>(parameters);
      for_each([&](Vec& sum) { sum = Min(high, sum); });
    }
    if (Enabled(Variant::kActivations) && (steps_ & kHardSwish) != 0) {
      const Vec slope = LoadAgain<0>(parameters), one = Splat(1);
      for_each([&](Vec& sum) {
        Vec gate = LoadAgain<sizeof(Vec)>(parameters);
        AccumulateInOrder(gate, slope, sum);
        sum *= Clamp(gate, Vec{}, one);
        asm volatile("" : "+w"(sum));
      });
    }
    NNACL_UNROLL for (int r = 0; r < kRows; ++r, c_ += c_stride_) StoreRow(c_, sums_[r]);
  }

  const Strip& strip_;
  Vec sums_[kRows][kVectors];
  const Element* const a_start_;
  const int32_t* row_offsets_;
  const intptr_t a_stride_;
  const Element *next_a_, *a_[kRows];
  const Element *const b_start_, *b_;
  const intptr_t b_stride_, panel_stride_;
  const int32_t *const offsets_, *const offsets_end_, *const runs_end_;
  const intptr_t c_stride_;
  Element* c_;
  const Element* residual_;
  const uint32_t steps_;
  uintptr_t ahead_;
  const intptr_t ahead_step_;
};

template <int kRows, int kVectors, bool kInOrder = false>
[[gnu::noinline]] void Tiles(Strip& strip, intptr_t row, intptr_t count, const Element* bias,
                             const Vec (&parameters)[2]) {
  LaneTile<kRows, kVectors> tile(strip, row);
  ReadsMemory();
  do {
    tile.template ComputeNext<kInOrder>(bias, parameters);
  } while (--count != 0);
  ReadsMemory();
  strip.ahead.at = tile.ahead();
}

// A run of tiles of one height.
struct TileRun {
  int64_t tiles, rows;
  decltype(Tiles<1, 1>)* compute;
};

// At most one strip of a layer has the end of a narrow residual. That one is padded in the place of its results.
inline void PadResidual(Strip& strip, int64_t rows, int64_t width) {
  Epilogue& epilogue = strip.epilogue;
  const int64_t columns = epilogue.residual_columns;
  if (!epilogue.residual.data || columns >= width) return;
  for (int64_t row = 0; row < rows; ++row) {
    const Element* from = epilogue.residual.data + row * epilogue.residual.row_stride;
    ForEachVector(width, [&](int64_t i, auto part) {
      Store(strip.c + row * strip.c_stride + i, i < columns ? Load(from + i, Part(columns - i)) : Vec{}, part);
    });
  }
  epilogue.residual = {strip.c, strip.c_stride};
}

[[gnu::noinline]] inline void MultiplyRuns(Strip& strip, int64_t rows, int vectors,
                                           std::initializer_list<TileRun> runs) {
  PadResidual(strip, rows, strip.Width(vectors));
  Element padded[kMaxTileWidth];
  const Element* bias = strip.epilogue.bias ? strip.epilogue.bias : kZeros;
  if (strip.last_lanes < kLanes) {
    for (int v = 0; v < vectors; ++v)
      Store(padded + v * kLanes, Load(bias + v * kLanes, Part(v + 1 < vectors ? kLanes : strip.last_lanes)));
    bias = padded;
  }
  const Activation& activation = strip.epilogue.activation;
  const Vec parameters[]{SplatBound(activation.alpha, -1), SplatBound(activation.beta, 1)};
  const bool activates_afterwards = (RunsAfterwards(activation) && !TakesHardSwish(strip)) || strip.epilogue.slopes;
  int64_t row = 0;
  for (const TileRun& run : runs) {
    for (int64_t left = run.tiles, batch = 0; left > 0; left -= batch, row += batch * run.rows) {
      // An activation that runs afterwards finds 16 tiles still in L1.
      batch = Min(activates_afterwards ? Min(left, 16) : left, strip.ahead.tiles_left);
      run.compute(strip, row, batch, bias, parameters);
      strip.ahead.Advance(batch);
      if (activates_afterwards) ActivateRows(strip, vectors, row, row + batch * run.rows);
    }
  }
}

#ifdef NNACL_HAS_WIDE_STRIPS
// A single row has too few sums in one strip to hide the latency of a multiply-add, and so takes two whole ones.
inline void MultiplyWideStrip(Strip& strip) {
  strip.last_lanes = kLanes;
  MultiplyRuns(strip, 1, 2 * kTileVectors, {{1, 1, Tiles<1, 2 * kTileVectors>}});
}
#endif

template <int kVectors, bool kWantsInOrder>
void MultiplyStrip(Strip& strip, int64_t rows) {
#ifdef NNACL_SMALL
  constexpr bool kInOrder = kWantsInOrder && kVectors % 2 == 0;
  constexpr int kQuadRows = kVectors == kTileVectors ? 4 : 1, kPairRows = 1;
#else
  constexpr bool kInOrder = kWantsInOrder;
  constexpr int kQuadRows = 4, kPairRows = 2;
#endif
  constexpr int64_t kRows = kInOrder ? InOrderTileRows(kVectors) : TileRows(kVectors);
  // One or two rows would wait for their own sums, so the last tiles rather have four rows each.
  int64_t whole = rows / kRows;
  for (int64_t fewer = whole; kRows > 4 && kQuadRows == 4 && fewer >= Max(whole - 3, 0); --fewer) {
    if ((rows - fewer * kRows) % 4 != 0) continue;
    whole = fewer;
    break;
  }
  const auto left = static_cast<uint32_t>(rows - whole * kRows);
  MultiplyRuns(strip, rows, kVectors,
               {{whole, kRows, Tiles<kRows, kVectors, kInOrder>},
                {left / kQuadRows, kQuadRows, Tiles<kQuadRows, kVectors>},
                {left % kQuadRows / kPairRows, kPairRows, Tiles<kPairRows, kVectors>},
                {left % kPairRows, 1, Tiles<1, kVectors>}});
}

}  // namespace nnacl::NNACL_TIER

#endif  // NNACL_KERNELS_FLOAT_GEMM_LANE_TILE_H_
