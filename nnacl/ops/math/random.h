// The attributes of the random operators.
#ifndef NNACL_OPS_MATH_RANDOM_H_
#define NNACL_OPS_MATH_RANDOM_H_

#include "nnacl/ops/math/cast.h"

namespace nnacl {

// It is mixed into the session's generator, so another seed gives other numbers.
inline constexpr Float kSeed{"seed", 0};
// Multinomial.
inline constexpr Int kSamples{"samples", 1};

}  // namespace nnacl

#endif  // NNACL_OPS_MATH_RANDOM_H_
