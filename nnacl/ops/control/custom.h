// The attribute of Custom.
#ifndef NNACL_OPS_CONTROL_CUSTOM_H_
#define NNACL_OPS_CONTROL_CUSTOM_H_

#include "nnacl/core/attribute.h"

namespace nnacl {

// The name under which the operator is registered. All other attributes are its own.
inline constexpr Text kCustomName{"linnet.name", kRequired};

}  // namespace nnacl

#endif  // NNACL_OPS_CONTROL_CUSTOM_H_
