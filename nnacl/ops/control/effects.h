// The attributes of Assert, Print and Dropout.
#ifndef NNACL_OPS_CONTROL_EFFECTS_H_
#define NNACL_OPS_CONTROL_EFFECTS_H_

#include "nnacl/core/attribute.h"

namespace nnacl {

// What the failed run says, or the label of the printed tensor.
inline constexpr Text kMessage{"message"};

inline constexpr Float kKeepProbability{"keep_prob", 0.5F};

}  // namespace nnacl

#endif  // NNACL_OPS_CONTROL_EFFECTS_H_
