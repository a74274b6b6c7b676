// The part of an axis that StridedSlice keeps.
#ifndef NNACL_OPS_TENSOR_SLICE_H_
#define NNACL_OPS_TENSOR_SLICE_H_

#include "nnacl/core/operator.h"

namespace nnacl {

struct SliceRange {
  int64_t first = 0;
  int64_t count = 0;
  int64_t step = 1;
};

// Negative bounds count from the end, and both are then clamped to an axis of that size. `step` is not 0.
SliceRange ResolveSlice(int64_t size, int64_t start, int64_t end, int64_t step);

// For the inputs of a StridedSlice: the shape of its result, and where that lies.
Status DescribeSlice(const Call& call, Shape& shape, View& view);

}  // namespace nnacl

#endif  // NNACL_OPS_TENSOR_SLICE_H_
