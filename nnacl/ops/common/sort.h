// Sorts of indices that a deadline can stop. After a stop the order is unspecified, but every index is still valid.
#ifndef NNACL_OPS_COMMON_SORT_H_
#define NNACL_OPS_COMMON_SORT_H_

#include <algorithm>

#include "nnacl/core/call.h"

namespace nnacl {

// Roughly, to move one element through a heap that does not fit in cache.
inline constexpr int64_t kHeapOperations = 64;

// Puts the `count` least in order at the front, as std::partial_sort does.
template <typename Less>
void PartialSort(const Call& call, std::span<int64_t> indices, int64_t count, const Less& less) {
  if (count == 0) return;
  constexpr int64_t kMovesPerCheck = 1024;
  int64_t moves = 0;
  const auto is_stopped = [&] {
    return ++moves % kMovesPerCheck == 0 && call.Stopped(kMovesPerCheck * kHeapOperations);
  };
  int64_t *const heap = indices.data(), size = 0;
  for (int64_t& index : indices) {
    if (size < count) {
      ++size;
    } else if (less(index, heap[0])) {
      std::pop_heap(heap, heap + size, less);
      std::swap(heap[size - 1], index);
    } else {
      continue;
    }
    std::push_heap(heap, heap + size, less);
    if (is_stopped()) return;
  }
  for (; size > 1 && !is_stopped(); --size) std::pop_heap(heap, heap + size, less);
}

// A stable merge sort, with as many `spare` indices to work in. A comparison takes that many operations.
template <typename Less>
void StableSort(const Call& call, std::span<int64_t> indices, int64_t* spare, int64_t operations, const Less& less) {
  const int64_t size = std::ssize(indices);
  bool is_stopped = false;
  const auto precedes = [&](int64_t a, int64_t b) {
    is_stopped = is_stopped || call.Stopped(operations);
    return !is_stopped && less(a, b);
  };
  int64_t *from = indices.data(), *to = spare;
  for (int64_t run = 1; run < size && !is_stopped; run *= 2, std::swap(from, to)) {
    for (int64_t begin = 0; begin < size; begin += 2 * run) {
      const int64_t middle = std::min(begin + run, size), end = std::min(middle + run, size);
      std::merge(from + begin, from + middle, from + middle, from + end, to + begin, precedes);
    }
  }
  if (from == spare) std::copy_n(spare, size, to);
}

}  // namespace nnacl

#endif  // NNACL_OPS_COMMON_SORT_H_
