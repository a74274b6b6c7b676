// Depthwise convolutions and pools.
#include "nnacl/kernels/tier.h"

namespace nnacl::NNACL_TIER {
namespace {

using Kind = Slide::Kind;

// For the common windows. The weights of one vector of channels stay in registers while it slides along the whole row,
// and each input is loaded once, for all the outputs that it reaches.
template <int kWidth, int kStride, int kRows>
[[gnu::noinline]] void SlideInRegisters(const Slide& slide) {
  // A step takes the last kStride columns of one output, and this many outputs are under way.
  constexpr int kOpen = (kWidth + kStride - 1) / kStride;
  constexpr int kFirstNewTap = kWidth - kStride;
  const Activation& activation = slide.finish.activation;
  const Vec low = Splat(IsClamp(activation) ? activation.alpha : -kInfinity);
  const Vec high = Splat(IsClamp(activation) ? activation.beta : kInfinity);
  const int64_t pixel_stride = slide.pixel_stride, y_stride = slide.y.row_stride, count = slide.y.rows;
  const auto width = static_cast<uint64_t>(slide.input_width);
  const float* rows[kRows];
  NNACL_UNROLL for (int r = 0; r < kRows; ++r) rows[r] = slide.rows[r];

  for (int64_t c = 0; c < slide.y.columns; c += kLanes) {
    const Part part(slide.y.columns - c);
    const float* taps = ColumnOf(slide.weights, c);
    Vec weights[kRows][kWidth], sums[kOpen];
    NNACL_UNROLL for (int tap = 0; tap < kRows * kWidth; ++tap) weights[tap / kWidth][tap % kWidth] =
        Load(taps + tap * kPanel);
    const Vec bias = slide.finish.bias ? Load(slide.finish.bias + c, part) : Vec{};
    NNACL_UNROLL for (Vec& sum : sums) sum = bias;

    int64_t column = slide.first_pixel - (kOpen - 1) * kStride + kFirstNewTap, at = column * pixel_stride + c;
    float* y = slide.y.data + c;
    for (int64_t x = 1 - kOpen;;) {
      // The sums take turns at being the oldest, so that they never move between registers.
      NNACL_UNROLL for (int oldest = 0; oldest < kOpen; ++oldest) {
        NNACL_UNROLL for (int s = 0; s < kStride; ++s, ++column, at += pixel_stride) {
          if (static_cast<uint64_t>(column) >= width) [[unlikely]]
            continue;
          NNACL_UNROLL for (int r = 0; r < kRows; ++r) {
            const Vec value = Load(rows[r] + at, part);
            NNACL_UNROLL for (int j = 0; j < kOpen; ++j) {
              Vec& sum = sums[(oldest + j) % kOpen];
              if (const int k = kFirstNewTap + s - j * kStride; k >= 0) sum = Fma(value, weights[r][k], sum);
            }
          }
        }
        if (x >= 0) [[likely]] {
          Store(y, Clamp(sums[oldest], low, high), part);
          y += y_stride;
        }
        sums[oldest] = bias;
        if (++x == count) break;
      }
      if (x == count) break;
    }
  }
}

template <int kWidth, int kStride, int kRows = kWidth>
bool TrySlideInRegisters(const Slide& slide) {
  if (slide.kernel_width != kWidth || slide.stride != kStride) return false;
  if (slide.row_count == kRows) {
    SlideInRegisters<kWidth, kStride, kRows>(slide);
    return true;
  }
  // Few rows of a large window lie within the input only on tiny maps.
  if constexpr (kRows > (kWidth > 5 ? 4 : 1)) return TrySlideInRegisters<kWidth, kStride, kRows - 1>(slide);
  return false;
}

// The pixels from `x` on, under whose windows the taps from `first_tap` up to `end_tap` lie within the input.
template <Kind kKind, int kPixels>
NNACL_INLINE void ComputePixels(const Slide& slide, int64_t x, int64_t first_tap, int64_t end_tap) {
  const Finish& finish = slide.finish;
  const int64_t y_stride = slide.y.row_stride, channels = slide.y.columns, row_count = slide.row_count;
  const int64_t pixel_step = slide.stride * slide.pixel_stride, tap_step = slide.dilation * slide.pixel_stride;
  const int64_t first = slide.first_pixel * slide.pixel_stride + x * pixel_step + first_tap * tap_step;
  for (int64_t c = 0; c < channels; c += kLanes) {
    const Part part(channels - c);
    Vec sums[kPixels];
    NNACL_UNROLL for (Vec& sum : sums) sum = Splat(kKind == Kind::kMax ? -kInfinity : 0);
    for (int64_t row = 0; row < row_count; ++row) {
      const float* input = slide.rows[row] + first + c;
      for (int64_t k = first_tap; k < end_tap; ++k, input += tap_step) {
        Vec weight{};
        if constexpr (kKind == Kind::kWeigh)
          weight = Load(ColumnOf(slide.weights, c) + (row * slide.kernel_width + k) * kPanel);
        NNACL_UNROLL for (int i = 0; i < kPixels; ++i) {
          const Vec value = Load(input + i * pixel_step, part);
          if constexpr (kKind == Kind::kWeigh) sums[i] = Fma(value, weight, sums[i]);
          if constexpr (kKind == Kind::kSum) sums[i] += value;
          if constexpr (kKind == Kind::kMax) sums[i] = Larger(value, sums[i]);
        }
      }
    }
    float* y = slide.y.data + x * y_stride + c;
    NNACL_UNROLL for (int i = 0; i < kPixels; ++i, y += y_stride) {
      if constexpr (kKind == Kind::kWeigh) {
        if (finish.bias) sums[i] += Load(finish.bias + c, part);
        if (finish.residual.data)
          sums[i] += Load(finish.residual.data + (x + i) * finish.residual.row_stride + c, part);
        if (IsClamp(finish.activation)) sums[i] = Clamp(sums[i], finish.activation.alpha, finish.activation.beta);
      }
      Store(y, sums[i], part);
    }
  }
}

// Any window: several pixels at once inside the input, and one at a time at its edges.
template <Kind kKind>
[[gnu::noinline]] void SlideAny(const Slide& slide) {
  constexpr int kPixels = 8;
  const int64_t reach = (kPixels - 1) * slide.stride + (slide.kernel_width - 1) * slide.dilation;
  for (int64_t x = 0; x < slide.y.rows;) {
    const int64_t first = slide.first_pixel + x * slide.stride;
    if (x + kPixels <= slide.y.rows && first >= 0 && first + reach < slide.input_width) {
      ComputePixels<kKind, kPixels>(slide, x, 0, slide.kernel_width);
      x += kPixels;
    } else {
      const auto first_tap_from = [&](int64_t pixel) {
        return (Max(pixel - first, 0) + slide.dilation - 1) / slide.dilation;
      };
      ComputePixels<kKind, 1>(slide, x++, first_tap_from(0),
                              Min(first_tap_from(slide.input_width), slide.kernel_width));
    }
  }
}

}  // namespace

void SlideWindow(const Slide& slide) {
  if (slide.kind == Kind::kMax) return SlideAny<Kind::kMax>(slide);
  if (slide.kind == Kind::kSum) return SlideAny<Kind::kSum>(slide);
  const bool is_done =
      slide.dilation == 1 && !slide.finish.residual.data &&
      (TrySlideInRegisters<3, 1>(slide) || TrySlideInRegisters<3, 2>(slide) || TrySlideInRegisters<5, 1>(slide) ||
       TrySlideInRegisters<5, 2>(slide) || TrySlideInRegisters<7, 1>(slide));
  if (!is_done) SlideAny<Kind::kWeigh>(slide);
  ActivateAfterwards(slide.finish.activation, slide.y);
}

}  // namespace nnacl::NNACL_TIER
