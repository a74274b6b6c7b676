// The attributes of ScaledAttention and RotaryEmbedding.
#ifndef NNACL_OPS_NN_ATTENTION_H_
#define NNACL_OPS_NN_ATTENTION_H_

#include "nnacl/core/attribute.h"

namespace nnacl {

// Multiplies the scores, before the mask is added.
inline constexpr Float kScale{"scale", 1};
// Of S queries and T keys, query i sees key j only if j <= i + T - S.
inline constexpr Flag kCausal{"causal", false};
// A query whose scores are all -inf gives zeros. Without this it gives NaN, as Softmax does.
inline constexpr Flag kZeroMaskedRows{"zero_masked_rows", false};

// How many of the last axis's first elements are rotated; 0 means all.
inline constexpr Int kRotatedWidth{"rotated_width", 0};
// Pairs are neighbours. Without this, they lie half the rotated width apart.
inline constexpr Flag kInterleaved{"interleaved", false};

}  // namespace nnacl

#endif  // NNACL_OPS_NN_ATTENTION_H_
