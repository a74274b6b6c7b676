// The attributes of the random operators.
#ifndef NNACL_OPS_MATH_RANDOM_H_
#define NNACL_OPS_MATH_RANDOM_H_

#include "nnacl/ops/math/cast.h"

namespace nnacl {

// With a seed, a node draws the same numbers in every session. 0 stands for the session's own seed.
inline constexpr Float kSeed{"seed", 0};
// Multinomial.
inline constexpr Int kSamples{"samples", 1};

}  // namespace nnacl

#endif  // NNACL_OPS_MATH_RANDOM_H_
