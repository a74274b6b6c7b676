// The attributes of attention and of rotary embeddings.
#ifndef NNACL_OPS_NN_ATTENTION_H_
#define NNACL_OPS_NN_ATTENTION_H_

#include "nnacl/core/cache.h"
#include "nnacl/core/call.h"

namespace nnacl {

enum AttentionOperand : size_t {
  kAttentionMask = 3,
  kAttentionSinks,
  kKeyScales,
  kValueScales,
  kRelativeKeys,
  kRelativeValues
};

// Multiplies the scores, before the mask is added.
inline constexpr Float kScale{"scale", 1};
// If positive, each scaled score becomes softcap * tanh(score / softcap), before the mask is added.
inline constexpr Float kSoftcap{"softcap", 0};
// Of S queries and T keys, query i sees key j only if j <= i + T - S. Other keys and values have no effect on it.
inline constexpr Flag kCausal{"causal", false};
// A query whose scores are all -inf gives zeros. Without this it gives NaN, as Softmax does.
inline constexpr Flag kZeroMaskedRows{"zero_masked_rows", false};
// A query whose softmax is NaN for any reason weighs each value by 0, as Where(IsNaN(weights), 0, weights) does.
inline constexpr Flag kZeroNanRows{"zero_nan_rows", false};
// If negative, an element of the mask that is at most this replaces its score, as the fill of a Where does.
inline constexpr Float kMaxFill{"max_fill", 0};
// Where the mask is -inf, the key and the value have no effect, even if they are infinite or NaN.
inline constexpr Flag kSkipMasked{"skip_masked", false};

// The largest element of an attention's mask that replaces its score, or NaN if all are added.
float MaxFillOf(const Call& call);

// How many of the last axis's first elements are rotated; 0 means all.
inline constexpr Int kRotatedWidth{"rotated_width", 0};
// Pairs are neighbours. Without this, they lie half the rotated width apart.
inline constexpr Flag kInterleaved{"interleaved", false};

}  // namespace nnacl

#endif  // NNACL_OPS_NN_ATTENTION_H_
