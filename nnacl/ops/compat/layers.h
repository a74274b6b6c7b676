// The attributes of the layers that are formulas over other primitives.
#ifndef NNACL_OPS_COMPAT_LAYERS_H_
#define NNACL_OPS_COMPAT_LAYERS_H_

#include "nnacl/ops/common/attributes.h"

namespace nnacl {

inline constexpr Float kEluAlpha{"alpha", 1};
inline constexpr Float kNegativeSlope{"negative_slope", 0.01F};

enum class EltwiseMode { kProduct, kSum, kMaximum };
inline constexpr Choice<EltwiseMode> kEltwiseMode{"mode", "product sum maximum"};

// GLU and LpNormalization.
inline constexpr Int kLastAxis{"axis", -1};
inline constexpr Int kNormOrder{"p", 2};
// L2NormalizeFusion. Empty means the last axis.
inline constexpr Ints kNormAxes{"axis"};
inline constexpr Float kMinSumOfSquares{"epsilon", 1e-12F};
// EmbeddingLookupFusion scales longer rows down to this length, unless it is 0.
inline constexpr Float kMaxNorm{"max_norm", 0};

// Attention.
inline constexpr Int kHeadCount{"head_num", kRequired};
inline constexpr Int kHeadSize{"head_size", kRequired};
// Whether the keys and values are inputs of their own. Otherwise those that are left out are the queries.
inline constexpr Flag kCross{"cross", false};
// Multiplies the scores; 0 means 1 / sqrt(head_size).
inline constexpr Float kScoreScale{"scale", 0};
enum AttentionInput : size_t {
  kQueries,
  kKeys,
  kValues,
  kFirstWeight,
  kFirstBias = kFirstWeight + 4,
  kScoreMask = kFirstBias + 4
};

}  // namespace nnacl

#endif  // NNACL_OPS_COMPAT_LAYERS_H_
