// Holds the compiler to the order in which a tile is written.
#ifndef NNACL_KERNELS_ORDERING_H_
#define NNACL_KERNELS_ORDERING_H_

#include "nnacl/kernels/tier.h"

namespace nnacl::NNACL_TIER {

// After a row's products. On x86, clang would load the inputs of all rows first, and spill them.
template <typename Sum, int kCount>
NNACL_INLINE void FinishRow([[maybe_unused]] Sum (&sums)[kCount]) {
#if defined(__clang__) && defined(__AVX2__)
  NNACL_UNROLL for (Sum& sum : sums) asm volatile("" : "+v"(sum) : : "memory");
#endif
}

}  // namespace nnacl::NNACL_TIER

#endif  // NNACL_KERNELS_ORDERING_H_
