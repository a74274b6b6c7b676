// Keeps each output of Winograd's method to the inputs in its window.
//
// The transforms mix all the inputs of a tile, and count on those outside a window to cancel. They do so only up to the
// rounding of the tile's largest input, and an infinity or a NaN never does. So a tile is *uneven*, and is computed
// directly, if any of its windows is far smaller than that input. This depends on the tile's own inputs alone, and not
// on how the work is cut.
#ifndef RUNTIME_PROVIDERS_NATIVE_CONV_WINOGRAD_GUARD_H_
#define RUNTIME_PROVIDERS_NATIVE_CONV_WINOGRAD_GUARD_H_

#include <bitset>

#include "runtime/providers/native/geometry.h"

namespace linnet::native::inline LINNET_ELEMENT {

class WinogradGuard {
 public:
  static constexpr int64_t kMaxTiles = 192;

  // A run of tiles of one image, which starts at the first input channel of a group.
  struct Tiles {
    const Element* image;
    int64_t first, count;
    std::bitset<kMaxTiles> uneven;
  };

  // The outputs of a tile that exist. Its rows lie `spacing` apart.
  struct Outputs {
    int64_t top, left, rows, columns;
  };

  // Tiles of a sequence interleave, as in nnacl::Winograd1dTiles. For an image, `spacing` is 1.
  WinogradGuard(const Geometry& geometry, int64_t spacing, const Kernels& kernels);

  // What Inspect and WriteOutputs need.
  int64_t scratch_elements() const;

  Tiles Inspect(const Element* image, int64_t first, int64_t count, Element* scratch) const;

  // Writes the tiles' share of `y`, a strip of the whole output image. `transform(index, count)` does it for each run
  // of even tiles, before `scratch` is touched.
  template <typename Transform>
  void WriteOutputs(const Tiles& tiles, const Panels& weights, const Epilogue& epilogue, const Block& y,
                    Element* scratch, const Transform& transform) const {
    if (tiles.uneven.none()) return transform(0, tiles.count);
    for (int64_t begin = 0, end = 0; begin < tiles.count; begin = ++end) {
      while (end < tiles.count && !tiles.uneven[end]) ++end;
      if (end > begin) transform(begin, end - begin);
    }
    for (int64_t i = 0; i < tiles.count; ++i) {
      if (tiles.uneven[i]) Convolve(tiles.image, OutputsOf(tiles.first + i), weights, epilogue, y, scratch);
    }
  }

  Outputs OutputsOf(int64_t tile) const;
  // Writes an output's window as [taps][channels], with zeros for the padding.
  void CopyWindow(const Element* image, int64_t row, int64_t column, int64_t channels, Element* window) const;

 private:
  // The largest magnitude among the channels of each pixel, from the input row `top` on.
  struct Maxima {
    uint32_t* data;
    int64_t top;
    nnacl::MagnitudeRange range;
  };

  template <typename Visit>
  void ForEachTap(int64_t row, int64_t column, const Visit& visit) const;
  Maxima FindMaxima(const Element* image, int64_t first, int64_t end, Element* scratch) const;
  nnacl::MagnitudeRange RangeOfWindows(int64_t tile, const Maxima& maxima) const;
  void Convolve(const Element* image, const Outputs& outputs, const Panels& weights, const Epilogue& epilogue,
                const Block& y, Element* scratch) const;

  const Geometry geometry_;
  const Kernels& kernels_;
  const int64_t spacing_, tile_width_, tiles_per_row_;
  // Whether neighbouring tiles read one range of a sequence, with few gaps.
  const bool reads_one_range_;
  const bool may_have_empty_windows_;
};

}  // namespace linnet::native::inline LINNET_ELEMENT

#endif  // RUNTIME_PROVIDERS_NATIVE_CONV_WINOGRAD_GUARD_H_
