#include "converter/import/onnx/ops/heads.h"

#include <cmath>

#include "converter/ir/operands.h"
#include "converter/ir/shorthand.h"
#include "nnacl/ops/common/attributes.h"
#include "nnacl/ops/nn/attention.h"

namespace linnet::converter {
namespace {

// The scale as a number. If it is not known before the run, that is 1, and `q` takes it.
double TakeScale(std::optional<float> scale, Value& q) {
  if (scale) return *scale;
  if (const std::optional<int64_t> width = q.static_dim(3)) return 1 / std::sqrt(static_cast<double>(*width));
  q = q / Sqrt(Cast(SizeOf(q, 3), q.dtype()));
  return 1;
}

}  // namespace

Value SplitHeads(const Value& x, const Value& heads) {
  if (heads.scalar().value_or(1) < 1) Fail("the number of heads must be positive");
  return Transpose(Reshape(WithRank(x, 3), {0, 0, heads, SizeOf(x, 2) / heads}), {0, 2, 1, 3});
}

Value JoinHeads(const Value& x) { return Reshape(Transpose(x, {0, 2, 1, 3}), {0, 0, SizeOf(x, 1) * SizeOf(x, 3)}); }

Value RepeatHeads(const Value& x, const Value& heads) {
  const Value copies = heads / SizeOf(x, 1);
  if (copies.scalar() == 1) return x;
  return ReshapeExactly(Expand(Unsqueeze(x, {2}), {copies, 1, 1}), {SizeOf(x, 0), heads, ShapeOf(x, 2)});
}

Value PositionsOf(const Value& x, int64_t axis) { return Range(0, SizeOf(x, axis)); }

Value Rotate(const Value& x, const Value& cos, const Value& sin, int64_t width, bool interleaved) {
  return Emit(PrimType_RotaryEmbedding, {x, Unsqueeze(cos, {1}), Unsqueeze(sin, {1})},
              {{nnacl::kRotatedWidth, width}, {nnacl::kInterleaved, interleaved}});
}

Value NotInFuture(const Value& q, const Value& keys, const Value& past) {
  return Not(Greater(Range(0, keys), Unsqueeze(PositionsOf(q, 2), {1}) + past));
}

void RequireAll(const Value& flags, const std::string& problem) {
  Require(Emit(PrimType_All, {flags}, {{nnacl::kKeepDims, false}}), problem);
}

void Attention::AddBias(const Value& more) { bias = bias ? bias + Cast(more, q.dtype()) : Cast(more, q.dtype()); }

void Attention::Allow(const Value& allowed) { visible = visible ? And(visible, allowed) : allowed; }

void Attention::MakeCausal(const Value& past) {
  causal = EndsLevel(past);
  if (!causal) Allow(NotInFuture(q, SizeOf(k, 2), past));
}

bool Attention::EndsLevel(const Value& past) const { return (SizeOf(k, 2) - SizeOf(q, 2) - past).scalar() == 0; }

Value Attention::Mask() const { return visible ? Select(visible, bias ? bias : Zero(q.dtype()), kHiddenScore) : bias; }

Value Attention::Result() const {
  Value queries = q;
  const double factor = TakeScale(scale, queries);
  const Value y = Emit(PrimType_ScaledAttention, {queries, k, Cast(v, q.dtype()), Mask(), sinks},
                       {{nnacl::kScale, factor},
                        {nnacl::kSoftcap, softcap},
                        {nnacl::kCausal, causal},
                        {nnacl::kZeroMaskedRows, true},
                        {nnacl::kSkipMasked, true}});
  return Transpose(y, {0, 2, 1, 3});
}

Value Attention::Scores() const {
  Value queries = q;
  const double factor = TakeScale(scale, queries);
  return MatMul(queries, Transpose(RepeatHeads(k, SizeOf(q, 1)), {0, 1, 3, 2})) * factor;
}

Value Attention::Capped(const Value& scores) const {
  return softcap > 0 ? Activate(scores / softcap, {nnacl::ActivationKind::kTanh}) * softcap : scores;
}

Value Attention::Masked(const Value& scores) const {
  Attention written_out = *this;
  if (causal) written_out.Allow(NotInFuture(q, SizeOf(k, 2), SizeOf(k, 2) - SizeOf(q, 2)));
  const Value mask = written_out.Mask();
  return mask ? Select(Equal(mask, kHiddenScore), kHiddenScore, scores + mask) : scores;
}

Value Attention::Probabilities(const Value& scores) const {
  const Value all = sinks ? Concat({scores, Expand(Unsqueeze(sinks, {1, 2}), {ShapeOf(scores, 0, 3), 1})}, 3) : scores;
  const Value sees_none = Equal(Reduce(nnacl::ReduceMode::kMax, all, {-1}, /*keep_dims=*/true), kHiddenScore);
  const Value shares = Select(sees_none, 0, Softmax(all));
  return sinks ? Slice(shares, {0}, {-1}, {3}) : shares;
}

Value Attention::Weigh(const Value& probabilities) const {
  return MatMul(probabilities, RepeatHeads(Cast(v, probabilities.dtype()), SizeOf(q, 1)));
}

}  // namespace linnet::converter
