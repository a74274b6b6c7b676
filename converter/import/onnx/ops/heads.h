// The steps that the attention operators of ONNX and of ONNX Runtime are lowered to.
#ifndef CONVERTER_IMPORT_ONNX_OPS_HEADS_H_
#define CONVERTER_IMPORT_ONNX_OPS_HEADS_H_

#include <limits>

#include "converter/ir/builder.h"

namespace linnet::converter {

// The score of a hidden key.
inline constexpr double kHiddenScore = -std::numeric_limits<double>::infinity();

// [B, S, heads * D] to [B, heads, S, D].
Value SplitHeads(const Value& x, const Value& heads);
// [B, heads, S, D] to [B, S, heads * D].
Value JoinHeads(const Value& x);
// Gives each of `heads` heads its own copy of its group's keys or values.
Value RepeatHeads(const Value& x, const Value& heads);
// The positions 0, 1, ... along an axis.
Value PositionsOf(const Value& x, int64_t axis);

// Rotates the first `width` elements of the rows of x [B, heads, S, D], or all if it is 0, by angles [B, S, pairs].
Value Rotate(const Value& x, const Value& cos, const Value& sin, int64_t width, bool interleaved);

// Whether key j is at most query i plus `past`, as [..., S, T] for the queries of `q` and that many keys.
Value NotInFuture(const Value& q, const Value& keys, const Value& past);

// Fails every run in which a flag is false.
void RequireAll(const Value& flags, const std::string& problem);

// Attention of q [B, H, S, D] to k and v [B, H / n, T, D], put together step by step. A key that is hidden, by
// `visible`, by `causal` or by a bias of -inf, has no effect, and nor has its value. A query that sees no key gives
// zeros.
struct Attention {
  // Adds to the scores. The operand broadcasts to [B, H, S, T].
  void AddBias(const Value& more);
  // Hides the keys where `allowed` is false. It broadcasts likewise.
  void Allow(const Value& allowed);
  // Query i sees the keys up to i + past.
  void MakeCausal(const Value& past);
  // Whether the last query is known to be level with the last key, if so many keys come before the first query.
  bool EndsLevel(const Value& past) const;

  // The bias, with -inf where a key is not visible. Empty if there is neither.
  Value Mask() const;

  // [B, H, S, Dv], by one primitive.
  Value Result() const;

  // The stages of that, for operators that return or change one. Each is [B, H, S, T].
  Value Scores() const;
  Value Capped(const Value& scores) const;
  Value Masked(const Value& scores) const;
  Value Probabilities(const Value& scores) const;
  Value Weigh(const Value& probabilities) const;

  Value q, k, v;
  // The default is 1 / sqrt(D).
  std::optional<float> scale;
  // If positive, scores are squashed to lie within it.
  float softcap = 0;
  Value bias, visible;
  // Set when the last query is level with the last key, and the mask need not be written out.
  bool causal = false;
  // One more score for each head [H], which takes its share of the softmax and has no value.
  Value sinks;
};

}  // namespace linnet::converter

#endif  // CONVERTER_IMPORT_ONNX_OPS_HEADS_H_
