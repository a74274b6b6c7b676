// Checked reading of the sizes, axes and indices that operators take as inputs.
#ifndef NNACL_OPS_COMMON_INDICES_H_
#define NNACL_OPS_COMMON_INDICES_H_

#include "nnacl/core/operator.h"

namespace nnacl {

// Reads input `index`, a kValue list with an entry or two an axis. Leaves `values` as it is if the input is left out.
Status ReadList(const Call& call, size_t index, Shape& values);

// Checks that each of these inputs has one element, unless it is left out.
Status CheckSingle(const Call& call, std::initializer_list<size_t> indices);

// Checks that `axes` are distinct axes of a tensor of that rank, and counts negative ones from the end.
Status ResolveAxes(const Call& call, int rank, Shape& axes);

// Reads element `position` of `indices` as an index into `axis` of `data`. A negative one counts from the end.
inline Status ResolveIndex(const Call& call, const Tensor& indices, int64_t position, const Tensor& data, int axis,
                           int64_t& resolved) {
  const int64_t index = IndexAt(indices, position), size = data.dim(axis);
  resolved = index < 0 ? index + size : index;
  if (resolved >= 0 && resolved < size) [[likely]]
    return NNACL_OK;
  return call.Fail("index {} is out of range for axis {} of {}", index, axis, data);
}

}  // namespace nnacl

#endif  // NNACL_OPS_COMMON_INDICES_H_
