// The attributes of the operators that cut parts from a tensor by a rule of their own.
#ifndef NNACL_OPS_TENSOR_PARTS_H_
#define NNACL_OPS_TENSOR_PARTS_H_

#include "nnacl/ops/common/attributes.h"

namespace nnacl {

// SliceFusion. Empty means the first axes.
inline constexpr Ints kSlicedAxes{"axes"};
// Crop: where each axis from kAxis on starts. One offset serves them all.
inline constexpr Ints kOffsets{"offsets"};
inline constexpr Ints kReversedAxes{"axis", kRequired};
inline constexpr Int kFirstAxis{"axis", 0};

// SplitWithOverlap. The lists have an entry for each output.
inline constexpr Int kSplitAxis{"split_dim", kRequired};
inline constexpr Int kPartCount{"number_split", 0};
inline constexpr Ints kRatios{"ratio", kRequired};
inline constexpr Ints kExtendTop{"extend_top"};
inline constexpr Ints kExtendBottom{"extend_bottom"};

}  // namespace nnacl

#endif  // NNACL_OPS_TENSOR_PARTS_H_
