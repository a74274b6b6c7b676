// WinogradFusedGemm where inputs are broadcast. The weights are transformed in registers, for each group of tiles.
#ifndef NNACL_KERNELS_FLOAT_WINOGRAD_FUSED_BROADCAST_H_
#define NNACL_KERNELS_FLOAT_WINOGRAD_FUSED_BROADCAST_H_

#include "nnacl/kernels/float/winograd.h"

namespace nnacl::NNACL_TIER {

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
      const Line<kIn> points = TransformWeights(WeightRow<kRow>(taps, tap_stride));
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

inline void ArrangeGroup(const WinogradTiles& /*tiles*/) {}

inline void MultiplyGroups(Panels weights, int64_t channels, const Element* tile_groups, const WinogradTiles& products,
                           Element* /*scratch*/) {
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

}  // namespace nnacl::NNACL_TIER

#endif  // NNACL_KERNELS_FLOAT_WINOGRAD_FUSED_BROADCAST_H_
