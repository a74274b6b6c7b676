// 3 x 3 int8 depthwise convolutions on Arm's dot products, which take one column of the window at a time:
//
//   for each panel of 16 channels           its 12 vectors of weights stay in registers
//     for each column of the input          its three rows are interleaved once, and serve up to three outputs
//       sum = three dot products, requantised in registers
#include <cstddef>

#include "nnacl/kernels/tier.h"
#include "nnacl/simd/int8.h"

#ifdef NNACL_SIMD_HAS_INT8_LANES

namespace nnacl::NNACL_TIER {
namespace {

constexpr int kWindowSide = 3;

// For each channel, its three rows in one lane.
struct Column {
  Bits lanes[kTileVectors];
};

class DepthwisePanel {
 public:
  // What does not fit in registers.
  struct Constants {
    Bits starts[kTileVectors];
    Vec scales[kTileVectors], biases[kTileVectors], low, high, origin;
  };

  NNACL_INLINE DepthwisePanel(const Int8WindowArgs& window, int64_t c, const uint8x16_t (&picks)[kWindowSide],
                              Constants& constants)
      : constants_(constants),
        width_(window.input_width),
        pixel_stride_(window.pixel_stride),
        y_stride_(window.y.row_stride),
        pixel_(window.first_pixel),
        at_(pixel_ * pixel_stride_ + c),
        y_(static_cast<uint8_t*>(window.y.data) + c),
        input_zero_point_(window.epilogue.input_zero_point),
        zero_point_(window.epilogue.zero_point) {
    const Rescale& rescale = window.epilogue;
    const auto* stored = reinterpret_cast<const uint8_t*>(window.weights.data) +
                         (window.weights.first_column + c) / kPanel * window.weights.panel_stride;
    const Bits shift = SplatBits(Int8Dot<false>::kOrigin - rescale.input_zero_point);
    NNACL_UNROLL for (int v = 0; v < kTileVectors; ++v, stored += sizeof(Bits)) {
      const uint8x16x3_t taps{
          {vld1q_u8(stored), vld1q_u8(stored + kPanelRowBytes), vld1q_u8(stored + 2 * kPanelRowBytes)}};
      Bits total{};
      NNACL_UNROLL for (int k = 0; k < kWindowSide; ++k) {
        weights_[k].lanes[v] = Bits(vqtbl3q_u8(taps, picks[k]));
        AddSignedDot(total, weights_[k].lanes[v], SplatBits(0x0101'0101));
      }
      constants.starts[v] = BitsOf(Splat(kSumOrigin)) + total * shift;
      constants.scales[v] = Load(rescale.scales + c + v * kLanes) * rescale.input_scale;
      constants.biases[v] = rescale.bias ? Load(rescale.bias + c + v * kLanes) : Vec{};
    }
    // A row that is not there has the weight 0.
    NNACL_UNROLL for (int r = 0; r < kWindowSide; ++r) rows_[r] = window.rows[Min(r, window.row_count - 1)];
    ReadsMemory();
  }

  NNACL_INLINE Column NextColumn() {
    uint8x16_t rows[kWindowSide];
    if (static_cast<uint64_t>(pixel_++) < width_) [[likely]] {
      NNACL_UNROLL for (int r = 0; r < kWindowSide; ++r) rows[r] = uint8x16_t(LoadLanes<4>(rows_[r], at_));
    } else {
      rows[0] = rows[1] = rows[2] = vdupq_n_u8(input_zero_point_);
    }
    at_ += pixel_stride_;
    NNACL_UNROLL for (uint8x16_t& row : rows) row = uint8x16_t(Int8Dot<false>::Unsigned(Bits(row), 0));
    const auto upper_low = uint16x8_t(vzip1q_u8(rows[0], rows[1])),
               upper_high = uint16x8_t(vzip2q_u8(rows[0], rows[1]));
    const auto lower_low = uint16x8_t(vzip1q_u8(rows[2], rows[2])),
               lower_high = uint16x8_t(vzip2q_u8(rows[2], rows[2]));
    return {{Bits(vzip1q_u16(upper_low, lower_low)), Bits(vzip2q_u16(upper_low, lower_low)),
             Bits(vzip1q_u16(upper_high, lower_high)), Bits(vzip2q_u16(upper_high, lower_high))}};
  }

  NNACL_INLINE void WriteOutput(const Column& left, const Column& middle, const Column& right) {
    Vec values[kTileVectors];
    Unrolled<kTileVectors>(NNACL_WITH_INDEX(kV) {
      Bits sum = BitsOf(Constant<offsetof(Constants, starts), kV>());
      AddInt8Dot(sum, left.lanes[kV], weights_[0].lanes[kV]);
      AddInt8Dot(sum, middle.lanes[kV], weights_[1].lanes[kV]);
      AddInt8Dot(sum, right.lanes[kV], weights_[2].lanes[kV]);
      Vec value = FromBits(sum) - Constant<offsetof(Constants, origin)>();
      value *= Constant<offsetof(Constants, scales), kV>();
      value += Constant<offsetof(Constants, biases), kV>();
      value = Max(Constant<offsetof(Constants, low)>(), value);
      values[kV] = Min(Constant<offsetof(Constants, high)>(), value);
    });
    StoreRounded(y_, values, zero_point_, kPanel);
    y_ += y_stride_;
  }

 private:
  template <size_t kOffset, int kIndex = 0>
  NNACL_INLINE Vec Constant() const {
    return LoadAgain<kOffset + kIndex * sizeof(Vec)>(&constants_);
  }

  const Constants& constants_;
  Column weights_[kWindowSide];
  const uint8_t* rows_[kWindowSide];
  const uint64_t width_;
  const int64_t pixel_stride_, y_stride_;
  int64_t pixel_, at_;
  uint8_t* y_;
  const int32_t input_zero_point_, zero_point_;
};

// The columns take turns at each place in the window, so that they never move between registers.
template <int kStride>
NNACL_INLINE void ConvolveRow(DepthwisePanel& panel, int64_t count) {
  Column a = panel.NextColumn(), b = panel.NextColumn(), c;
  while (true) {
    c = panel.NextColumn();
    panel.WriteOutput(a, b, c);
    if (--count == 0) return;
    if constexpr (kStride == 2) b = panel.NextColumn();
    a = panel.NextColumn();
    kStride == 1 ? panel.WriteOutput(b, c, a) : panel.WriteOutput(c, b, a);
    if (--count == 0) return;
    b = panel.NextColumn();
    if constexpr (kStride == 1) {
      panel.WriteOutput(c, a, b);
      if (--count == 0) return;
    }
  }
}

}  // namespace

void Int8Depthwise3x3(const Int8WindowArgs& window) {
  // For each column of the window, where a lane's weights lie among the three vectors that hold its nine.
  uint8x16_t picks[kWindowSide];
  for (int column = 0; column < kWindowSide; ++column) {
    uint32_t pick = 0x8080'8080;
    for (int64_t r = window.row_count - 1; r >= 0; --r) {
      const auto tap = static_cast<uint32_t>(window.first_weight + r * kWindowSide + column);
      pick = pick << 8 | (tap / 4 * sizeof(Bits) + tap % 4);
    }
    picks[column] = uint8x16_t(SplatBits(pick) + Bits{0, 0x0404'0404, 0x0808'0808, 0x0C0C'0C0C});
  }
  const Bounds bounds(window.epilogue.activation);
  DepthwisePanel::Constants constants{.low = bounds.low, .high = bounds.high, .origin = Splat(kSumOrigin)};
  for (int64_t c = 0; c < window.y.columns; c += kPanel) {
    DepthwisePanel panel(window, c, picks, constants);
    window.stride == 1 ? ConvolveRow<1>(panel, window.y.rows) : ConvolveRow<2>(panel, window.y.rows);
  }
}

}  // namespace nnacl::NNACL_TIER

#endif  // NNACL_SIMD_HAS_INT8_LANES
