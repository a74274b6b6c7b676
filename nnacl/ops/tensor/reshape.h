// The attribute of Reshape.
#ifndef NNACL_OPS_TENSOR_RESHAPE_H_
#define NNACL_OPS_TENSOR_RESHAPE_H_

#include "nnacl/core/attribute.h"

namespace nnacl {

// Whether a 0 in the new shape is a size. Otherwise it keeps the input's size on that axis.
inline constexpr Flag kAllowZero{"allow_zero", false};

}  // namespace nnacl

#endif  // NNACL_OPS_TENSOR_RESHAPE_H_
