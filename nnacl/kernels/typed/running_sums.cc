// Running sums. Those of float32 are kept in float64, so a long phase or position does not drift.
#include "nnacl/kernels/typed/loop.h"

namespace nnacl::NNACL_TIER {
namespace {

template <typename T, typename Total>
void SumDownColumns(const T* x, const TypedBlock& block, bool exclusive) {
  T* y = static_cast<T*>(block.data);
  const int64_t stride = block.row_stride, rows = block.rows - exclusive, columns = block.columns;
  if (exclusive) {
    __builtin_memset(y, 0, columns * sizeof(T));
    if (rows > 0) y += stride;
  }
  int64_t left = 0;
  constexpr int64_t kMaxBand = 512;
  for (int64_t width = 0; (width = Min(kMaxBand, (columns - left) & -kLanes)) > 0; left += width) {
    Total totals[kMaxBand]{};
    for (int64_t row = 0, at = left; row < rows; ++row, at += stride) {
      for (int64_t i = 0; i < width; i += kLanes) {
        NNACL_VECTORIZE for (int lane = 0; lane < kLanes; ++lane) y[at + i + lane] =
            static_cast<T>(totals[i + lane] += x[at + i + lane]);
      }
    }
  }
  for (; left < columns; ++left) {
    Total total = 0;
    for (int64_t row = 0, at = left; row < rows; ++row, at += stride) y[at] = static_cast<T>(total += x[at]);
  }
}

}  // namespace

void RunningSums(DataType dtype, const void* x, const TypedBlock& y, bool exclusive) {
  WithType<kNumbers>(dtype, [&]<typename T>(T) {
    SumDownColumns<T, std::conditional_t<std::is_integral_v<T>, Wrapping<T>, double>>(static_cast<const T*>(x), y,
                                                                                      exclusive);
    return NNACL_OK;
  });
}

}  // namespace nnacl::NNACL_TIER
