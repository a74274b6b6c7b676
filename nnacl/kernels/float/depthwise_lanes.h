// 3 x 3 depthwise convolutions on AArch64. The scheme is DepthwiseInRegisters', on two vectors of channels at once,
// which halves the scalar work: 18 weights, 6 sums, 2 inputs and 2 bounds take 28 registers.
#ifndef NNACL_KERNELS_FLOAT_DEPTHWISE_LANES_H_
#define NNACL_KERNELS_FLOAT_DEPTHWISE_LANES_H_

#include "nnacl/kernels/tier.h"

namespace nnacl::NNACL_TIER {

template <int kStride>
class DepthwisePair {
 public:
  static constexpr int kSide = 3, kVectors = 2;

  NNACL_INLINE explicit DepthwisePair(const WindowArgs& window)
      : bounds_(window.epilogue.activation),
        has_lower_bound_(IsClamp(window.epilogue.activation)),
        has_upper_bound_(HasUpperBound(window.epilogue.activation)),
        pixel_stride_(window.pixel_stride),
        y_stride_(window.y.row_stride) {}

  NNACL_INLINE void MoveToChannel(const WindowArgs& window, int64_t c) {
    bias_ = window.epilogue.bias ? window.epilogue.bias + c : kZeros;
    y_ = window.y.data + c;
    NNACL_UNROLL for (int r = 0; r < kSide; ++r) rows_[r] = window.rows[r] + c + window.first_pixel * pixel_stride_;
    const Element* weights = ColumnOf(window.weights, c) + window.first_weight * kPanel;
    Unrolled<kSide * kSide>(NNACL_WITH_INDEX(kTap) {
      LoadRow<kTap * kPanel * sizeof(Element)>(weights_[kTap / kSide][kTap % kSide], weights);
    });
  }

  // Only the first and the last column of the whole row may be padding.
  NNACL_INLINE void ConvolveRow(int64_t count, bool pads_left, bool pads_right) {
    Sums a, b, c;
    Start(a);
    if (!pads_left) AddColumn(&a, nullptr, nullptr);
    NextColumn();
    if constexpr (kStride == 1) {
      Start(b);
      AddColumn(&b, &a, nullptr);
      NextColumn();
    }
    // The sums take turns at being the oldest, so that they never move between registers.
    const auto step = [&](Sums & oldest, Sums & middle, Sums & newest) __attribute__((always_inline)) {
      if constexpr (kStride == 2) {
        AddColumn(nullptr, &oldest, nullptr);
        NextColumn();
      }
      if (--count == 0) [[unlikely]] {
        if (!pads_right) AddColumn(nullptr, nullptr, &oldest);
        Put(oldest);
        return false;
      }
      Start(newest);
      AddColumn(&newest, kStride == 1 ? &middle : nullptr, &oldest);
      NextColumn();
      Put(oldest);
      return true;
    };
    if constexpr (kStride == 1) {
      while (step(a, b, c) && step(b, c, a) && step(c, a, b)) continue;
    } else {
      while (step(a, c, b) && step(b, c, a)) continue;
    }
  }

 private:
  struct Sums {
    Vec at[kVectors];
  };

  NNACL_INLINE void Start(Sums& sums) const { LoadRow(sums.at, kAddsBiasLast ? kZeros : bias_); }

  NNACL_INLINE void NextColumn() { NNACL_UNROLL for (const Element*& row : rows_) row += pixel_stride_; }

  // To the outputs of whose windows it is the left, the middle and the right column.
  NNACL_INLINE void AddColumn(Sums* left, Sums* middle, Sums* right) const {
    NNACL_UNROLL for (int r = 0; r < kSide; ++r) {
      Vec x[kVectors];
      LoadRow(x, rows_[r]);
      NNACL_UNROLL for (int v = 0; v < kVectors; ++v) {
        if (right) AccumulateInOrder(right->at[v], x[v], weights_[r][2][v]);
        if (middle) Accumulate(middle->at[v], x[v], weights_[r][1][v]);
        if (left) Accumulate(left->at[v], x[v], weights_[r][0][v]);
      }
    }
  }

  NNACL_INLINE void Put(Sums& sums) {
    if constexpr (kAddsBiasLast) {
      Vec bias[kVectors];
      LoadRow(bias, bias_);
      NNACL_UNROLL for (int v = 0; v < kVectors; ++v) sums.at[v] += bias[v];
    }
    if (has_lower_bound_) {
      NNACL_UNROLL for (Vec& sum : sums.at) sum = Max(bounds_.low, sum);
    }
    if (has_upper_bound_) {
      NNACL_UNROLL for (Vec& sum : sums.at) sum = Min(bounds_.high, sum);
    }
    StoreRow(y_, sums.at);
    y_ += y_stride_;
  }

  Vec weights_[kSide][kSide][kVectors];
  const Bounds bounds_;
  const bool has_lower_bound_, has_upper_bound_;
  const Element *bias_, *rows_[kSide];
  const int64_t pixel_stride_, y_stride_;
  Element* y_;
};

// Returns the number of channels that it has done.
template <int kStride>
[[gnu::noinline]] int64_t DepthwiseInPairs(const WindowArgs& window) {
  const int64_t last_pixel = window.first_pixel + (window.y.rows - 1) * kStride + 2;
  if (window.first_pixel < -1 || last_pixel > window.input_width || window.y.rows == 0 ||
      window.weights.first_column % (2 * kLanes) != 0)
    return 0;
  const int64_t end = window.y.columns & -(2 * kLanes);
  ReadsMemory();
  DepthwisePair<kStride> pair(window);
  for (int64_t c = 0; c < end; c += 2 * kLanes) {
    pair.MoveToChannel(window, c);
    pair.ConvolveRow(window.y.rows, window.first_pixel < 0, last_pixel == window.input_width);
  }
  ReadsMemory();
  return end;
}

}  // namespace nnacl::NNACL_TIER

#endif  // NNACL_KERNELS_FLOAT_DEPTHWISE_LANES_H_
