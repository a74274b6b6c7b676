// The attributes of Unbox and TensorListStack.
#ifndef NNACL_OPS_BOX_H_
#define NNACL_OPS_BOX_H_

#include "nnacl/attribute.h"

namespace nnacl {

// The DataType of the boxed tensor.
inline constexpr Int kBoxedType{"dtype", kRequired};
// Whether the tensors are joined along an axis that they do not have yet.
inline constexpr Flag kNewAxis{"new_axis", false};

}  // namespace nnacl

#endif  // NNACL_OPS_BOX_H_
