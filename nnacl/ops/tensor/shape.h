// The attributes of Shape.
#ifndef NNACL_OPS_TENSOR_SHAPE_H_
#define NNACL_OPS_TENSOR_SHAPE_H_

#include "nnacl/core/attribute.h"

namespace nnacl {

// The range of axes to report. Negative bounds count from the end, and both are clamped to the rank.
inline constexpr Int kStart{"start", 0};
inline constexpr Int kEnd{"end", MAX_SHAPE_SIZE};

}  // namespace nnacl

#endif  // NNACL_OPS_TENSOR_SHAPE_H_
