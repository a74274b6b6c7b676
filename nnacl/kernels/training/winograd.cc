// The transposes of Winograd's transforms, for the gradient of a filter.

#include "nnacl/kernels/float/winograd.h"

namespace nnacl::NNACL_TIER {
namespace {

// The transposes of TransformOutput, without its gain, and of TransformWeights, for gradients.
NNACL_INLINE Line<kIn> TransformOutputTransposed(const Line<kOut>& line) {
  const auto& [y0, y1, y2, y3] = line.at;
  const Vec even1 = (y0 + y2) * (-1.0F / 6), odd1 = (y1 + y3) * (-1.0F / 6);
  const Vec even2 = Fma(y2, Splat(1.0F / 6), y0 * (1.0F / 24)), odd2 = Fma(y3, Splat(1.0F / 3), y1 * (1.0F / 12));
  return {{y0 * 0.25F, even1 + odd1, even1 - odd1, even2 + odd2, even2 - odd2, y3}};
}

NNACL_INLINE Line<kTaps> TransformWeightsTransposed(const Line<kIn>& line) {
  const auto& [m0, m1, m2, m3, m4, m5] = line.at;
  const Vec even1 = m1 + m2, even2 = m3 + m4;
  return {{m0 + even1 + even2, Fma(m3 - m4, Splat(2), m1 - m2), Fma(even2, Splat(4), even1 + m5)}};
}

}  // namespace

void WinogradOutputGradient(const float* image, const WinogradTiles& tiles) {
  TransformTiles<kOut, TransformOutputTransposed>(image, tiles);
}

void WinogradWeightGradient(const Matrix& points, int64_t point_stride, const Block& dw, bool adds) {
  const int64_t tap_stride = dw.row_stride;
  for (int64_t filter = 0; filter < dw.rows / (kTaps * kTaps); ++filter) {
    for (int64_t c = 0; c < dw.columns; c += kLanes) {
      const Part part(dw.columns - c);
      const float* from = points.data + filter * points.row_stride + c;
      float* taps = dw.data + filter * kTaps * kTaps * tap_stride + c;
      TransformSquare<kIn, kTaps, TransformWeightsTransposed>(
          [&](int i, int j) { return Load(from + (i * kIn + j) * point_stride, part); },
          [&](int i, int j, Vec value) {
            float* to = taps + (i * kTaps + j) * tap_stride;
            Store(to, adds ? Load(to, part) + value : value, part);
          });
    }
  }
}

}  // namespace nnacl::NNACL_TIER
