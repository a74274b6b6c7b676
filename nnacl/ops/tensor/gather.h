// The attribute of GatherNd, and the two kinds of index tensor that gathers and scatters share.
#ifndef NNACL_OPS_TENSOR_GATHER_H_
#define NNACL_OPS_TENSOR_GATHER_H_

#include "nnacl/core/call.h"

namespace nnacl {

// The leading axes that the data and the indices have in common.
inline constexpr Int kBatchDims{"batch_dims", 0};

// What the indices in input 1 pick from the data in input 0: runs of equal length, at these offsets in elements.
struct Picks {
  std::span<const int64_t> offsets;
  int64_t run = 1;
};

// Each check gives the shape of what is picked, and reserves the scratch memory in which the offsets are then found.

// Each index replaces one coordinate of its own position, that of kAxis.
Status CheckElementIndices(const Call& call, Shape& picked);
Status FindElements(const Call& call, Picks& picks);

// The last axis of the indices holds the coordinates of a slice.
Status CheckSliceIndices(const Call& call, Shape& picked);
Status FindSlices(const Call& call, Picks& picks);

}  // namespace nnacl

#endif  // NNACL_OPS_TENSOR_GATHER_H_
