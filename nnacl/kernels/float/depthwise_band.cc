// Depthwise convolutions with a square window, several rows at a time. Row by row, each input would come from L2 once
// for each row of the window, and on wide vectors that takes longer than its products.
//
//   for each tile of rows and pixels, and each vector of channels      its sums stay in registers
//     for each row of the input under the tile                         so do the weights that meet this row
//       for each pixel of that row, and each output that it reaches    sum += input * weight
#include "nnacl/kernels/float/window_tile.h"

#ifdef __AVX2__

namespace nnacl::NNACL_TIER {
namespace {

constexpr int kRegisters = kLanes == 16 ? 32 : 16;

// Most networks end on maps of 28, 14 and 7 pixels.
constexpr int DepthwiseTilePixels(int side) { return kRegisters == 16 && side == 3 ? 4 : 7; }
// Each takes a register for each pixel and each tap of a row. One more is for the input.
constexpr int DepthwiseTileRows(int side) { return (kRegisters - 1) / (DepthwiseTilePixels(side) + side); }

// `rows` and `y` start at the tile's first row. With kIsInside, it is whole and none of its columns is padding.
template <int kSide, int kStride, int kRows, bool kIsInside>
[[gnu::noinline]] void DepthwiseTile(const WindowArgs& window, const Element* const* rows, Element* y, int64_t x) {
  constexpr int kPixels = DepthwiseTilePixels(kSide), kColumns = (kPixels - 1) * kStride + kSide;
  const int64_t pixel_stride = window.pixel_stride, y_stride = window.y.row_stride, channels = window.y.columns,
                y_line = window.y.rows * y_stride, count = Min(window.y.rows - x, kPixels),
                left = window.first_pixel + x * kStride;
  uint64_t columns = ColumnsWithin(left, (count - 1) * kStride + kSide, window.input_width);
  const Bounds bounds(window.epilogue.activation);
  const Element* bias = window.epilogue.bias;
  const Panels panels = window.weights;
  for (int64_t c = 0; c < channels; c += kLanes) {
    const std::conditional_t<kLanes == kPanel, Part, Whole> part(channels - c);
    const Element* weights = ColumnOf(panels, c);
    const Vec start = bias ? Load(bias + c, part) : Vec{};
    Vec sums[kRows][kPixels];
    NNACL_UNROLL for (int i = 0; i < kRows * kPixels; ++i) sums[i / kPixels][i % kPixels] = start;
    NNACL_UNROLL for (int r = 0; r < (kRows - 1) * kStride + kSide; ++r) {
      if (!rows[r]) [[unlikely]]
        continue;
      const auto meets = [r](int row) { return r >= row * kStride && r - row * kStride < kSide; };
      // Otherwise the compiler keeps weights, addresses and tests from row to row, on the stack.
      asm("" : "+r"(weights), "+r"(columns));
      Vec taps[kRows][kSide]{};
      NNACL_UNROLL for (int i = 0; i < kRows * kSide; ++i) {
        if (meets(i / kSide))
          taps[i / kSide][i % kSide] = Load(weights + ((r - i / kSide * kStride) * kSide + i % kSide) * kPanel);
      }
      int64_t at = left * pixel_stride + c;
      const Element* row = rows[r];
      NNACL_UNROLL for (int column = 0; column < kColumns; ++column, at += pixel_stride) {
        asm("" : "+r"(at));
        if (!kIsInside && (columns >> column & 1) == 0) [[unlikely]]
          continue;
        const Vec input = Load(row + at, part);
        NNACL_UNROLL for (int i = 0; i < kRows * kPixels; ++i) {
          if (const int tap = column - i % kPixels * kStride; meets(i / kPixels) && tap >= 0 && tap < kSide)
            Accumulate(sums[i / kPixels][i % kPixels], input, taps[i / kPixels][tap]);
        }
      }
    }
    Element* to = y + x * y_stride + c;
    NNACL_UNROLL for (int i = 0; i < kPixels; ++i, to += y_stride) {
      asm("" : "+r"(to));
      if (!kIsInside && i == count) break;
      NNACL_UNROLL for (int row = 0; row < kRows; ++row) Store(to + row * y_line, bounds.Apply(sums[row][i]), part);
    }
  }
}

// Takes the tallest tiles that leave no single row, and returns how many rows that is.
template <int kSide, int kStride, int kRows = DepthwiseTileRows(kSide)>
int64_t DepthwiseRows(const WindowArgs& window, const Element* const* rows, Element* y, int64_t rows_left) {
  if constexpr (kRows > 1) {
    if (rows_left < kRows || (kRows > 2 && rows_left == kRows + 1))
      return DepthwiseRows<kSide, kStride, kRows - 1>(window, rows, y, rows_left);
  }
  constexpr int kPixels = DepthwiseTilePixels(kSide);
  const Block& line = window.y;
  for (int64_t x = 0; x < line.rows; x += kPixels) {
    // Wider windows have products enough to hide the tests.
    if (kSide == 3 && IsTileInside(window, x, kPixels)) {
      DepthwiseTile<kSide, kStride, kRows, kSide == 3>(window, rows, y, x);
    } else {
      DepthwiseTile<kSide, kStride, kRows, false>(window, rows, y, x);
    }
  }
  ActivateAfterwards(window.epilogue.activation, {y, line.row_stride, kRows * line.rows, line.columns});
  return kRows;
}

}  // namespace

void DepthwiseBand(const WindowArgs& window, int64_t output_rows) {
  const bool is_strided = window.stride == 2;
  auto* convolve = DepthwiseRows<7, 1>;
  if (window.kernel_width == 3) convolve = is_strided ? DepthwiseRows<3, 2> : DepthwiseRows<3, 1>;
  if (window.kernel_width == 5) convolve = is_strided ? DepthwiseRows<5, 2> : DepthwiseRows<5, 1>;
  for (int64_t row = 0; row < output_rows;) {
    row += convolve(window, window.rows + row * window.stride,
                    window.y.data + row * window.y.rows * window.y.row_stride, output_rows - row);
  }
}

}  // namespace nnacl::NNACL_TIER

#endif  // __AVX2__
