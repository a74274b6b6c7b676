// The attributes of UnpackPanels. Its input has the codes of int8 panels in fewer bits, and then their sums and flags.
// The lowest bits of all its bytes give the first part of the panels, the next bits the second, and so on.
#ifndef NNACL_OPS_TENSOR_PANELS_H_
#define NNACL_OPS_TENSOR_PANELS_H_

#include "nnacl/core/attribute.h"

namespace nnacl {

// A plan packs constant float32 weights once, if their panels have at most so many bytes.
inline constexpr size_t kMaxPackedByPlan = 512 << 10;

inline constexpr Ints kMatrixShape{"shape", kRequired};
// 2 or 4, in two's complement.
inline constexpr Int kCodeBits{"bits", kRequired};

}  // namespace nnacl

#endif  // NNACL_OPS_TENSOR_PANELS_H_
