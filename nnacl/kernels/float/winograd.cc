// Winograd's transforms over images.
#include "nnacl/kernels/float/winograd.h"

#ifdef __aarch64__
#include "nnacl/kernels/float/winograd_fused_lanes.h"
#else
#include "nnacl/kernels/float/winograd_fused_broadcast.h"
#endif

namespace nnacl::NNACL_TIER {

void WinogradFusedGemm(Panels weights, int64_t channels, const Element* tile_groups, const WinogradTiles& products,
                       Element* scratch) {
  MultiplyGroups(weights, channels, tile_groups, products, scratch);
}

void WinogradWeightRow(Panels weights, int64_t channels, int64_t depth, int64_t columns, int64_t row, Element* points,
                       int64_t point_stride) {
  const int64_t tap_stride = channels * kPanel;
  Unrolled<kIn>(NNACL_WITH_INDEX(kRow) {
    for (int64_t n = 0; row == kRow && n < columns; n += kPanel, points += depth * kPanel) {
      const Element* panel = ColumnOf(weights, n);
#ifdef __aarch64__
      for (int64_t at = 0; at < depth * kPanel; at += kPair) {
        const auto low = WeightRow<kRow>(panel + at, tap_stride),
                   high = WeightRow<kRow>(panel + at + kLanes, tap_stride);
        ForEachPairOfPoints({{low.at[0], high.at[0]}, {low.at[1], high.at[1]}, {low.at[2], high.at[2]}},
                            [&](int j, const Pair& pair) { StoreRow(points + j * point_stride + at, pair); });
      }
      ReadsMemory();
#else
      for (int64_t at = 0; at < depth * kPanel; at += kLanes) {
        ForEachWeightPoint(WeightRow<kRow>(panel + at, tap_stride),
                           [&](int j, Vec point) { Store(points + j * point_stride + at, point); });
      }
#endif
    }
  });
}

void WinogradWeights(Panels weights, int64_t channels, int64_t depth, int64_t columns, Element* points,
                     int64_t point_stride) {
  const int64_t tap_stride = channels * kPanel;
  for (int64_t n = 0; n < columns; n += kPanel, points += depth * kPanel) {
    const Element* panel = ColumnOf(weights, n);
    for (int64_t at = 0; at < depth * kPanel; at += kLanes) {
      TransformSquare<kTaps, kIn, TransformWeights>(
          [&](int i, int j) { return Load(panel + (i * kTaps + j) * tap_stride + at); },
          PointWriter{points + at, point_stride});
    }
  }
}

void WinogradInput(const Element* image, const WinogradTiles& tiles) {
  TransformTiles<kIn, TransformInput>(image, tiles);
  if (tiles.is_group) ArrangeGroup(tiles);
}

void WinogradOutput(const WinogradTiles& given, const Epilogue& epilogue, Element* image) {
  const WinogradTiles tiles = given;
  const int64_t row_stride = tiles.width * tiles.pixel_stride;
  const Bounds bounds(epilogue.activation);
  const Element* residual = epilogue.residual.data;
  for (int64_t t = 0; t < tiles.count; ++t) {
    const int64_t top = (tiles.first + t) / tiles.tiles_per_row * kOut,
                  left = (tiles.first + t) % tiles.tiles_per_row * kOut;
    const int64_t rows = Min(kOut, tiles.height - top), columns = Min(kOut, tiles.width - left);
    const int64_t corner = top * row_stride + left * tiles.pixel_stride;
    int64_t c = 0;
    // Without masks, each load and store that may be partial costs a branch.
    for (; kHasLaneTiles && rows == kOut && columns == kOut && c + kLanes <= tiles.channels; c += kLanes) {
      const Vec bias = epilogue.bias ? Load(epilogue.bias + c) : Vec{};
      const auto transform = [&](const auto& addend) __attribute__((always_inline)) {
        int64_t at = 0;
        TransformSquare<kIn, kOut, TransformOutput>(
            SquareReader{tiles.points + t * tiles.tile_stride + c, kIn * tiles.point_stride, tiles.point_stride},
            [&](int i, int j, Vec value) {
              at = j == 0 ? corner + c + i * row_stride : at + tiles.pixel_stride;
              asm("" : "+r"(at));
              Store(image + at, bounds.Apply(value * Splat(1 / (kOutputGain * kOutputGain)) + addend(at)));
            });
      };
      residual ? transform([&](int64_t at) { return bias + Load(residual + at); })
               : transform([&](int64_t) { return bias; });
    }
    for (; c < tiles.channels; c += kLanes) {
      const Part part(tiles.channels - c);
      const Element* points = tiles.points + t * tiles.tile_stride + c;
      const Vec bias = epilogue.bias ? Load(epilogue.bias + c, part) : Vec{};
      const auto store = [&](int i, int j, Vec value) {
        if (i >= rows || j >= columns) return;
        const int64_t at = corner + i * row_stride + j * tiles.pixel_stride + c;
        value *= Splat(1 / (kOutputGain * kOutputGain));
        Store(image + at, bounds.Apply(value + (residual ? bias + Load(residual + at, part) : bias)), part);
      };
      TransformSquare<kIn, kOut, TransformOutput>(
          [&](int i, int j) { return Load(points + (i * kIn + j) * tiles.point_stride, part); }, store);
    }
    for (int64_t i = 0; i < rows; ++i) {
      ActivateAfterwards(epilogue.activation,
                         {image + corner + i * row_stride, tiles.pixel_stride, columns, tiles.channels});
    }
  }
}

}  // namespace nnacl::NNACL_TIER
