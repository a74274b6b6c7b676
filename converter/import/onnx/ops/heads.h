// The steps that the attention operators of ONNX and of ONNX Runtime are lowered to.
#ifndef CONVERTER_IMPORT_ONNX_OPS_HEADS_H_
#define CONVERTER_IMPORT_ONNX_OPS_HEADS_H_

#include <limits>

#include "converter/ir/builder.h"

namespace linnet::converter {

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

// Attention of q [B, H, S, D] to k and v [B, H / n, T, D], put together step by step.
struct Attention {
  // Adds to the scores. The operand broadcasts to [B, H, S, T].
  void AddBias(const Value& more);
  // Adds `penalty` to the scores where `allowed` is false.
  void Allow(const Value& allowed, double penalty = -std::numeric_limits<double>::infinity());
  // Query i sees the keys up to i + past.
  void MakeCausal(const Value& past);

  // Gives each head one more score [H], which takes its share of the softmax and has no value. The bias must be
  // whole by now, with an element for each score of a head.
  void AddSink(const Value& scores);

  // [B, H, S, Dv], by one primitive if it can be.
  Value Result() const;

  // The stages of that, for operators that return or change one. Each is [B, H, S, T].
  Value Scores() const;
  Value Capped(const Value& scores) const;
  Value Masked(const Value& scores) const;
  Value Weigh(const Value& probabilities) const;

  Value q, k, v;
  // The default is 1 / sqrt(D).
  std::optional<float> scale;
  // If positive, scores are squashed to lie within it.
  float softcap = 0;
  Value bias;
  // Set when the last query is level with the last key, and the mask need not be written out.
  bool causal = false;
};

}  // namespace linnet::converter

#endif  // CONVERTER_IMPORT_ONNX_OPS_HEADS_H_
