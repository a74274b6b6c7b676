// Makes a module take the tier with relaxed SIMD. The linker then drops the other one.
#include "runtime/dispatch/target.h"

namespace nnacl {
NNACL_DECLARE_TIER(relaxed_simd)
}

const nnacl::Kernels* linnet::LinkedTier() { return &nnacl::relaxed_simd::kKernels; }
