// Brings the operands of a product of two activations into the forms that the GEMM reads.
#ifndef RUNTIME_NATIVE_PACK_H_
#define RUNTIME_NATIVE_PACK_H_

#include "runtime/native/native.h"

namespace linnet::native {

inline int64_t PackedSize(int64_t depth, int64_t columns) { return depth * RoundUp(columns, kPanelWidth); }

// Writes a matrix [depth, columns] of any strides as panels.
inline Panels Pack(const nnacl::Kernels& kernels, const Matrix& b, int64_t depth, int64_t columns, float* panels) {
  for (int64_t n = 0; n < columns; n += kPanelWidth) {
    float* panel = panels + n * depth;
    // Stale lanes would do no harm to the result, but a subnormal among them might to the speed.
    if (columns - n < kPanelWidth) std::fill_n(panel, depth * kPanelWidth, 0.0F);
    kernels.copy({b.data + n * b.column_stride, b.row_stride, b.column_stride},
                 {panel, kPanelWidth, depth, std::min(kPanelWidth, columns - n)});
  }
  return {panels, depth * kPanelWidth};
}

// The matrix itself if its columns are neighbours, or else a copy in `spare`.
inline Matrix WithAdjacentColumns(const nnacl::Kernels& kernels, const Matrix& a, int64_t rows, int64_t columns,
                                  float* spare) {
  if (a.column_stride == 1) return a;
  kernels.copy(a, {spare, columns, rows, columns});
  return {spare, columns};
}

}  // namespace linnet::native

#endif  // RUNTIME_NATIVE_PACK_H_
