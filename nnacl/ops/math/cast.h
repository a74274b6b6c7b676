// The attributes of Cast and BitCast.
#ifndef NNACL_OPS_MATH_CAST_H_
#define NNACL_OPS_MATH_CAST_H_

#include "nnacl/core/call.h"
#include "nnacl/ops/common/minifloat.h"

namespace nnacl {

// A DataType.
inline constexpr Int kTo{"to", kRequired};
// Whether a value beyond the range of an 8-bit float becomes the largest one, and not infinity or NaN.
inline constexpr Flag kSaturate{"saturate", true};
inline constexpr Choice<ExponentRounding> kExponentRounding{"exponent_rounding", "up down nearest"};

// In a rule: gives output 0 the type that kTo names, which must be one of `allowed`.
Status SetTargetType(const Call& call, TypeSet allowed);

}  // namespace nnacl

#endif  // NNACL_OPS_MATH_CAST_H_
