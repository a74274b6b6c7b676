// Running sums of float32. They are kept in float64, so a long phase or position does not drift.
#include "nnacl/kernels/typed/loop.h"

namespace nnacl::NNACL_TIER {

void RunningSums(const Matrix& input, const Block& output, bool exclusive) {
  const Matrix x = input;
  const Block y = output;
  int64_t left = 0;
  constexpr int64_t kMaxBand = 512;
  for (int64_t width = 0; (width = Min(kMaxBand, (y.columns - left) & -kLanes)) > 0; left += width) {
    double totals[kMaxBand]{};
    if (exclusive) __builtin_memset(y.data + left, 0, width * sizeof(float));
    for (int64_t row = 0; row + exclusive < y.rows; ++row) {
      const float* from = x.data + row * x.row_stride + left;
      float* to = y.data + (row + exclusive) * y.row_stride + left;
      for (int64_t i = 0; i < width; i += kLanes) {
        NNACL_VECTORIZE for (int lane = 0; lane < kLanes; ++lane) to[i + lane] =
            static_cast<float>(totals[i + lane] += from[i + lane]);
      }
    }
  }
  for (; left < y.columns; ++left) {
    double total = 0;
    if (exclusive) y.data[left] = 0;
    for (int64_t row = 0; row + exclusive < y.rows; ++row)
      y.data[(row + exclusive) * y.row_stride + left] = static_cast<float>(total += x.data[row * x.row_stride + left]);
  }
}

}  // namespace nnacl::NNACL_TIER
