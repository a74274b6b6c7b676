// Depthwise convolutions and pools, over any type of element. `Channels(window, c)` stands for one vector of channels:
// it loads an Input and a Weight as floats, gives the Start of a sum, and can Put a finished one at an offset. It
// serves the channels up to its End.
#ifndef NNACL_KERNELS_FLOAT_WINDOW_H_
#define NNACL_KERNELS_FLOAT_WINDOW_H_

#include "nnacl/kernels/tier.h"

namespace nnacl::NNACL_TIER {

// For the common windows. The weights of one vector of channels stay in registers while it slides along the whole row,
// and each input is loaded once, for all the outputs that it reaches:
//
//   for each vector of channels
//     for each column of the input, and each of its rows
//       for each output whose window covers it      sum += input * weight
template <typename Channels, int kWidth, int kStride, int kRows>
[[gnu::noinline]] void DepthwiseInRegisters(const typename Channels::Window& window) {
  // A step takes the last kStride columns of one output, and this many outputs are under way.
  constexpr int kOpen = (kWidth + kStride - 1) / kStride;
  constexpr int kFirstNewTap = kWidth - kStride;
  // On a 32-bit core, wider counters would take as many instructions as the products.
  const intptr_t pixel_stride = window.pixel_stride, y_stride = window.y.row_stride, count = window.y.rows;
  // Columns count from the first that a window covers. In a strip, those before it are gone.
  const intptr_t first = Max(window.first_pixel, 0);
  const auto width = static_cast<uintptr_t>(Max(window.input_width - first, 0));
  const typename Channels::Element* rows[kRows];
  NNACL_UNROLL for (int r = 0; r < kRows; ++r) rows[r] = window.rows[r] + first * pixel_stride;

  for (int64_t c = 0; c < Channels::End(window); c += kLanes) {
    const Channels channels(window, c);
    Vec weights[kRows][kWidth], sums[kOpen];
    NNACL_UNROLL for (int tap = 0; tap < kRows * kWidth; ++tap) weights[tap / kWidth][tap % kWidth] =
        channels.Weight(tap);
    NNACL_UNROLL for (Vec& sum : sums) sum = channels.Start();

    intptr_t column = window.first_pixel - first - (kOpen - 1) * kStride + kFirstNewTap, at = column * pixel_stride + c;
    for (intptr_t x = 1 - kOpen, y = 0;;) {
      // The sums take turns at being the oldest, so that they never move between registers.
      NNACL_UNROLL for (int oldest = 0; oldest < kOpen; ++oldest) {
        NNACL_UNROLL for (int s = 0; s < kStride; ++s, ++column, at += pixel_stride) {
          if (static_cast<uintptr_t>(column) >= width) [[unlikely]]
            continue;
          NNACL_UNROLL for (int r = 0; r < kRows; ++r) {
            const Vec value = channels.Input(rows[r] + at);
            NNACL_UNROLL for (int j = 0; j < kOpen; ++j) {
              Vec& sum = sums[(oldest + j) % kOpen];
              if (const int k = kFirstNewTap + s - j * kStride; k >= 0) sum = Fma(value, weights[r][k], sum);
            }
          }
        }
        if (x >= 0) [[likely]] {
          channels.Put(y, sums[oldest]);
          y += y_stride;
        }
        sums[oldest] = channels.Start();
        if (++x == count) break;
      }
      if (x == count) break;
    }
  }
}

template <typename Channels, int kWidth, int kStride, int kRows = kWidth>
bool TryDepthwiseInRegisters(const typename Channels::Window& window) {
  constexpr Variant kVariant = kWidth == 3 ? Variant::kDepthwise3 : Variant::kDepthwise5;
  if (!Enabled(kVariant) || window.kernel_width != kWidth || window.stride != kStride) return false;
  if (window.row_count == kRows) {
    DepthwiseInRegisters<Channels, kWidth, kStride, kRows>(window);
    return true;
  }
  if constexpr (kRows > 1) return TryDepthwiseInRegisters<Channels, kWidth, kStride, kRows - 1>(window);
  return false;
}

// For wider windows, with a stride of 1. The inputs under one tap of a block of outputs stay in registers, so the next
// tap loads one weight and one input. Columns outside the input are zeros.
template <typename Channels>
[[gnu::noinline]] void DepthwiseByTaps(const typename Channels::Window& window) {
  constexpr int kPixels = kTileVectors > 2 ? 8 : 7;
  const intptr_t pixel_stride = window.pixel_stride, taps = window.kernel_width, count = window.y.rows;
  // A strip holds only the columns that some window covers.
  const intptr_t first = Max(window.first_pixel, 0),
                 width = Max(Min(window.input_width, window.first_pixel + count + taps - 1) - first, 0);
  // Threads may cut a sequence anywhere, so which zeros are multiplied must not depend on the blocks there.
  const bool skips_padding = window.row_count > 1;
  for (intptr_t x = 0; x < count; x += kPixels) {
    const intptr_t left = window.first_pixel - first + x, first_tap = skips_padding ? Max(1 - kPixels - left, 0) : 0,
                   tap_count = (skips_padding ? Min(taps, width - left) : taps) - first_tap;
    for (int64_t c = 0; c < Channels::End(window); c += kLanes) {
      const Channels channels(window, c);
      Vec sums[kPixels], values[kPixels];
      NNACL_UNROLL for (Vec& sum : sums) sum = channels.Start();
      for (intptr_t r = 0; r < window.row_count && tap_count > 0; ++r) {
        intptr_t column = left + first_tap, at = (first + column) * pixel_stride + c;
        const auto* row = window.rows[r];
        const auto next = [&]() __attribute__((always_inline)) {
          Vec value{};
          if (static_cast<uintptr_t>(column++) < static_cast<uintptr_t>(width)) [[likely]]
            value = channels.Input(row + at);
          at += pixel_stride;
          return value;
        };
        NNACL_UNROLL for (int i = 0; i < kPixels - 1; ++i) values[i] = next();
        for (intptr_t tap = r * taps + first_tap, end = tap + tap_count; tap < end;) {
          // The values take turns at being the oldest, so that they never move between registers.
          NNACL_UNROLL for (int oldest = 0; oldest < kPixels; ++oldest) {
            values[(oldest + kPixels - 1) % kPixels] = next();
            const Vec weight = channels.Weight(tap);
            NNACL_UNROLL for (int i = 0; i < kPixels; ++i) sums[i] =
                Fma(values[(oldest + i) % kPixels], weight, sums[i]);
            if (++tap == end) break;
          }
        }
      }
      NNACL_UNROLL for (int i = 0; i < kPixels; ++i) {
        if (x + i < count) channels.Put((x + i) * window.y.row_stride, sums[i]);
      }
    }
  }
}

// Adds one tap: each channel of a group in turn, times its weights for all of that group's outputs.
template <int kGroup, int kMember = 0, int kPixels, typename Channels>
NNACL_INLINE void AddWeighted(Vec (&sums)[kPixels], const Vec (&values)[kPixels], const Channels& channels,
                              int64_t tap) {
  const Vec weight = channels.Weight(tap * kGroup + kMember);
  NNACL_UNROLL for (int i = 0; i < kPixels; ++i) sums[i] =
      Fma(RepeatWithinGroups<kGroup, kMember>(values[i], kEachLane), weight, sums[i]);
  if constexpr (kMember + 1 < kGroup) AddWeighted<kGroup, kMember + 1>(sums, values, channels, tap);
}

// The pixels from `x` on, under whose windows the taps from `first_tap` up to `end_tap` lie within the input.
template <typename Channels, WindowKind kKind, int kGroup, int kPixels>
NNACL_INLINE void ComputePixels(const typename Channels::Window& window, int64_t begin, int64_t x, int64_t first_tap,
                                int64_t end_tap) {
  const int64_t y_stride = window.y.row_stride, columns = Channels::End(window), row_count = window.row_count;
  const int64_t pixel_step = window.stride * window.pixel_stride, tap_step = window.dilation * window.pixel_stride;
  const int64_t first = window.first_pixel * window.pixel_stride + x * pixel_step + first_tap * tap_step;
  for (int64_t c = begin; c < columns; c += kLanes) {
    const Channels channels(window, c);
    Vec sums[kPixels];
    NNACL_UNROLL for (Vec& sum : sums) sum = kKind == WindowKind::kMax ? Splat(-kInfinity) : channels.Start();
    for (int64_t row = 0; row < row_count; ++row) {
      const auto* input = window.rows[row] + first + c;
      for (int64_t k = first_tap; k < end_tap; ++k, input += tap_step) {
        Vec values[kPixels];
        NNACL_UNROLL for (int i = 0; i < kPixels; ++i) {
          values[i] = channels.Input(input + i * pixel_step);
          if constexpr (kKind == WindowKind::kSum) sums[i] += values[i];
          if constexpr (kKind == WindowKind::kMax) sums[i] = Larger(values[i], sums[i]);
        }
        if constexpr (kKind == WindowKind::kDepthwise)
          AddWeighted<kGroup>(sums, values, channels, row * window.kernel_width + k);
      }
    }
    NNACL_UNROLL for (int i = 0; i < kPixels; ++i) {
      if constexpr (kKind == WindowKind::kDepthwise && Channels::kTakesResidual) {
        if (const Matrix& residual = window.epilogue.residual; residual.data)
          sums[i] += channels.Input(residual.data + (x + i) * residual.row_stride + c);
      }
      channels.Put((x + i) * y_stride, sums[i]);
    }
  }
}

// Any window: several pixels at once inside the input, and one at a time at its edges. It starts at the channel
// `begin`.
template <typename Channels, WindowKind kKind, int kGroup = 1>
[[gnu::noinline]] void AnyWindow(const typename Channels::Window& window, int64_t begin = 0) {
  constexpr int kPixels = 6;
  const auto first_pixel_of = [&](int64_t x) { return window.first_pixel + x * window.stride; };
  const int64_t reach = (window.kernel_width - 1) * window.dilation;
  const auto is_inside = [&](int64_t x) {
    return x < window.y.rows && first_pixel_of(x) >= 0 && first_pixel_of(x) + reach < window.input_width;
  };
  for (int64_t x = 0; x < window.y.rows;) {
    if (is_inside(x) && is_inside(x + kPixels - 1)) {
      ComputePixels<Channels, kKind, kGroup, kPixels>(window, begin, x, 0, window.kernel_width);
      x += kPixels;
    } else if (is_inside(x) && is_inside(x + kPixels / 2 - 1)) {
      ComputePixels<Channels, kKind, kGroup, kPixels / 2>(window, begin, x, 0, window.kernel_width);
      x += kPixels / 2;
    } else {
      const auto first_tap_from = [&](int64_t pixel) {
        return (Max(pixel - first_pixel_of(x), 0) + window.dilation - 1) / window.dilation;
      };
      ComputePixels<Channels, kKind, kGroup, 1>(window, begin, x, first_tap_from(0),
                                                Min(first_tap_from(window.input_width), window.kernel_width));
      ++x;
    }
  }
}

template <typename Channels, int kGroup = kLanes / 2>
void GroupedWindow(const typename Channels::Window& window) {
  if (window.group == kGroup && (kGroup == 1 || Enabled(Variant::kGrouped)))
    return AnyWindow<Channels, WindowKind::kDepthwise, kGroup>(window);
  if constexpr (kGroup > 1) GroupedWindow<Channels, kGroup / 2>(window);
}

// Without a residual.
template <typename Channels>
bool TryCommonWindows(const typename Channels::Window& window) {
  return window.group == 1 && window.dilation == 1 &&
         (TryDepthwiseInRegisters<Channels, 3, 1>(window) || TryDepthwiseInRegisters<Channels, 3, 2>(window) ||
          TryDepthwiseInRegisters<Channels, 5, 1>(window) || TryDepthwiseInRegisters<Channels, 5, 2>(window));
}

}  // namespace nnacl::NNACL_TIER

#endif  // NNACL_KERNELS_FLOAT_WINDOW_H_
