// Winograd's transforms over sequences.
#include "nnacl/kernels/float/winograd.h"

namespace nnacl::NNACL_TIER {
namespace {

// Calls `visit(the tile's first place, its points)` for each tile.
template <typename Visit>
NNACL_INLINE void ForEachTile(const Winograd1dTiles& tiles, const Visit& visit) {
  int64_t phase = tiles.first % tiles.spacing, start = (tiles.first - phase) * kOut;
  for (int64_t t = 0; t < tiles.count; ++t) {
    visit((start + phase) * tiles.stride + tiles.origin, tiles.points + t * tiles.tile_stride);
    if (++phase < tiles.spacing) continue;
    phase = 0;
    start += kOut * tiles.spacing;
  }
}

}  // namespace

void Winograd1dWeights(const Element* const* given, int64_t count, Element* points, int64_t point_stride) {
  const Element* const taps[kTaps]{given[0], given[1], given[2]};
  for (int64_t at = 0; at < count; at += kLanes) {
    Line<kTaps> line;
    NNACL_UNROLL for (int i = 0; i < kTaps; ++i) line.at[i] = taps[i] ? Load(taps[i] + at) : Vec{};
    const Line<kIn> spread = TransformWeights(line);
    NNACL_UNROLL for (int i = 0; i < kIn; ++i) Store(points + i * point_stride + at, spread.at[i]);
  }
}

void Winograd1dInput(const Element* sequence, const Winograd1dTiles& given) {
  const Winograd1dTiles tiles = given;
  const int64_t step = tiles.spacing * tiles.stride;
  ForEachTile(tiles, [&](int64_t place, Element* points) {
    ForEachVector(tiles.channels, [&](int64_t c, auto part) {
      Line<kIn> line;
      NNACL_UNROLL for (int i = 0; i < kIn; ++i) {
        const int64_t at = place + i * step;
        line.at[i] = at >= 0 && at < tiles.length ? Load(sequence + at * tiles.pixel_stride + c, part) : Vec{};
      }
      const Line<kIn> spread = TransformInput(line);
      NNACL_UNROLL for (int i = 0; i < kIn; ++i) Store(points + i * tiles.point_stride + c, spread.at[i], part);
    });
  });
}

void Winograd1dOutput(const Winograd1dTiles& given, const Epilogue& epilogue, Element* sequence) {
  const Winograd1dTiles tiles = given;
  const Bounds bounds(epilogue.activation);
  const Element *biases = epilogue.bias, *residual = epilogue.residual.data;
  const int64_t step = tiles.spacing * tiles.pixel_stride;
  ForEachTile(tiles, [&](int64_t place, const Element* points) {
    int64_t count = kOut;
    while (count > 0 && place + (count - 1) * tiles.spacing >= tiles.length) --count;
    ForEachVector(tiles.channels, [&](int64_t c, auto part) {
      Line<kIn> line;
      NNACL_UNROLL for (int i = 0; i < kIn; ++i) line.at[i] = Load(points + i * tiles.point_stride + c, part);
      const Line<kOut> sums = TransformOutput(line);
      const Vec bias = biases ? Load(biases + c, part) : Vec{};
      NNACL_UNROLL for (int i = 0; i < kOut; ++i) {
        const int64_t at = place * tiles.pixel_stride + i * step + c;
        const Vec sum = sums.at[i] * Splat(1 / kOutputGain);
        if (i < count)
          Store(sequence + at, bounds.Apply(sum + (residual ? bias + Load(residual + at, part) : bias)), part);
      }
    });
    ActivateAfterwards(epilogue.activation, {sequence + place * tiles.pixel_stride, step, count, tiles.channels});
  });
}

}  // namespace nnacl::NNACL_TIER
