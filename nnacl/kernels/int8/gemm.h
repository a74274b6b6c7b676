// What the two forms of the int8 GEMM share.
#ifndef NNACL_KERNELS_INT8_GEMM_H_
#define NNACL_KERNELS_INT8_GEMM_H_

#include "nnacl/kernels/int8/epilogue.h"
#include "nnacl/simd/int8.h"

namespace nnacl::NNACL_TIER {

using NNACL_BASE_TIER::kSumsPitch;

// Of each row, less its zero point.
inline void SumRows(const Int8GemmArgs& gemm) {
  for (int64_t row = 0; row < gemm.y.rows; ++row) {
    const uint8_t* a = gemm.a + (gemm.row_offsets ? gemm.row_offsets[row] : row * gemm.a_stride);
    Bits sums{};
    for (int64_t run = 0; run < gemm.runs; ++run)
      ForEachVector(gemm.run_length,
                    [&](int64_t i, auto part) { sums += LoadBytes(a + gemm.run_offsets[run] + i, part); });
    auto total = static_cast<uint32_t>(-gemm.depth * gemm.rescale.input_zero_point);
    for (int lane = 0; lane < kLanes; ++lane) total += sums[lane];
    gemm.row_sums[row] = static_cast<int32_t>(total);
  }
}

// A strip touches one line of each row, which no prefetcher foresees.
inline void FetchResults(const Int8GemmArgs& gemm, const NNACL_BASE_TIER::Sums& batch) {
  if (gemm.y.type != Results::Type::kInt8 || gemm.y.row_stride <= kPanelRowBytes) return;
  for (int64_t row = batch.row; row < batch.row + batch.rows; ++row) {
    const int64_t at = row * gemm.y.row_stride + batch.column + batch.columns - 1;
    __builtin_prefetch(static_cast<const uint8_t*>(gemm.y.data) + at, 1);
    if (gemm.rescale.byte_residual) __builtin_prefetch(gemm.rescale.byte_residual + at);
  }
}

}  // namespace nnacl::NNACL_TIER

#endif  // NNACL_KERNELS_INT8_GEMM_H_
