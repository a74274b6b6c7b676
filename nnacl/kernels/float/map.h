// Applies a formula to each element of a block.
#ifndef NNACL_KERNELS_FLOAT_MAP_H_
#define NNACL_KERNELS_FLOAT_MAP_H_

#include "nnacl/kernels/tier.h"

namespace nnacl::NNACL_TIER {

// Rows that follow one another in every operand are one long row.
inline Block Flattened(Block y, const Matrix& a, const Matrix& b) {
  const auto follows = [&](const Matrix& matrix) { return matrix.row_stride == y.columns * matrix.column_stride; };
  if (y.row_stride == y.columns && follows(a) && follows(b)) y = {y.data, 0, 1, y.rows * y.columns};
  return y;
}

template <typename Formula>
[[gnu::noinline]] void MapOne(const Matrix& x, const Block& whole, Formula formula) {
  if (x.column_stride == 0) {
    Copy(x, whole);
    return MapOne({whole.data, whole.row_stride}, whole, formula);
  }
  const Block y = Flattened(whole, x, x);
  const int64_t x_stride = x.row_stride;
  const Element* from = x.data;
  for (int64_t row = 0; row < y.rows; ++row, from += x_stride) {
    Element* to = y.data + row * y.row_stride;
    ForEachVector(y.columns, [&](int64_t i, auto part) { Store(to + i, formula(Load(from + i, part)), part); });
  }
}

}  // namespace nnacl::NNACL_TIER

#define NNACL_OF_ONE(formula) return MapOne(input, y, [=](Vec x) { return formula; })

#endif  // NNACL_KERNELS_FLOAT_MAP_H_
