// The attribute of Assert.
#ifndef NNACL_OPS_ASSERT_H_
#define NNACL_OPS_ASSERT_H_

#include "nnacl/attribute.h"

namespace nnacl {

// What the failed run says.
inline constexpr Text kMessage{"message", kRequired};

}  // namespace nnacl

#endif  // NNACL_OPS_ASSERT_H_
