// Keeps the multipliers of a core busy, to measure its peak.
#include "nnacl/kernels/tier.h"

namespace nnacl::NNACL_TIER {

void BurnFlops(int64_t iterations, double& flops) {
  // Enough independent sums to hide the latency of any core.
  constexpr int kSums = 12;
  volatile float opaque = 0.5F;
  const Vec half = Splat(opaque);
  Vec sums[kSums];
  NNACL_UNROLL for (Vec& sum : sums) sum = Splat(opaque);
  for (int64_t i = 0; i < iterations; ++i) {
    NNACL_UNROLL for (Vec& sum : sums) sum = Fma(sum, half, half);
  }
  NNACL_UNROLL for (const Vec& sum : sums) opaque = SumOfLanes(sum)[0];
  flops += 2.0 * kSums * kLanes * static_cast<double>(iterations);
}

}  // namespace nnacl::NNACL_TIER
