// Finds the values in a float32 tensor that a fast path may get wrong.
#ifndef RUNTIME_DISPATCH_EXTREMES_H_
#define RUNTIME_DISPATCH_EXTREMES_H_

#include "runtime/dispatch/kernel.h"

namespace linnet {

// A set of the two flags below.
using Extremes = uint32_t;
inline constexpr Extremes kHasSubnormal = 1;
// Above 2^32, infinite, or NaN. Without these no sum of products overflows, and a subnormal factor gives under 2^-94.
inline constexpr Extremes kHasHuge = 2;
inline constexpr float kMaxOrdinary = 0x1p32F;

// The tensor has any strides, or is in panels.
Extremes FindExtremes(const Tensor& tensor, const nnacl::Kernels& kernels, ThreadPool& pool, int threads = 1);

}  // namespace linnet

#endif  // RUNTIME_DISPATCH_EXTREMES_H_
