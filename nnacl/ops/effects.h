// The attribute of Assert and Print.
#ifndef NNACL_OPS_EFFECTS_H_
#define NNACL_OPS_EFFECTS_H_

#include "nnacl/attribute.h"

namespace nnacl {

// What the failed run says, or the label of the printed tensor.
inline constexpr Text kMessage{"message"};

}  // namespace nnacl

#endif  // NNACL_OPS_EFFECTS_H_
