#include "runtime/providers/native/conv/winograd_guard.h"

#include <bit>

namespace linnet::native::inline LINNET_ELEMENT {
namespace {

using nnacl::kWinogradInputs, nnacl::kWinogradOutputs, nnacl::MagnitudeRange;

// From this spacing on, a block of tiles leaves wide gaps in the range that it reads.
constexpr int64_t kWideSpacing = 32;

// Whether windows with this range of maxima may share a tile.
bool IsEven(const MagnitudeRange& windows) {
  // The ratio costs the smallest window four bits at most. The difference of two floats' bits stands for their ratio.
  constexpr uint32_t kMaxRatio = std::bit_cast<uint32_t>(16.0F) - std::bit_cast<uint32_t>(1.0F);
  // The transforms enlarge their operands some thousand times, and must not overflow where a direct sum does not.
  constexpr auto kMaxMagnitude = std::bit_cast<uint32_t>(0x1p64F);
  if (windows.max == 0) return true;
  return windows.min > 0 && windows.max <= kMaxMagnitude && windows.max <= uint64_t{windows.min} + kMaxRatio;
}

bool MayMissInput(const WindowAxis& axis) {
  return axis.pad_begin >= axis.extent() || FirstInput(axis, axis.output - 1) >= axis.input ||
         axis.dilation > axis.input;
}

}  // namespace

WinogradGuard::WinogradGuard(const Geometry& geometry, int64_t spacing, const Kernels& kernels)
    : geometry_(geometry),
      kernels_(kernels),
      spacing_(spacing),
      tile_width_(geometry.is_sequence() ? 1 : kWinogradOutputs),
      tiles_per_row_(geometry.is_sequence() ? spacing : CeilDiv(geometry.x.output, kWinogradOutputs)),
      reads_one_range_(geometry.is_sequence() && spacing < kWideSpacing),
      may_have_empty_windows_(MayMissInput(geometry.y) || MayMissInput(geometry.x)) {}

int64_t WinogradGuard::scratch_elements() const {
  const int64_t outputs = kWinogradOutputs * (reads_one_range_ ? kMaxTiles + 2 * spacing_ : spacing_);
  const int64_t maxima = std::min(InputsUnder(geometry_.y, outputs), geometry_.y.input) * geometry_.x.input;
  return std::max(maxima * int64_t{sizeof(uint32_t)} / kElementSize,
                  kWinogradOutputs * geometry_.taps() * geometry_.group_channels());
}

WinogradGuard::Outputs WinogradGuard::OutputsOf(int64_t tile) const {
  const int64_t place = tile % tiles_per_row_,
                top = tile / tiles_per_row_ * kWinogradOutputs * spacing_ + place % spacing_,
                left = geometry_.is_sequence() ? 0 : place * kWinogradOutputs;
  const int64_t rows = CeilDiv(std::max<int64_t>(geometry_.y.output - top, 0), spacing_);
  return {.top = top,
          .left = left,
          .rows = std::min<int64_t>(rows, kWinogradOutputs),
          .columns = std::min(geometry_.x.output - left, tile_width_)};
}

// Calls `visit(tap, input row, input column)` for the taps of an output's window that lie within the input.
template <typename Visit>
void WinogradGuard::ForEachTap(int64_t row, int64_t column, const Visit& visit) const {
  const WindowAxis &y = geometry_.y, &x = geometry_.x;
  for (int64_t ky = 0, i = FirstInput(y, row); ky < y.kernel; ++ky, i += y.dilation) {
    if (i < 0 || i >= y.input) continue;
    for (int64_t kx = 0, j = FirstInput(x, column); kx < x.kernel; ++kx, j += x.dilation) {
      if (j >= 0 && j < x.input) visit(ky * x.kernel + kx, i, j);
    }
  }
}

// Of at least the pixels that these tiles read. They lie in one row of tiles, unless they read one range.
WinogradGuard::Maxima WinogradGuard::FindMaxima(const Element* image, int64_t first, int64_t end,
                                                Element* scratch) const {
  const WindowAxis &y = geometry_.y, &x = geometry_.x;
  const Outputs corner = OutputsOf(reads_one_range_ ? first - first % spacing_ : first);
  const int64_t top = FirstInput(y, corner.top);
  Maxima maxima{reinterpret_cast<uint32_t*>(scratch), std::max<int64_t>(top, 0), {}};
  // A line is a row of an image, or the whole of a sequence.
  const auto measure = [&](int64_t line, int64_t length, int64_t from, int64_t count) {
    const int64_t begin = line + std::max<int64_t>(from, 0), pixels = line + std::min(from + count, length) - begin;
    if (pixels <= 0) return;
    kernels_.MaxMagnitudeOfEachRow({image + begin * geometry_.strides.pixel, geometry_.strides.pixel}, pixels,
                                   geometry_.group_channels(), maxima.data + (begin - maxima.top * x.input),
                                   maxima.range);
  };
  if (reads_one_range_) {
    measure(0, y.input, top, InputsUnder(y, RoundUp(end, spacing_) * kWinogradOutputs - corner.top));
  } else if (geometry_.is_sequence()) {
    for (int64_t offset = 0; offset < InputsUnder(y, (kWinogradOutputs - 1) * spacing_ + 1); offset += y.dilation)
      measure(0, y.input, top + offset, (end - first - 1) * y.stride + 1);
  } else {
    for (int64_t row = maxima.top; row < std::min(top + kWinogradInputs, y.input); ++row)
      measure(row * x.input, x.input, FirstInput(x, corner.left), InputsUnder(x, (end - first) * kWinogradOutputs));
  }
  return maxima;
}

// A tile also reads the windows of outputs beyond the edge, which need not be accurate.
MagnitudeRange WinogradGuard::RangeOfWindows(int64_t tile, const Maxima& maxima) const {
  const Outputs outputs = OutputsOf(tile);
  MagnitudeRange range;
  for (int64_t i = 0; i < kWinogradOutputs; ++i) {
    for (int64_t j = 0; j < tile_width_; ++j) {
      uint32_t maximum = 0;
      ForEachTap(outputs.top + i * spacing_, outputs.left + j, [&](int64_t /*tap*/, int64_t row, int64_t column) {
        maximum = std::max(maximum, maxima.data[(row - maxima.top) * geometry_.x.input + column]);
      });
      range.max = std::max(range.max, maximum);
      if (i < outputs.rows && j < outputs.columns) range.min = std::min(range.min, maximum);
    }
  }
  return range;
}

WinogradGuard::Tiles WinogradGuard::Inspect(const Element* image, int64_t first, int64_t count,
                                            Element* scratch) const {
  Tiles tiles{image, first, count, {}};
  for (int64_t begin = first, end = 0; begin < first + count; begin = end) {
    end = reads_one_range_ ? first + count : std::min(first + count, RoundUp(begin + 1, tiles_per_row_));
    const Maxima maxima = FindMaxima(image, begin, end, scratch);
    // Where all the pixels are alike, so are the windows.
    if (!may_have_empty_windows_ && IsEven(maxima.range)) continue;
    for (int64_t tile = begin; tile < end; ++tile) tiles.uneven[tile - first] = !IsEven(RangeOfWindows(tile, maxima));
  }
  return tiles;
}

void WinogradGuard::CopyWindow(const Element* image, int64_t row, int64_t column, int64_t channels,
                               Element* window) const {
  std::fill_n(window, geometry_.taps() * channels, Element{});
  ForEachTap(row, column, [&](int64_t tap, int64_t i, int64_t j) {
    std::copy_n(image + i * geometry_.strides.row + j * geometry_.strides.pixel, channels, window + tap * channels);
  });
}

// One product for each column of the tile, whose outputs are evenly spaced.
void WinogradGuard::Convolve(const Element* image, const Outputs& outputs, const Panels& weights,
                             const Epilogue& epilogue, const Block& y, Element* scratch) const {
  const int64_t channels = geometry_.group_channels(), depth = geometry_.taps() * channels;
  const int64_t stride = spacing_ * geometry_.x.output * y.row_stride;
  for (int64_t column = outputs.left; column < outputs.left + outputs.columns && outputs.rows > 0; ++column) {
    for (int64_t i = 0; i < outputs.rows; ++i)
      CopyWindow(image, outputs.top + i * spacing_, column, channels, scratch + i * depth);
    const int64_t start = (outputs.top * geometry_.x.output + column) * y.row_stride;
    const Matrix residual{epilogue.residual.data ? epilogue.residual.data + start : nullptr, stride};
    Gemm(kernels_, {.c = {y.data + start, stride, outputs.rows, y.columns},
                    .depth = depth,
                    .a = scratch,
                    .a_stride = depth,
                    .b = weights,
                    .epilogue = {epilogue.bias, residual, epilogue.activation}});
  }
}

}  // namespace linnet::native::inline LINNET_ELEMENT
