// The epilogue of the product of bytes, which the tiers that build on this one share.
#ifndef NNACL_KERNELS_INT8_EPILOGUE_H_
#define NNACL_KERNELS_INT8_EPILOGUE_H_

#include "nnacl/kernels/tier.h"

namespace nnacl::NNACL_BASE_TIER {

// It leaves room to read and write a whole vector from any column.
inline constexpr int64_t kSumsPitch = (NNACL_TIER::kTileVectors + 1) * NNACL_TIER::kLanes;

// Of some rows, and of as many columns as a tile has.
struct Sums {
  uint32_t* data;
  int64_t row, rows, column, columns;
};

void Requantize(const Int8GemmArgs& gemm, const Sums& sums);

}  // namespace nnacl::NNACL_BASE_TIER

namespace nnacl::NNACL_TIER {

// The usual end of a layer with a dynamic range: floats, with nothing to round or to clamp.
inline bool GivesPlainFloats(const Int8GemmArgs& gemm) {
  const Rescale& rescale = gemm.rescale;
  return gemm.y.type == Results::Type::kFloat32 && rescale.scales && rescale.step == 0 && !rescale.byte_residual &&
         !IsClamp(rescale.activation);
}

inline void ActivateBatch(const Int8GemmArgs& gemm, const NNACL_BASE_TIER::Sums& sums) {
  if (gemm.y.type != Results::Type::kFloat32) return;
  float* first = static_cast<float*>(gemm.y.data) + sums.row * gemm.y.row_stride + sums.column;
  ActivateAfterwards(gemm.rescale.activation, Block{first, gemm.y.row_stride, sums.rows, sums.columns});
}

}  // namespace nnacl::NNACL_TIER

#endif  // NNACL_KERNELS_INT8_EPILOGUE_H_
