// The microkernels of one tier. They never allocate, start threads or fail.
#ifndef NNACL_KERNELS_KERNELS_H_
#define NNACL_KERNELS_KERNELS_H_

#include <cstdint>

namespace nnacl {

struct Kernels {
  const char* name;
  // Of float32 in a vector.
  int lanes;
  // Multiplies and adds as fast as the core can, and returns how many operations that was.
  double (*burn_flops)(int64_t iterations);
};

extern const Kernels kBaselineKernels, kAvx2Kernels, kAvx512Kernels, kNeonKernels;

}  // namespace nnacl

#endif  // NNACL_KERNELS_KERNELS_H_
