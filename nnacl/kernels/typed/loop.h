// Loops over elements of any type. They mix widths, which compilers pack and unpack better than their own vector
// extensions do, so each is a scalar formula over a chunk of a fixed size, which the compiler turns into vectors.
#ifndef NNACL_KERNELS_TYPED_LOOP_H_
#define NNACL_KERNELS_TYPED_LOOP_H_

#include "nnacl/kernels/tier.h"

namespace nnacl::NNACL_TIER {

// One vector of bytes.
inline constexpr int kChunk = sizeof(Vec);

template <typename T>
using Wrapping = typename std::conditional_t<std::is_integral_v<T>, std::make_unsigned<T>, std::type_identity<T>>::type;

// Calls `visit(a, b, c, y)` for each chunk.
template <typename A, typename B, typename Y, typename Visit>
NNACL_INLINE void ForEachChunk(const Chunks& given, const Visit& visit) {
  const uint8_t *a = given.inputs[0], *b = given.inputs[1], *c = given.inputs[2];
  const int64_t a_step = given.steps[0], b_step = given.steps[1], c_step = given.steps[2];
  for (Y *y = reinterpret_cast<Y*>(given.y), *end = y + given.count * kChunk; y != end;
       y += kChunk, a += a_step, b += b_step, c += c_step)
    visit(reinterpret_cast<const A*>(a), reinterpret_cast<const B*>(b), reinterpret_cast<const B*>(c), y);
}

// y = Formula(a, b). A bool is stored as a byte.
template <typename T, typename Formula>
void LoopOf(const Chunks& chunks) {
  using Result = std::invoke_result_t<Formula, T, T>;
  using Y = std::conditional_t<std::is_same_v<Result, bool>, uint8_t, Result>;
  ForEachChunk<T, T, Y>(
      chunks, [](const T* a, const T* b, const T* /*c*/, Y* y) __attribute__((always_inline)) {
        NNACL_VECTORIZE for (int i = 0; i < kChunk; ++i) y[i] = Formula{}(a[i], b[i]);
      });
}

template <typename T>
NNACL_INLINE bool IsNan(T x) {
  if constexpr (std::is_floating_point_v<T>) return __builtin_isnan(x);
  return false;
}

// These find their part of the loops.
ElementLoop CastLoop(DataType from, DataType to);
ElementLoop PowerOrQuotientLoop(PrimType type, DataType dtype);

}  // namespace nnacl::NNACL_TIER

#endif  // NNACL_KERNELS_TYPED_LOOP_H_
