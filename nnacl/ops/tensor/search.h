// The attribute of Unique.
#ifndef NNACL_OPS_TENSOR_SEARCH_H_
#define NNACL_OPS_TENSOR_SEARCH_H_

#include "nnacl/core/attribute.h"

namespace nnacl {

// Whether the distinct rows come in ascending order, and not in the order in which they first appear.
inline constexpr Flag kSorted{"sorted", true};

}  // namespace nnacl

#endif  // NNACL_OPS_TENSOR_SEARCH_H_
