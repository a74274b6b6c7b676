// Walks over strided tensors: broadcasting, copying, and visiting every index of a shape.
#ifndef NNACL_CORE_STRIDED_H_
#define NNACL_CORE_STRIDED_H_

#include "nnacl/core/operator.h"

namespace nnacl {

// Steps `index` to the next one within `shape`, in row-major order. False after the last.
inline bool NextIndex(Shape& index, Dims shape) {
  for (int axis = index.size() - 1; axis >= 0; --axis) {
    if (++index[axis] < shape[axis]) return true;
    index[axis] = 0;
  }
  return false;
}

// Calls `visit(index)` for each index of `shape`, in row-major order.
template <typename Visit>
void ForEachIndex(Dims shape, Visit&& visit) {
  if (std::ranges::find(shape, 0) != shape.end()) return;
  Shape index = Shape::Filled(static_cast<int>(shape.size()), 0);
  do {
    visit(static_cast<const Shape&>(index));
  } while (NextIndex(index, shape));
}

inline int64_t OffsetOf(const Shape& index, Dims strides) {
  int64_t offset = 0;
  for (int axis = 0; axis < index.size(); ++axis) offset += index[axis] * strides[axis];
  return offset;
}

// Widens `shape` so that `other` broadcasts to it, as in NumPy. False if they do not fit.
bool BroadcastWith(Shape& shape, Dims other);

// Whether `shape` broadcasts to `target` and leaves it as it is.
bool BroadcastsTo(Dims shape, Dims target);

// The strides with which `tensor` reads as one of `rank` axes: 0 on each axis that it lacks, or has with size 1.
Shape BroadcastStrides(const Tensor& tensor, int rank);

// Drops the axes of size 1, and merges neighbours that every one of `strides` crosses evenly. One axis always remains.
void Coalesce(Shape& shape, std::span<Shape> strides);

// Copies the elements of `shape` between two strided places.
void CopyStrided(DataType dtype, Dims shape, const void* from, Dims from_strides, void* to, Dims to_strides);

// The reference kernel of every operator that declares a view.
Status CopyViews(const Call& call);

// The kernel of an operator whose output has the elements of input 0, in their order.
Status CopyInput(const Call& call);

}  // namespace nnacl

#endif  // NNACL_CORE_STRIDED_H_
