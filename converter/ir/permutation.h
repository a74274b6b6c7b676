// Orders of axes. As in Transpose, axis i of the result is axis perm[i] of the input.
#ifndef CONVERTER_IR_PERMUTATION_H_
#define CONVERTER_IR_PERMUTATION_H_

#include <numeric>

#include "converter/ir/value.h"

namespace linnet::converter {

// 0, 1, ..., count - 1
inline Integers Iota(size_t count) {
  Integers numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

// Transposing by `first` and then by `second` is transposing by Permuted(first, second).
template <typename T>
std::vector<T> Permuted(const std::vector<T>& items, const Integers& perm) {
  std::vector<T> result;
  result.reserve(perm.size());
  for (const int64_t axis : perm) result.push_back(items[axis]);
  return result;
}

inline Integers Inverse(const Integers& perm) {
  Integers inverse(perm.size());
  for (int64_t i = 0; i < std::ssize(perm); ++i) inverse[perm[i]] = i;
  return inverse;
}

inline Integers MovingLast(int axis, int rank) {
  Integers perm = Iota(rank);
  std::rotate(perm.begin() + axis, perm.begin() + axis + 1, perm.end());
  return perm;
}

// Whether it moves only axes of size 1, and so leaves every element where it is.
inline bool KeepsOrder(const Sizes& shape, Integers perm) {
  std::erase_if(perm, [&](int64_t axis) { return shape[axis] == 1; });
  return std::ranges::is_sorted(perm);
}

}  // namespace linnet::converter

#endif  // CONVERTER_IR_PERMUTATION_H_
