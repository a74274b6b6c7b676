// Attributes that several families of operators share.
#ifndef NNACL_OPS_COMMON_ATTRIBUTES_H_
#define NNACL_OPS_COMMON_ATTRIBUTES_H_

#include "nnacl/core/attribute.h"

namespace nnacl {

inline constexpr Int kAxis{"axis", kRequired};
inline constexpr Float kEpsilon{"epsilon", 1e-5F};
inline constexpr Int kGroups{"groups", 1};
inline constexpr Flag kReverse{"reverse", false};

}  // namespace nnacl

#endif  // NNACL_OPS_COMMON_ATTRIBUTES_H_
