// Copies, fills and transposes of elements of any size.
#include "nnacl/kernels/typed/loop.h"

namespace nnacl::NNACL_TIER {
namespace {

template <typename T>
[[gnu::noinline]] void CopyOfSize(const TypedMatrix x, const TypedBlock y) {
  typedef T Unit __attribute__((may_alias, aligned(1)));
  const auto* source = static_cast<const Unit*>(x.data);
  auto* target = static_cast<Unit*>(y.data);
  if (x.column_stride != 0) {
    // A band uses the whole of each line that it reads, while that is in L1.
    constexpr int64_t kBand = 8;
    int64_t left = 0;
    for (; left + kBand <= y.columns; left += kBand) {
      const Unit* from = source + left * x.column_stride;
      Unit* to = target + left;
      for (int64_t row = 0; row < y.rows; ++row, from += x.row_stride, to += y.row_stride) {
        NNACL_UNROLL for (int i = 0; i < kBand; ++i) to[i] = from[i * x.column_stride];
      }
    }
    for (; left < y.columns; ++left) {
      for (int64_t row = 0; row < y.rows; ++row)
        target[row * y.row_stride + left] = source[row * x.row_stride + left * x.column_stride];
    }
    return;
  }
  constexpr int64_t kPerVector = sizeof(Vec) / sizeof(T);
  for (int64_t row = 0; row < y.rows; ++row, source += x.row_stride, target += y.row_stride) {
    const T value = *source;
    int64_t i = 0;
    for (; i + kPerVector <= y.columns; i += kPerVector) {
      for (int lane = 0; lane < kPerVector; ++lane) target[i + lane] = value;
      // Keeps the loop from becoming a call of memset, which costs more than a short row.
      asm("" ::: "memory");
    }
    for (; i < y.columns; ++i) target[i] = value;
  }
}

}  // namespace

void CopyElements(const TypedMatrix& x, const TypedBlock& y) {
  const int64_t size = y.element_size;
  if (size == sizeof(float)) {
    return Copy({static_cast<const float*>(x.data), x.row_stride, x.column_stride},
                {static_cast<float*>(y.data), y.row_stride, y.rows, y.columns});
  }
  if (x.column_stride == 1 && y.columns * size >= 16) {
    for (int64_t row = 0; row < y.rows; ++row) {
      __builtin_memcpy(static_cast<uint8_t*>(y.data) + row * y.row_stride * size,
                       static_cast<const uint8_t*>(x.data) + row * x.row_stride * size, y.columns * size);
    }
    return;
  }
  (size == 1 ? CopyOfSize<uint8_t> : size == 2 ? CopyOfSize<uint16_t> : CopyOfSize<uint64_t>)(x, y);
}

}  // namespace nnacl::NNACL_TIER
