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

#endif  // NNACL_KERNELS_INT8_EPILOGUE_H_
