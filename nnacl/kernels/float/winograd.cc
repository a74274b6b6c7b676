// Winograd's transforms over images.
#include "nnacl/kernels/float/winograd.h"

namespace nnacl::NNACL_TIER {
namespace {

constexpr int kGroupPanel = kWinogradPoints * kWinogradGroup * kPanel;

// One row of the 6 x 6 points and the rows after it, for one vector of columns. It fetches the next panel meanwhile.
template <int kRow = 0>
NNACL_INLINE void MultiplyGroup(const Element* weights, int64_t channels, const Element* tile_group, Element* products,
                                const WinogradTiles& layout, const Element*& ahead, int64_t ahead_step) {
  const int64_t tap_stride = channels * kPanel;
  Vec sums[kIn][kWinogradGroup]{};
  for (int64_t first = 0; first < channels; first += kPanel) {
    const Element *taps = weights + first * kPanel,
                  *inputs = tile_group + first / kPanel * kGroupPanel + kRow * kIn * kWinogradGroup * kPanel;
    for (const Element* end = inputs + Min(kPanel, channels - first); inputs != end;
         ++inputs, taps += kPanel, ahead += ahead_step) {
      __builtin_prefetch(ahead, 0, 2);
      __builtin_prefetch(ahead + kPanel, 0, 2);
      Line<kTaps> row;
      NNACL_UNROLL for (int j = 0; j < kTaps; ++j) {
        const auto tap = [&](int i) { return Load(taps + (i * kTaps + j) * tap_stride); };
        row.at[j] = TransformWeights({{tap(0), tap(1), tap(2)}}).at[kRow];
      }
      const Line<kIn> points = TransformWeights(row);
      NNACL_UNROLL for (int j = 0; j < kIn; ++j) {
        NNACL_UNROLL for (int t = 0; t < kWinogradGroup; ++t) sums[j][t] =
            Fma(Splat(inputs[(j * kWinogradGroup + t) * kPanel]), points.at[j], sums[j][t]);
      }
    }
  }
  NNACL_UNROLL for (int j = 0; j < kIn; ++j) {
    NNACL_UNROLL for (int t = 0; t < kWinogradGroup; ++t)
        Store(products + (kRow * kIn + j) * layout.point_stride + t * layout.tile_stride, sums[j][t]);
  }
  if constexpr (kRow + 1 < kIn)
    MultiplyGroup<kRow + 1>(weights, channels, tile_group, products, layout, ahead, ahead_step);
}

}  // namespace

void WinogradFusedGemm(Panels weights, int64_t channels, const Element* tile_groups, const WinogradTiles& products) {
  const int64_t count = (products.count + kWinogradGroup - 1) / kWinogradGroup,
                group_size = (channels + kPanel - 1) / kPanel * kGroupPanel;
  const int64_t passes = count * kIn * (kPanel / kLanes), ahead_step = (kTaps * kTaps * kPanel + passes - 1) / passes;
  const Element* ahead = ColumnOf(weights, kPanel);
  for (int64_t tile_group = 0; tile_group < count; ++tile_group) {
    for (int64_t n = 0; n < products.channels; n += kLanes) {
      MultiplyGroup(ColumnOf(weights, n), channels, tile_groups + tile_group * group_size,
                    products.points + tile_group * kWinogradGroup * products.tile_stride + n, products, ahead,
                    ahead_step);
    }
  }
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
    for (int64_t c = 0; c < tiles.channels; c += kLanes) {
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
