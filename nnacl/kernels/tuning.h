// What planning knows of a tier. It needs none of the tier's instructions, so a plan can be made for another machine.
#ifndef NNACL_KERNELS_TUNING_H_
#define NNACL_KERNELS_TUNING_H_

#include "nnacl/kernels/kernels.h"

namespace nnacl {

// Lane tiles are Arm's, which multiply by lane.
constexpr Tuning TuningOf(int lanes, int tile_rows, int tile_vectors, bool has_lane_tiles) {
  // Each tile of Winograd's fused product takes six accumulators, so there are as many as the GEMM tile has vectors.
  Tuning tuning{.lanes = lanes,
                .tile_rows = tile_rows,
                .tile_columns = tile_vectors * lanes,
                .winograd_tiles_per_group = tile_vectors};
  // Arm's cycles are counted from the instructions, for two multiply-adds a cycle. A transform is about 150 operations
  // and 36 stores, and that of a filter 54 and 36. A fused group has 144 multiply-adds and 60 operations on the
  // weights. The others are measured on x86, where each transform is bound by moving its 36 points to or from L2.
  tuning.multiply_add = has_lane_tiles ? 0.52 : 0.53;
  tuning.narrow_multiply_add = has_lane_tiles ? 0.56 : 0.75;
  tuning.winograd_tile_transform = has_lane_tiles ? 120 : 160;
  tuning.winograd_weight_transform = has_lane_tiles ? 56 : 140;
  tuning.winograd_tile_gemm = has_lane_tiles ? 21 : 20;
  tuning.winograd_group_gemm = has_lane_tiles ? 115 : 120;
  return tuning;
}

// The rows of a microcontroller's int8 tile. It takes fewer one at a time, and then needs no scratch memory.
inline constexpr int kMicroTileRows = 4;

// The bytes that Int8Gemm needs for each element of the depth: two offsets for each four; a strip of weights in the
// order of the matrix instruction; or the rows of a microcontroller's tile, as int16.
inline constexpr int kScratchOfOffsets = 2, kScratchOfMatrices = 16, kScratchOfPackedRows = 2 * kMicroTileRows;

}  // namespace nnacl

#endif  // NNACL_KERNELS_TUNING_H_
