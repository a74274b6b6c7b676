// The attribute of Unbox.
#ifndef NNACL_OPS_BOX_H_
#define NNACL_OPS_BOX_H_

#include "nnacl/attribute.h"

namespace nnacl {

// The DataType of the boxed tensor.
inline constexpr Int kBoxedType{"dtype", kRequired};

}  // namespace nnacl

#endif  // NNACL_OPS_BOX_H_
