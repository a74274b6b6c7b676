// The attributes of the operators on sequences of frames.
#ifndef NNACL_OPS_COMPAT_FRAMES_H_
#define NNACL_OPS_COMPAT_FRAMES_H_

#include "nnacl/core/attribute.h"

namespace nnacl {

// Splice and Affine: the offsets of the frames that one row joins.
inline constexpr Ints kContext{"context", kRequired};
// The frames of all rows, in order. Empty means every window of the context that lies within the sequence.
inline constexpr Ints kForwardIndexes{"forward_indexes"};
// The width of a joined row, as a check; 0 leaves it open.
inline constexpr Int kJoinedWidth{"output_dim", 0};
// Affine's weight is [outputs, inputs].
inline constexpr Flag kTransposeWeight{"transpose_b", false};

}  // namespace nnacl

#endif  // NNACL_OPS_COMPAT_FRAMES_H_
