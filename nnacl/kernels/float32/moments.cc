// The passes of a normalisation whose statistics go down the columns.
#include "nnacl/kernels/tier.h"

namespace nnacl::NNACL_TIER {

void SumDeviations(const Matrix& x, int64_t rows, int64_t columns, const float* means, float* sums, float* squares) {
  constexpr int kChains = 4;
  for (int64_t i = 0; i < columns; i += kLanes) {
    const Part part(columns - i);
    const Vec mean = Load(means + i, part);
    Vec sum[kChains]{}, square[kChains]{};
    const float* from = x.data + i;
    const auto add = [&](int chain) __attribute__((always_inline)) {
      const Vec offset = Load(from, part) - mean;
      sum[chain] += offset;
      square[chain] = Fma(offset, offset, square[chain]);
      from += x.row_stride;
    };
    int64_t row = 0;
    for (; row + kChains <= rows; row += kChains) {
      NNACL_UNROLL for (int chain = 0; chain < kChains; ++chain) add(chain);
    }
    for (; row < rows; ++row) add(0);
    Store(sums + i, (sum[0] + sum[1]) + (sum[2] + sum[3]), part);
    Store(squares + i, (square[0] + square[1]) + (square[2] + square[3]), part);
  }
}

void StandardizeColumns(const Matrix& given, const float* means, const float* gains, const float* shifts,
                        const Block& target) {
  Matrix x = given;
  for (Block y = target; y.rows > 0; --y.rows, x.data += x.row_stride, y.data += y.row_stride) {
    ForEachVector(y.columns, [&](int64_t i, auto part) {
      Store(y.data + i,
            Fma(Load(x.data + i, part) - Load(means + i, part), Load(gains + i, part), Load(shifts + i, part)), part);
    });
  }
}

}  // namespace nnacl::NNACL_TIER
