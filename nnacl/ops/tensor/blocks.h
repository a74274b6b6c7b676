// The attributes of the operators that move blocks of pixels into the channels or the batch, and back.
#ifndef NNACL_OPS_TENSOR_BLOCKS_H_
#define NNACL_OPS_TENSOR_BLOCKS_H_

#include "nnacl/core/call.h"

namespace nnacl {

// The side of a square block.
inline constexpr Int kBlockSide{"block_size", kRequired};
// Whether the place within a block (dcr) or the channel (crd) counts slowest in the depth.
enum class DepthOrder { kDcr, kCrd };
inline constexpr Choice<DepthOrder> kDepthOrder{"mode", "dcr crd"};

// SpaceToDepth or DepthToSpace, as one strided copy.
struct DepthMove {
  Shape shape, from, to;
};
DepthMove DepthMoveOf(const Call& call);

// A block's size along each axis after the first. The two names mean the same.
inline constexpr Ints kBlockSize{"block_size", kRequired};
inline constexpr Ints kBlockShape{"block_shape", kRequired};
// A pair for each of those axes: before and after. Empty means none.
inline constexpr Ints kPaddings{"paddings"};
inline constexpr Ints kCrops{"crops"};

}  // namespace nnacl

#endif  // NNACL_OPS_TENSOR_BLOCKS_H_
