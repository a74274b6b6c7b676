// Visits a tensor one line at a time, where a line is the elements that differ only in their index along one axis.
#ifndef NNACL_OPS_COMMON_LINES_H_
#define NNACL_OPS_COMMON_LINES_H_

#include <algorithm>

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

  // Where line `index` starts in that tensor, or in one that differs from it only in having lines of `other_length`.
  int64_t OffsetOf(int64_t index, int64_t other_length) const {
    return index / step * other_length * step + index % step;
  }
  int64_t OffsetOf(int64_t index) const { return OffsetOf(index, length); }
  template <typename T>
  Line<T> at(T* data, int64_t index, int64_t other_length) const {
    return {data + OffsetOf(index, other_length), step};
  }
  template <typename T>
  Line<T> at(T* data, int64_t index) const {
    return at(data, index, length);
  }

  // Calls `visit(first line, count, its offset)` for runs of up to `max_run` lines that lie side by side.
  template <typename Visit>
  void ForEachRun(int64_t begin, int64_t end, int64_t max_run, const Visit& visit) const {
    for (int64_t line = begin, run = 0; line < end; line += run) {
      run = std::min({end - line, step - line % step, max_run});
      visit(line, run, OffsetOf(line));
    }
  }

  int64_t count, length, step;
};

}  // namespace nnacl

#endif  // NNACL_OPS_COMMON_LINES_H_
