// The attributes of the operators on lists.
#ifndef NNACL_OPS_CONTROL_BOX_H_
#define NNACL_OPS_CONTROL_BOX_H_

#include "nnacl/core/attribute.h"

namespace nnacl {

// The DataType of the boxed tensors.
inline constexpr Int kBoxedType{"dtype", kRequired};
// TensorListStack: whether the tensors are joined along an axis that they do not have yet.
inline constexpr Flag kNewAxis{"new_axis", true};
// TensorArray: the shape of an item that was never written.
inline constexpr Ints kElementShape{"element_shape"};

}  // namespace nnacl

#endif  // NNACL_OPS_CONTROL_BOX_H_
