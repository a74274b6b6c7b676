// The three transforms of Winograd's F(4 x 4, 3 x 3), at the points 0, 1, -1, 2, -2 and infinity. The weights are
// transformed in every run, so their transform is the cheap one: its fractions have moved into that of the output.
#include "nnacl/kernels/tier.h"

namespace nnacl::NNACL_TIER {
namespace {

constexpr int kIn = kWinogradInputs, kOut = kWinogradOutputs, kTaps = 3;

template <int kSize>
struct Line {
  Vec at[kSize];
};

NNACL_INLINE Line<kIn> SpreadWeights(const Line<kTaps>& line) {
  const auto& [g0, g1, g2] = line.at;
  const Vec even1 = g0 + g2, even2 = Fma(g2, Splat(4), g0);
  return {{g0, even1 + g1, even1 - g1, Fma(g1, Splat(2), even2), Fma(g1, Splat(-2), even2), g2}};
}

NNACL_INLINE Line<kIn> SpreadInput(const Line<kIn>& line) {
  const auto& [d0, d1, d2, d3, d4, d5] = line.at;
  const Vec even1 = Fma(d2, Splat(-4), d4), odd1 = Fma(d1, Splat(-4), d3), even2 = d4 - d2, odd2 = d3 - d1;
  return {{Fma(d0 - d2, Splat(4), even2), even1 + odd1, even1 - odd1, Fma(odd2, Splat(2), even2),
           Fma(odd2, Splat(-2), even2), Fma(odd2, Splat(-4), d5 - d3)}};
}

NNACL_INLINE Line<kOut> Gather(const Line<kIn>& line) {
  const auto& [m0, m1, m2, m3, m4, m5] = line.at;
  const Vec even1 = (m1 + m2) * (-1.0F / 6), odd1 = (m1 - m2) * (-1.0F / 6), even2 = m3 + m4, odd2 = m3 - m4;
  return {{Fma(m0, Splat(0.25F), Fma(even2, Splat(1.0F / 24), even1)), Fma(odd2, Splat(1.0F / 12), odd1),
           Fma(even2, Splat(1.0F / 6), even1), Fma(odd2, Splat(1.0F / 3), odd1) + m5}};
}

// Transforms the columns of a square that `load(row, column)` reads, then its rows, for `store(row, column, value)`.
template <int kFrom, int kTo, Line<kTo> (*kTransform)(const Line<kFrom>&), typename Loader, typename Storer>
NNACL_INLINE void TransformSquare(const Loader& load, const Storer& store) {
  Line<kFrom> rows[kTo];
  NNACL_UNROLL for (int j = 0; j < kFrom; ++j) {
    Line<kFrom> column;
    NNACL_UNROLL for (int i = 0; i < kFrom; ++i) column.at[i] = load(i, j);
    const Line<kTo> transformed = kTransform(column);
    NNACL_UNROLL for (int i = 0; i < kTo; ++i) rows[i].at[j] = transformed.at[i];
  }
  NNACL_UNROLL for (int i = 0; i < kTo; ++i) {
    const Line<kTo> transformed = kTransform(rows[i]);
    NNACL_UNROLL for (int j = 0; j < kTo; ++j) store(i, j, transformed.at[j]);
  }
}

// Stores the 36 points in order, through one running pointer.
struct PointWriter {
  void operator()(int /*row*/, int /*column*/, Vec value) const {
    Store(to, value);
    to += stride;
    asm("" : "+r"(to));
  }
  mutable float* to;
  int64_t stride;
};

}  // namespace

void TransformWeights(Panels weights, int64_t channels, int64_t depth, int64_t columns, float* points,
                      int64_t point_stride) {
  const int64_t tap_stride = channels * kPanel;
  for (int64_t n = 0; n < columns; n += kPanel, points += depth * kPanel) {
    const float* panel = ColumnOf(weights, n);
    for (int64_t at = 0; at < depth * kPanel; at += kLanes) {
      TransformSquare<kTaps, kIn, SpreadWeights>(
          [&](int i, int j) { return Load(panel + (i * kTaps + j) * tap_stride + at); },
          PointWriter{points + at, point_stride});
    }
  }
}

void TransformInput(const float* image, const WinogradTiles& given) {
  const WinogradTiles tiles = given;
  const int64_t row_stride = tiles.width * tiles.pixel_stride;
  for (int64_t t = 0; t < tiles.count; ++t) {
    const int64_t top = (tiles.first + t) / tiles.tiles_a_row * kOut - tiles.top;
    const int64_t left = (tiles.first + t) % tiles.tiles_a_row * kOut - tiles.left;
    uint64_t columns_inside = 0, inside = 0;
    for (int j = 0; j < kIn; ++j) columns_inside |= uint64_t{left + j >= 0 && left + j < tiles.width} << j;
    for (int i = 0; i < kIn; ++i) inside |= (top + i >= 0 && top + i < tiles.height ? columns_inside : 0) << i * kIn;
    const float* corner = image + top * row_stride + left * tiles.pixel_stride;
    for (int64_t c = 0; c < tiles.channels; c += kLanes) {
      const Part part(tiles.channels - c);
      const auto load = [&](int i, int j) {
        return __builtin_expect(inside >> (i * kIn + j) & 1, 1)
                   ? Load(corner + c + i * row_stride + j * tiles.pixel_stride, part)
                   : Vec{};
      };
      TransformSquare<kIn, kIn, SpreadInput>(load,
                                             PointWriter{tiles.points + t * tiles.tile_stride + c, tiles.point_stride});
    }
  }
}

void TransformOutput(const WinogradTiles& given, const Finish& finish, float* image) {
  const WinogradTiles tiles = given;
  const int64_t row_stride = tiles.width * tiles.pixel_stride;
  const bool clamps = IsClamp(finish.activation);
  const Vec low = Splat(clamps ? finish.activation.alpha : -kInfinity),
            high = Splat(clamps ? finish.activation.beta : kInfinity);
  const float* residual = finish.residual.data;
  for (int64_t t = 0; t < tiles.count; ++t) {
    const int64_t top = (tiles.first + t) / tiles.tiles_a_row * kOut,
                  left = (tiles.first + t) % tiles.tiles_a_row * kOut;
    const int64_t rows = Min(kOut, tiles.height - top), columns = Min(kOut, tiles.width - left);
    const int64_t corner = top * row_stride + left * tiles.pixel_stride;
    for (int64_t c = 0; c < tiles.channels; c += kLanes) {
      const Part part(tiles.channels - c);
      const float* points = tiles.points + t * tiles.tile_stride + c;
      const Vec bias = finish.bias ? Load(finish.bias + c, part) : Vec{};
      const auto store = [&](int i, int j, Vec value) {
        if (i >= rows || j >= columns) return;
        const int64_t at = corner + i * row_stride + j * tiles.pixel_stride + c;
        Store(image + at, Clamp(value + (residual ? bias + Load(residual + at, part) : bias), low, high), part);
      };
      TransformSquare<kIn, kOut, Gather>(
          [&](int i, int j) { return Load(points + (i * kIn + j) * tiles.point_stride, part); }, store);
    }
    for (int64_t i = 0; i < rows; ++i) {
      ActivateAfterwards(finish.activation,
                         {image + corner + i * row_stride, tiles.pixel_stride, columns, tiles.channels});
    }
  }
}

}  // namespace nnacl::NNACL_TIER
