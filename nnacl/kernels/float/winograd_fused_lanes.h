// WinogradFusedGemm on AArch64. A filter's nine taps often lie a power of two apart, and would evict each other from a
// cache. So few are read at a time:
//
//   for each block of channels                 transform the taps' columns into scratch memory, which stays in L1
//     for each of the 6 rows of points, each group of tiles and each vector of filters
//       for each channel                       transform the row; 6 x 4 multiply-adds by lane
#ifndef NNACL_KERNELS_FLOAT_WINOGRAD_FUSED_LANES_H_
#define NNACL_KERNELS_FLOAT_WINOGRAD_FUSED_LANES_H_

#include "nnacl/kernels/float/winograd.h"

namespace nnacl::NNACL_TIER {

// The first and the last row of points are taps as they are, and are read where they lie.
inline constexpr int kInnerRows = kIn - 2;
// The sums are loaded and stored once for each block, which costs under 2% at this depth.
inline constexpr int64_t kBlockChannels = kWinogradFusedScratchBytes / sizeof(Element) / (kInnerRows * kTaps * kPanel);
inline constexpr int64_t kHalfTransformedRow = kBlockChannels * kTaps * kPair;

// The three taps of a row of points, for a vector of filters and one channel after another.
struct TapRow {
  const Element* first;
  int64_t tap_stride, channel_stride;
};

// From tiles by channels to channels by tiles at each point, so that one load gives a channel of all four.
inline void ArrangeGroup(const WinogradTiles& tiles) {
  const int64_t size = (tiles.channels + kPanel - 1) / kPanel * kGroupPanel;
  for (Element* point = tiles.points; point != tiles.points + size; point += kWinogradGroup * kPanel) {
    Element by_tile[kWinogradGroup][kPanel];
    __builtin_memcpy(by_tile, point, sizeof by_tile);
    for (int c = 0; c < kPanel; ++c) {
      for (int t = 0; t < kWinogradGroup; ++t) point[c * kWinogradGroup + t] = by_tile[t][c];
    }
  }
}

// To [pair of vectors of filters][inner row of points][channel][tap].
inline void TransformColumns(const Element* taps, int64_t tap_stride, int64_t channels, Element* scratch) {
  ReadsMemory();
  for (int j = 0; j < kTaps; ++j) {
    for (int64_t n = 0; n < kPanel; n += kPair) {
      const Element* from = taps + j * tap_stride + n;
      Element* to = scratch + n / kPair * kInnerRows * kHalfTransformedRow + j * kPair;
      for (int64_t c = 0; c < channels; ++c, from += kPanel, to += kTaps * kPair) {
        Pair column[kTaps];
        NNACL_UNROLL for (int i = 0; i < kTaps; ++i) LoadRow(column[i], from + i * kTaps * tap_stride);
        ForEachPairOfPoints(column, [&](int row, const Pair& points) {
          if (row > 0 && row <= kInnerRows) StoreRow(to + (row - 1) * kHalfTransformedRow, points);
        });
      }
    }
  }
}

// `ahead` is a run of weights to fetch meanwhile.
[[gnu::noinline]] inline void MultiplyRow(const TapRow& taps, const Element* inputs, int64_t channels, bool adds,
                                          Element* products, const WinogradTiles& layout, const Element* ahead) {
  const int64_t point_stride = layout.point_stride, tile_stride = layout.tile_stride;
  auto [weights, tap_stride, channel_stride] = taps;
  Vec sums[kIn][kWinogradGroup];
  const auto for_each = [&](const auto& visit) __attribute__((always_inline)) {
    Element* point = products;
    NNACL_UNROLL for (int j = 0; j < kIn; ++j, point += point_stride) {
      asm("" : "+r"(point));
      NNACL_UNROLL for (int t = 0; t < kWinogradGroup; ++t) visit(point + t * tile_stride, sums[j][t]);
    }
  };
  // In float16 each block starts from zero, so that no sum grows long.
  const bool continues = adds && !kIsFloat16;
  ReadsMemory();
  for_each([&](const Element* from, Vec& sum) { sum = LoadAgain<0>(continues ? from : kZeros); });
  for (int64_t first = 0; first < channels; first += kPanel, inputs += kGroupPanel) {
    const Element* at = inputs;
    for (const Element* end = at + Min(kPanel, channels - first) * kWinogradGroup; at != end;
         at += kWinogradGroup, weights += channel_stride, ahead += kPanel) {
      __builtin_prefetch(ahead, 0, 2);
      Line<kTaps> row;
      NNACL_UNROLL for (int j = 0; j < kTaps; ++j) row.at[j] = LoadAt(weights, j * tap_stride * sizeof(Element));
      ForEachWeightPoint(
          row, [&](auto index, Vec point) __attribute__((always_inline)) {
            constexpr int kPoint = decltype(index)::value;
            const Vec tiles = LoadLanes<kWinogradGroup>(at, kPoint * kWinogradGroup * kPanel * sizeof(Element));
            Unrolled<kWinogradGroup>(
                NNACL_WITH_INDEX(kTile) { AccumulateLane<kTile>(sums[kPoint][kTile], point, tiles); });
          });
    }
  }
  if (adds && kIsFloat16) for_each([](const Element* from, Vec& sum) { sum += Load(from); });
  for_each([](Element* to, Vec sum) { Store(to, sum); });
}

// For one panel of filters.
inline void MultiplyGroups(Panels weights, int64_t channels, const Element* tile_groups, const WinogradTiles& products,
                           Element* scratch) {
  const int64_t tap_stride = channels * kPanel, group_size = (channels + kPanel - 1) / kPanel * kGroupPanel;
  for (int64_t k = 0; k < channels; k += kBlockChannels) {
    const int64_t depth = Min(kBlockChannels, channels - k);
    const Element* taps = ColumnOf(weights, 0) + k * kPanel;
    const Element* next = k + depth < channels ? taps + depth * kPanel : ColumnOf(weights, kPanel);
    int64_t pass = 0;
    // The outer rows come just before and after the transform, while their taps are in the cache.
    for (const int64_t row : {0, 5, 1, 2, 3, 4}) {
      if (row == 5) TransformColumns(taps, tap_stride, depth, scratch);
      for (int64_t tile = 0; tile < products.count; tile += kWinogradGroup) {
        const Element* inputs = tile_groups + tile / kWinogradGroup * group_size + k / kPanel * kGroupPanel;
        for (int64_t n = 0; n < products.channels; n += kLanes, ++pass) {
          const TapRow own =
              row == 0 || row == 5
                  ? TapRow{taps + (row == 0 ? 0 : 2 * kTaps * tap_stride) + n, tap_stride, kPanel}
                  : TapRow{scratch + (n / kPair * kInnerRows + row - 1) * kHalfTransformedRow + n % kPair, kPair,
                           kTaps * kPair};
          MultiplyRow(own, inputs + row * kIn * kWinogradGroup * kPanel, depth, k > 0,
                      products.points + row * kIn * products.point_stride + tile * products.tile_stride + n, products,
                      pass < kTaps * kTaps ? next + pass * tap_stride : scratch);
        }
      }
    }
  }
}

}  // namespace nnacl::NNACL_TIER

#endif  // NNACL_KERNELS_FLOAT_WINOGRAD_FUSED_LANES_H_
