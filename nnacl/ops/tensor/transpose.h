// The attribute of Transpose.
#ifndef NNACL_OPS_TENSOR_TRANSPOSE_H_
#define NNACL_OPS_TENSOR_TRANSPOSE_H_

#include "nnacl/core/attribute.h"

namespace nnacl {

// Axis i of the output is axis perm[i] of the input. Empty reverses the axes.
inline constexpr Ints kPerm{"perm"};

}  // namespace nnacl

#endif  // NNACL_OPS_TENSOR_TRANSPOSE_H_
