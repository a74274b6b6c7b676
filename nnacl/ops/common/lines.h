// Visits a tensor one line at a time, where a line is the elements that differ only in their index along one axis.
#ifndef NNACL_OPS_COMMON_LINES_H_
#define NNACL_OPS_COMMON_LINES_H_

#include "nnacl/core/call.h"

namespace nnacl {

template <typename T>
struct Line {
  T& operator[](int64_t index) const { return first[index * step]; }

  T* first;
  int64_t step;
};

// The lines of a contiguous tensor along a valid axis, which may count from the end.
struct Lines {
  Lines(const Tensor& x, int64_t any_axis) {
    const int axis = static_cast<int>(any_axis < 0 ? any_axis + x.rank() : any_axis);
    length = x.dim(axis);
    step = x.count(axis + 1, x.rank());
    count = x.count(0, axis) * step;
  }

  // Line `index` of that tensor, or of one that differs from it only in having lines of `other_length`.
  template <typename T>
  Line<T> at(T* data, int64_t index, int64_t other_length) const {
    return {data + index / step * other_length * step + index % step, step};
  }
  template <typename T>
  Line<T> at(T* data, int64_t index) const {
    return at(data, index, length);
  }

  int64_t count, length, step;
};

}  // namespace nnacl

#endif  // NNACL_OPS_COMMON_LINES_H_
