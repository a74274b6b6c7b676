// The three transforms of Winograd's F(4, 3), at the points 0, 1, -1, 2, -2 and infinity. The weights are transformed
// in every run, so their transform is the cheap one: its fractions have moved into that of the output.
#ifndef NNACL_KERNELS_FLOAT_WINOGRAD_H_
#define NNACL_KERNELS_FLOAT_WINOGRAD_H_

#include "nnacl/kernels/tier.h"

namespace nnacl::NNACL_TIER {

inline constexpr int kIn = kWinogradInputs, kOut = kWinogradOutputs, kTaps = 3;

template <int kSize>
struct Line {
  Vec at[kSize];
};

NNACL_INLINE Line<kIn> TransformWeights(const Line<kTaps>& line) {
  const auto& [g0, g1, g2] = line.at;
  const Vec even1 = g0 + g2, even2 = Fma(g2, Splat(4), g0);
  return {{g0, even1 + g1, even1 - g1, Fma(g1, Splat(2), even2), Fma(g1, Splat(-2), even2), g2}};
}

NNACL_INLINE Line<kIn> TransformInput(const Line<kIn>& line) {
  const auto& [d0, d1, d2, d3, d4, d5] = line.at;
  const Vec even1 = Fma(d2, Splat(-4), d4), odd1 = Fma(d1, Splat(-4), d3), even2 = d4 - d2, odd2 = d3 - d1;
  return {{Fma(d0 - d2, Splat(4), even2), even1 + odd1, even1 - odd1, Fma(odd2, Splat(2), even2),
           Fma(odd2, Splat(-2), even2), Fma(odd2, Splat(-4), d5 - d3)}};
}

// TransformOutput leaves its results this many times too large. So no step rounds where inputs and weights are small integers,
// as in a count of a mask's pixels. Nor does the last: 6 n times the float nearest 1 / 6 is n, and so it is with 36.
inline constexpr float kOutputGain = 6;

NNACL_INLINE Line<kOut> TransformOutput(const Line<kIn>& line) {
  const auto& [m0, m1, m2, m3, m4, m5] = line.at;
  const Vec even1 = m1 + m2, odd1 = m2 - m1, even2 = m3 + m4, odd2 = m3 - m4;
  return {{Fma(m0, Splat(1.5F), Fma(even2, Splat(0.25F), -even1)), Fma(odd2, Splat(0.5F), odd1), even2 - even1,
           Fma(m5, Splat(6), Fma(odd2, Splat(2), odd1))}};
}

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

}  // namespace nnacl::NNACL_TIER

#endif  // NNACL_KERNELS_FLOAT_WINOGRAD_H_
