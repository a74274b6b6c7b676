// Keeps each output of Winograd's method to the inputs in its window.
//
// The transforms mix all the inputs of a tile, and count on those outside a window to cancel. They do so only up to the
// rounding of the tile's largest input, and an infinity or a NaN never does. So a tile is *uneven*, and is computed
// directly, if any of its windows is far smaller than that input. This depends on the tile's own inputs alone, and not
// on how the work is cut.
#ifndef NNACL_DRIVERS_WINOGRAD_GUARD_H_
#define NNACL_DRIVERS_WINOGRAD_GUARD_H_

#include <bit>
#include <bitset>

#include "nnacl/drivers/floats.h"
#include "nnacl/drivers/geometry.h"

namespace nnacl::drivers::inline NNACL_DRIVER_ELEMENT {

class WinogradGuard {
 public:
  static constexpr Index kMaxTiles = 192;

  // A run of tiles of one image, which starts at the first input channel of a group.
  struct Tiles {
    const Element* image;
    Index first, count;
    std::bitset<kMaxTiles> uneven;
  };

  // The outputs of a tile that exist. Its rows lie `spacing` apart.
  struct Outputs {
    Index top, left, rows, columns;
  };

  // Tiles of a sequence interleave, as in Winograd1dTiles. For an image, `spacing` is 1. The geometry is borrowed.
  WinogradGuard(const Geometry& geometry, Index spacing, const Microkernels& with);

  // What Inspect and WriteOutputs need.
  static Index ScratchElements(const Geometry& geometry, Index spacing);

  Tiles Inspect(const Element* image, Index first, Index count, Element* scratch) const;

  // Writes the tiles' share of `y`, a strip of the whole output image. `transform(index, count)` does it for each run
  // of even tiles, before `scratch` is touched.
  template <typename Transform>
  void WriteOutputs(const Tiles& tiles, const Panels& weights, const Epilogue& epilogue, const Block& y,
                    Element* scratch, const Transform& transform) const {
    if (tiles.uneven.none()) return transform(0, tiles.count);
    for (Index begin = 0, end = 0; begin < tiles.count; begin = ++end) {
      while (end < tiles.count && !tiles.uneven[end]) ++end;
      if (end > begin) transform(begin, end - begin);
    }
    for (Index i = 0; i < tiles.count; ++i) {
      if (tiles.uneven[i]) Convolve(tiles.image, OutputsOf(tiles.first + i), weights, epilogue, y, scratch);
    }
  }

  Outputs OutputsOf(Index tile) const;
  // Writes an output's window as [taps][channels], with zeros for the padding.
  void CopyWindow(const Element* image, Index row, Index column, Index channels, Element* window) const;

 private:
  // The largest magnitude among the channels of each pixel, from the input row `top` on.
  struct Maxima {
    uint32_t* data;
    Index top;
    MagnitudeRange range;
  };

  template <typename Visit>
  void ForEachTap(Index row, Index column, const Visit& visit) const;
  Maxima FindMaxima(const Element* image, Index first, Index end, Element* scratch) const;
  MagnitudeRange RangeOfWindows(Index tile, const Maxima& maxima) const;
  void Convolve(const Element* image, const Outputs& outputs, const Panels& weights, const Epilogue& epilogue,
                const Block& y, Element* scratch) const;

  const Geometry& geometry_;
  const Microkernels with_;
  const Index spacing_, tile_width_, tiles_per_row_;
  // Whether neighbouring tiles read one range of a sequence, with few gaps.
  const bool reads_one_range_;
  const bool may_have_empty_windows_;
};

// From this spacing on, a block of tiles leaves wide gaps in the range that it reads.
inline constexpr Index kWideSpacing = 32;

inline bool ReadsOneRange(const Geometry& geometry, Index spacing) {
  return geometry.is_sequence() && spacing < kWideSpacing;
}

// Whether windows with this range of maxima may share a tile.
inline bool IsEven(const MagnitudeRange& windows) {
  // The ratio costs the smallest window four bits at most. The difference of two floats' bits stands for their ratio.
  constexpr uint32_t kMaxRatio = std::bit_cast<uint32_t>(16.0F) - std::bit_cast<uint32_t>(1.0F);
  // The transforms enlarge their operands some thousand times, and must not overflow where a direct sum does not.
  constexpr auto kMaxMagnitude = std::bit_cast<uint32_t>(0x1p64F);
  if (windows.max == 0) return true;
  return windows.min > 0 && windows.max <= kMaxMagnitude && windows.max <= uint64_t{windows.min} + kMaxRatio;
}

inline bool MayMissInput(const WindowAxis& axis) {
  return axis.pad_begin >= axis.extent() || FirstInput(axis, axis.output - 1) >= axis.input ||
         axis.dilation > axis.input;
}

inline WinogradGuard::WinogradGuard(const Geometry& geometry, Index spacing, const Microkernels& with)
    : geometry_(geometry),
      with_(with),
      spacing_(spacing),
      tile_width_(geometry.is_sequence() ? 1 : kWinogradOutputs),
      tiles_per_row_(geometry.is_sequence() ? spacing : CeilDiv(geometry.x.output, kWinogradOutputs)),
      reads_one_range_(ReadsOneRange(geometry, spacing)),
      may_have_empty_windows_(MayMissInput(geometry.y) || MayMissInput(geometry.x)) {}

inline Index WinogradGuard::ScratchElements(const Geometry& geometry, Index spacing) {
  const Index outputs = kWinogradOutputs * (ReadsOneRange(geometry, spacing) ? kMaxTiles + 2 * spacing : spacing);
  const Index maxima = Min(InputsUnder(geometry.y, outputs), geometry.y.input) * geometry.x.input;
  return Max(maxima * Index{sizeof(uint32_t)} / kElementSize,
             kWinogradOutputs * geometry.taps() * geometry.group_channels());
}

inline WinogradGuard::Outputs WinogradGuard::OutputsOf(Index tile) const {
  const Index place = tile % tiles_per_row_,
              top = tile / tiles_per_row_ * kWinogradOutputs * spacing_ + place % spacing_,
              left = geometry_.is_sequence() ? 0 : place * kWinogradOutputs;
  const Index rows = CeilDiv(Max(geometry_.y.output - top, 0), spacing_);
  return {.top = top,
          .left = left,
          .rows = Min(rows, kWinogradOutputs),
          .columns = std::min(geometry_.x.output - left, tile_width_)};
}

// Calls `visit(tap, input row, input column)` for the taps of an output's window that lie within the input.
template <typename Visit>
void WinogradGuard::ForEachTap(Index row, Index column, const Visit& visit) const {
  const WindowAxis &y = geometry_.y, &x = geometry_.x;
  for (Index ky = 0, i = FirstInput(y, row); ky < y.kernel; ++ky, i += y.dilation) {
    if (i < 0 || i >= y.input) continue;
    for (Index kx = 0, j = FirstInput(x, column); kx < x.kernel; ++kx, j += x.dilation) {
      if (j >= 0 && j < x.input) visit(ky * x.kernel + kx, i, j);
    }
  }
}

// Of at least the pixels that these tiles read. They lie in one row of tiles, unless they read one range.
inline WinogradGuard::Maxima WinogradGuard::FindMaxima(const Element* image, Index first, Index end,
                                                       Element* scratch) const {
  const WindowAxis &y = geometry_.y, &x = geometry_.x;
  const Outputs corner = OutputsOf(reads_one_range_ ? first - first % spacing_ : first);
  const Index top = FirstInput(y, corner.top);
  Maxima maxima{reinterpret_cast<uint32_t*>(scratch), Max(top, 0), {}};
  // A line is a row of an image, or the whole of a sequence.
  const auto measure = [&](Index line, Index length, Index from, Index count) {
    const Index begin = line + Max(from, 0), pixels = line + std::min(from + count, length) - begin;
    if (pixels <= 0) return;
    with_.kernels.MaxMagnitudeOfEachRow({image + begin * geometry_.strides.pixel, geometry_.strides.pixel}, pixels,
                                        geometry_.group_channels(), maxima.data + (begin - maxima.top * x.input),
                                        maxima.range);
  };
  if (reads_one_range_) {
    measure(0, y.input, top, InputsUnder(y, RoundUp(end, spacing_) * kWinogradOutputs - corner.top));
  } else if (geometry_.is_sequence()) {
    for (Index offset = 0; offset < InputsUnder(y, (kWinogradOutputs - 1) * spacing_ + 1); offset += y.dilation)
      measure(0, y.input, top + offset, (end - first - 1) * y.stride + 1);
  } else {
    for (Index row = maxima.top; row < std::min(top + kWinogradInputs, y.input); ++row)
      measure(row * x.input, x.input, FirstInput(x, corner.left), InputsUnder(x, (end - first) * kWinogradOutputs));
  }
  return maxima;
}

// A tile also reads the windows of outputs beyond the edge, which need not be accurate.
inline MagnitudeRange WinogradGuard::RangeOfWindows(Index tile, const Maxima& maxima) const {
  const Outputs outputs = OutputsOf(tile);
  MagnitudeRange range;
  for (Index i = 0; i < kWinogradOutputs; ++i) {
    for (Index j = 0; j < tile_width_; ++j) {
      uint32_t maximum = 0;
      ForEachTap(outputs.top + i * spacing_, outputs.left + j, [&](Index /*tap*/, Index row, Index column) {
        maximum = std::max(maximum, maxima.data[(row - maxima.top) * geometry_.x.input + column]);
      });
      range.max = std::max(range.max, maximum);
      if (i < outputs.rows && j < outputs.columns) range.min = std::min(range.min, maximum);
    }
  }
  return range;
}

inline WinogradGuard::Tiles WinogradGuard::Inspect(const Element* image, Index first, Index count,
                                                   Element* scratch) const {
  Tiles tiles{image, first, count, {}};
  for (Index begin = first, end = 0; begin < first + count; begin = end) {
    end = reads_one_range_ ? first + count : std::min(first + count, RoundUp(begin + 1, tiles_per_row_));
    const Maxima maxima = FindMaxima(image, begin, end, scratch);
    // Where all the pixels are alike, so are the windows.
    if (!may_have_empty_windows_ && IsEven(maxima.range)) continue;
    for (Index tile = begin; tile < end; ++tile) tiles.uneven[tile - first] = !IsEven(RangeOfWindows(tile, maxima));
  }
  return tiles;
}

inline void WinogradGuard::CopyWindow(const Element* image, Index row, Index column, Index channels,
                                      Element* window) const {
  std::fill_n(window, geometry_.taps() * channels, Element{});
  ForEachTap(row, column, [&](Index tap, Index i, Index j) {
    std::copy_n(image + i * geometry_.strides.row + j * geometry_.strides.pixel, channels, window + tap * channels);
  });
}

// One product for each column of the tile, whose outputs are evenly spaced.
inline void WinogradGuard::Convolve(const Element* image, const Outputs& outputs, const Panels& weights,
                                    const Epilogue& epilogue, const Block& y, Element* scratch) const {
  const Index channels = geometry_.group_channels(), depth = geometry_.taps() * channels;
  const int64_t stride = spacing_ * geometry_.x.output * y.row_stride;
  for (Index column = outputs.left; column < outputs.left + outputs.columns && outputs.rows > 0; ++column) {
    for (Index i = 0; i < outputs.rows; ++i)
      CopyWindow(image, outputs.top + i * spacing_, column, channels, scratch + i * depth);
    const int64_t start = (outputs.top * geometry_.x.output + column) * y.row_stride;
    const Matrix residual{epilogue.residual.data ? epilogue.residual.data + start : nullptr, stride};
    Gemm(with_, {.c = {y.data + start, stride, outputs.rows, y.columns},
                 .depth = depth,
                 .a = scratch,
                 .a_stride = depth,
                 .b = weights,
                 .epilogue = {epilogue.bias, residual, epilogue.activation}});
  }
}

}  // namespace nnacl::drivers::inline NNACL_DRIVER_ELEMENT

#endif  // NNACL_DRIVERS_WINOGRAD_GUARD_H_
