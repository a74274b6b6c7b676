// The attribute of PadFusion.
#ifndef NNACL_OPS_PAD_H_
#define NNACL_OPS_PAD_H_

#include "nnacl/attribute.h"

namespace nnacl {

enum class PadFill { kConstant, kReflect, kEdge, kWrap };

// What the new elements hold. Negative pads crop first, so the last three see only what is kept.
inline constexpr Choice<PadFill> kPadFill{"fill", "constant reflect edge wrap"};

}  // namespace nnacl

#endif  // NNACL_OPS_PAD_H_
