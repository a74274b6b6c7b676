// A network's first convolution, which has few channels and often few filters. The GEMM would copy the image to pad it,
// and its narrow tile loads an input for each product. Here the pixels lie at constant offsets, so a tile holds many,
// and an input serves all the windows that cover it.
#include "nnacl/kernels/float/window_tile.h"

#ifdef __AVX2__

namespace nnacl::NNACL_TIER {
namespace {

// The sums share 16 registers with a row of taps and an input, unless there are 32.
constexpr int StemTilePixels(int width) { return kLanes == kPanel ? 16 : 15 - width; }

// With kIsInside, the tile is whole and none of its columns is padding.
template <int kWidth, int kStride, int kPixelStride, bool kIsInside>
[[gnu::noinline]] void StemTile(const WindowArgs& window, int64_t channel_stride, int64_t x) {
  constexpr int kPixels = StemTilePixels(kWidth), kColumns = (kPixels - 1) * kStride + kWidth;
  const int64_t channels = window.group, filters = window.y.columns, y_stride = window.y.row_stride,
                count = Min(window.y.rows - x, kPixels), left = window.first_pixel + x * kStride;
  uint64_t columns = ColumnsWithin(left, (count - 1) * kStride + kWidth, window.input_width);
  // The image comes from far away, so each line fetches one that a later row of the output will read.
  const int64_t ahead = window.row_count > 1 ? 2 * kStride * (window.rows[1] - window.rows[0]) : 0;
  const Bounds bounds(window.epilogue.activation);
  for (int64_t filter = 0; filter < filters; filter += kLanes) {
    const Part part(filters - filter);
    const Vec start = window.epilogue.bias ? Load(window.epilogue.bias + filter, part) : Vec{};
    Vec sums[kPixels];
    NNACL_UNROLL for (Vec& sum : sums) sum = start;
    const Element* weights = ColumnOf(window.weights, filter) + window.first_weight * kPanel;
    for (int64_t row = 0; row < window.row_count; ++row, weights += (kWidth - 1) * channels * kPanel) {
      for (int64_t c = 0; c < channels; ++c, weights += kPanel) {
        const Element* line = window.rows[row] + c * channel_stride + left * kPixelStride;
        if (c == 0 || kPixelStride == 1) {
          NNACL_UNROLL for (int at = 0; at < kPixels * kStride * kPixelStride; at += kPanel)
              __builtin_prefetch(line + ahead + at, 0, 2);
        }
        // Otherwise the compiler keeps the outcome of each test, on the stack.
        asm("" : "+r"(columns));
        Vec taps[kWidth];
        NNACL_UNROLL for (int tap = 0; tap < kWidth; ++tap) taps[tap] = Load(weights + tap * channels * kPanel);
        NNACL_UNROLL for (int column = 0; column < kColumns; ++column) {
          if (!kIsInside && (columns >> column & 1) == 0) [[unlikely]]
            continue;
          const Vec input = Splat(line[column * kPixelStride]);
          NNACL_UNROLL for (int i = 0; i < kPixels; ++i) {
            if (const int tap = column - i * kStride; tap >= 0 && tap < kWidth) Accumulate(sums[i], input, taps[tap]);
          }
        }
      }
    }
    Element* y = window.y.data + x * y_stride + filter;
    NNACL_UNROLL for (int i = 0; i < kPixels; ++i, y += y_stride) {
      if (!kIsInside && i == count) break;
      Store(y, bounds.Apply(sums[i]), part);
    }
  }
}

template <int kWidth, int kStride, int kPixelStride>
void StemTiles(const WindowArgs& window, int64_t channel_stride) {
  for (int64_t x = 0; x < window.y.rows; x += StemTilePixels(kWidth)) {
    if (IsTileInside(window, x, StemTilePixels(kWidth))) {
      StemTile<kWidth, kStride, kPixelStride, true>(window, channel_stride, x);
    } else {
      StemTile<kWidth, kStride, kPixelStride, false>(window, channel_stride, x);
    }
  }
}

template <int kPixelStride>
void StemOfLayout(const WindowArgs& window, int64_t channel_stride) {
  if (window.kernel_width == 5) return StemTiles<5, 2, kPixelStride>(window, channel_stride);
  (window.stride == 2 ? StemTiles<3, 2, kPixelStride> : StemTiles<3, 1, kPixelStride>)(window, channel_stride);
}

}  // namespace

void StemRow(const WindowArgs& window, int64_t channel_stride) {
  (window.pixel_stride == 1 ? StemOfLayout<1> : StemOfLayout<3>)(window, channel_stride);
  ActivateAfterwards(window.epilogue.activation, window.y);
}

}  // namespace nnacl::NNACL_TIER

#endif  // __AVX2__
