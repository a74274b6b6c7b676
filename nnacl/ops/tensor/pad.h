// The attribute of PadFusion.
#ifndef NNACL_OPS_TENSOR_PAD_H_
#define NNACL_OPS_TENSOR_PAD_H_

#include "nnacl/core/attribute.h"

namespace nnacl {

enum class PadFill { kConstant, kReflect, kEdge, kWrap, kSymmetric };

// What the new elements hold, by NumPy's names. Negative pads crop first, so a fill sees only what is kept.
inline constexpr Choice<PadFill> kPadFill{"fill", "constant reflect edge wrap symmetric"};

// The element of an axis of `size` that stands at `index`, which lies outside it.
int64_t MirroredIndex(PadFill fill, int64_t index, int64_t size);

}  // namespace nnacl

#endif  // NNACL_OPS_TENSOR_PAD_H_
