// The attribute of ScatterElements and ScatterNd.
#ifndef NNACL_OPS_TENSOR_SCATTER_H_
#define NNACL_OPS_TENSOR_SCATTER_H_

#include "nnacl/core/attribute.h"

namespace nnacl {

enum class ScatterMode { kNone, kAdd, kMul, kMax, kMin };

// How an update combines with what is there. Updates apply in order, so with `none` the last one wins. Only `none`
// takes types other than kOrdered.
inline constexpr Choice<ScatterMode> kScatterMode{"reduction", "none add mul max min"};

}  // namespace nnacl

#endif  // NNACL_OPS_TENSOR_SCATTER_H_
