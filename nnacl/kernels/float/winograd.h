// The three transforms of Winograd's F(4, 3). The weights are transformed in every run, so their transform is the cheap
// one: its fractions have moved into that of the output.
#ifndef NNACL_KERNELS_FLOAT_WINOGRAD_H_
#define NNACL_KERNELS_FLOAT_WINOGRAD_H_

#include <initializer_list>

#include "nnacl/kernels/tier.h"

namespace nnacl::NNACL_TIER {

inline constexpr int kIn = kWinogradInputs, kOut = kWinogradOutputs, kTaps = 3;
// The elements of one panel of channels in a group of transformed tiles.
inline constexpr int kGroupPanel = kWinogradPoints * kWinogradGroup * kPanel;

template <int kSize>
struct Line {
  Vec at[kSize];
};

#ifdef NNACL_FLOAT16
// At the points 0, +-1/sqrt(2), +-sqrt(2) and infinity. They lie evenly around 1, so the transforms enlarge rounding
// errors and magnitudes far less than those below.
inline constexpr float kRoot2 = 1.41421356F, kOutputGain = 1.5F;

NNACL_INLINE Line<kIn> TransformWeights(const Line<kTaps>& line) {
  const auto& [g0, g1, g2] = line.at;
  const Vec even1 = Fma(g2, Splat(0.5F), g0), even2 = Fma(g2, Splat(2), g0), odd1 = g1 * Splat(kRoot2 / 2),
            odd2 = odd1 + odd1;
  return {{g0, even1 + odd1, even1 - odd1, even2 + odd2, even2 - odd2, g2}};
}

NNACL_INLINE Line<kIn> TransformInput(const Line<kIn>& line) {
  const auto& [d0, d1, d2, d3, d4, d5] = line.at;
  const Vec even1 = Fma(d2, Splat(-2), d4), odd1 = Fma(d1, Splat(-2), d3) * Splat(kRoot2 / 2);
  const Vec even2 = Fma(d2, Splat(-0.5F), d4), odd2 = Fma(d1, Splat(-0.5F), d3) * Splat(kRoot2);
  return {{Fma(d2, Splat(-2.5F), d0 + d4), even1 + odd1, even1 - odd1, even2 + odd2, even2 - odd2,
           Fma(d3, Splat(-2.5F), d1 + d5)}};
}

NNACL_INLINE Line<kOut> TransformOutput(const Line<kIn>& line) {
  const auto& [m0, m1, m2, m3, m4, m5] = line.at;
  const Vec even1 = m1 + m2, odd1 = m2 - m1, even2 = m3 + m4, odd2 = m3 - m4;
  return {{Fma(m0, Splat(1.5F), Fma(even2, Splat(0.25F), -even1)), Fma(odd2, Splat(0.5F), odd1) * Splat(kRoot2 / 2),
           (even2 - even1) * Splat(0.5F), Fma(m5, Splat(1.5F), Fma(odd2, Splat(2), odd1) * Splat(kRoot2 / 4))}};
}
#else
// At the points 0, +-1, +-2 and infinity.
#ifdef __aarch64__
// A multiply-add overwrites its addend, so each point is used before the next is made of it. That takes no copy.
template <typename Use>
NNACL_INLINE void ForEachWeightPoint(const Line<kTaps>& line, const Use& use) {
  constexpr Vec kFactors{3, 2, -4, 0};
  const auto& [g0, g1, g2] = line.at;
  use(std::integral_constant<int, 5>(), g2);
  use(std::integral_constant<int, 0>(), g0);
  Vec point = g0 + g2;
  use(std::integral_constant<int, 1>(), point + g1);
  use(std::integral_constant<int, 2>(), point - g1);
  point = FmaByLane<1>(g1, kFactors, FmaByLane<0>(g2, kFactors, point));
  use(std::integral_constant<int, 3>(), point);
  use(std::integral_constant<int, 4>(), FmaByLane<2>(g1, kFactors, point));
}

NNACL_INLINE Line<kIn> TransformWeights(const Line<kTaps>& line) {
  Line<kIn> points;
  ForEachWeightPoint(line, [&](int index, Vec point) { points.at[index] = point; });
  return points;
}
#else
NNACL_INLINE Line<kIn> TransformWeights(const Line<kTaps>& line) {
  const auto& [g0, g1, g2] = line.at;
  const Vec even1 = g0 + g2, even2 = Fma(g2, Splat(4), g0);
  // Where a multiply-add overwrites its addend, the same bits take no copy and no constant this way.
  if constexpr (kHasLaneTiles) return {{g0, even1 + g1, even1 - g1, even2 + (g1 + g1), even2 - (g1 + g1), g2}};
  return {{g0, even1 + g1, even1 - g1, Fma(g1, Splat(2), even2), Fma(g1, Splat(-2), even2), g2}};
}
#endif

NNACL_INLINE Line<kIn> TransformInput(const Line<kIn>& line) {
  const auto& [d0, d1, d2, d3, d4, d5] = line.at;
  const Vec even1 = Fma(d2, Splat(-4), d4), odd1 = Fma(d1, Splat(-4), d3), even2 = d4 - d2, odd2 = d3 - d1;
  return {{Fma(d0 - d2, Splat(4), even2), even1 + odd1, even1 - odd1, Fma(odd2, Splat(2), even2),
           Fma(odd2, Splat(-2), even2), Fma(odd2, Splat(-4), d5 - d3)}};
}

// TransformOutput leaves its results this many times too large. So no step rounds where inputs and weights are small
// integers, as in a count of a mask's pixels. Nor does the last: 6 n times the float nearest 1 / 6 is n, and so it is
// with 36.
inline constexpr float kOutputGain = 6;

NNACL_INLINE Line<kOut> TransformOutput(const Line<kIn>& line) {
  const auto& [m0, m1, m2, m3, m4, m5] = line.at;
  const Vec even1 = m1 + m2, odd1 = m2 - m1, even2 = m3 + m4, odd2 = m3 - m4;
  return {{Fma(m0, Splat(1.5F), Fma(even2, Splat(0.25F), -even1)), Fma(odd2, Splat(0.5F), odd1), even2 - even1,
           Fma(m5, Splat(6), Fma(odd2, Splat(2), odd1))}};
}

#endif

#if defined(NNACL_FLOAT16) || !defined(__aarch64__)
// Calls `use(index, point)`. The outer points are taps as they are. The others come in pairs, and a fused GEMM has room
// for only one pair at a time.
template <typename Use>
NNACL_INLINE void ForEachWeightPoint(Line<kTaps> line, const Use& use) {
  Unrolled<kIn>(NNACL_WITH_INDEX(kStep) {
    constexpr int kPoint = (kStep + kIn - 1) % kIn;
#ifdef __aarch64__
    if (kStep % 2 == 0) asm volatile("" : "+w"(line.at[0]), "+w"(line.at[1]), "+w"(line.at[2]));
#endif
    use(std::integral_constant<int, kPoint>(), TransformWeights(line).at[kPoint]);
  });
}
#endif

#ifdef __aarch64__
// A store of two neighbouring vectors takes the vector unit no longer than a store of one.
using Pair = Vec[2];
inline constexpr int kPair = 2 * kLanes;

// Calls `use(index, points)` for the transform of a line of such pairs.
template <typename Use>
NNACL_INLINE void ForEachPairOfPoints(const Pair (&line)[kTaps], const Use& use) {
  const auto points_of = [&](int v) { return TransformWeights({{line[0][v], line[1][v], line[2][v]}}); };
  const Line<kIn> low = points_of(0), high = points_of(1);
  NNACL_UNROLL for (const int i : {5, 0, 1, 2, 3, 4}) use(i, {low.at[i], high.at[i]});
}
#endif

// One row of the points of a vector of filters, before its own transform.
template <int kRow>
NNACL_INLINE Line<kTaps> WeightRow(const Element* taps, int64_t tap_stride) {
  Line<kTaps> row;
  NNACL_UNROLL for (int j = 0; j < kTaps; ++j) {
    const auto tap = [&](int i) { return Load(taps + (i * kTaps + j) * tap_stride); };
    row.at[j] = TransformWeights({{tap(0), tap(1), tap(2)}}).at[kRow];
  }
  return row;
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

// Loads a whole square in TransformSquare's order, through two running pointers.
struct SquareReader {
  Vec operator()(int row, int column) const {
    if (row == 0 && column > 0) top += column_stride;
    at = row == 0 ? top : at + row_stride;
    asm("" : "+r"(at), "+r"(top));
    return Load(at);
  }
  mutable const Element* top;
  int64_t row_stride, column_stride;
  mutable const Element* at = nullptr;
};

// Stores the 36 points in order, through one running pointer.
struct PointWriter {
  void operator()(int /*row*/, int /*column*/, Vec value) const {
    Store(to, value);
    to += stride;
    asm("" : "+r"(to));
  }
  mutable Element* to;
  int64_t stride;
};

// Tiles of that size, with zeros outside the image, to points.
template <int kSize, Line<kIn> (*kTransform)(const Line<kSize>&)>
NNACL_INLINE void TransformTiles(const Element* image, const WinogradTiles& given) {
  const WinogradTiles tiles = given;
  const int64_t row_stride = tiles.width * tiles.pixel_stride;
  for (int64_t t = 0; t < tiles.count; ++t) {
    const int64_t top = (tiles.first + t) / tiles.tiles_per_row * kOut - tiles.top;
    const int64_t left = (tiles.first + t) % tiles.tiles_per_row * kOut - tiles.left;
    uint64_t columns_inside = 0, inside = 0;
    for (int j = 0; j < kSize; ++j) columns_inside |= uint64_t{left + j >= 0 && left + j < tiles.width} << j;
    for (int i = 0; i < kSize; ++i) inside |= (top + i >= 0 && top + i < tiles.height ? columns_inside : 0) << i * kIn;
    const Element* corner = image + top * row_stride + left * tiles.pixel_stride;
    const auto writer = [&](int64_t c) {
      return PointWriter{tiles.points + t * tiles.tile_stride + c / kPanel * tiles.panel_stride + c % kPanel,
                         tiles.point_stride};
    };
    int64_t c = 0;
    for (; kHasLaneTiles && inside == (uint64_t{1} << kIn * kIn) - 1 && c + kLanes <= tiles.channels; c += kLanes)
      TransformSquare<kSize, kIn, kTransform>(SquareReader{corner + c, row_stride, tiles.pixel_stride}, writer(c));
    for (; c < tiles.channels; c += kLanes) {
      const Part part(tiles.channels - c);
      const auto load = [&](int i, int j) {
        return __builtin_expect(inside >> (i * kIn + j) & 1, 1)
                   ? Load(corner + c + i * row_stride + j * tiles.pixel_stride, part)
                   : Vec{};
      };
      TransformSquare<kSize, kIn, kTransform>(load, writer(c));
    }
  }
}

}  // namespace nnacl::NNACL_TIER

#endif  // NNACL_KERNELS_FLOAT_WINOGRAD_H_
