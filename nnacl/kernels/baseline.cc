#include "nnacl/kernels/kernels.h"

namespace nnacl {
namespace {

double BurnFlops(int64_t iterations) {
  volatile float sum = 1;
  for (int64_t i = 0; i < iterations; ++i) sum = sum * 0.5F + 1;
  return 2 * static_cast<double>(iterations);
}

}  // namespace

const Kernels kBaselineKernels{"baseline", 4, BurnFlops}, kAvx2Kernels{"avx2", 8, BurnFlops},
    kAvx512Kernels{"avx512", 16, BurnFlops}, kNeonKernels{"neon", 4, BurnFlops};

}  // namespace nnacl
