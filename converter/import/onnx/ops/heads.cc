#include "converter/import/onnx/ops/heads.h"

#include <cmath>

#include "converter/ir/shorthand.h"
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

Value NotInFuture(const Value& q, const Value& k, const Value& past) {
  return Not(Greater(PositionsOf(k, 2), Unsqueeze(PositionsOf(q, 2), {1}) + past));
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

void Attention::AddBias(const Value& more) { bias = bias ? bias + Cast(more, q.dtype()) : Cast(more, q.dtype()); }

void Attention::Allow(const Value& allowed, double penalty) {
  AddBias(Select(allowed, Scalar(q.dtype(), 0), Scalar(q.dtype(), penalty)));
}

void Attention::MakeCausal(const Value& past) {
  causal = (SizeOf(k, 2) - SizeOf(q, 2) - past).scalar() == 0;
  if (!causal) Allow(NotInFuture(q, k, past));
}

void Attention::AddSink(const Value& scores) {
  for (Value* rows : {&k, &v}) *rows = Pad(*rows, {0, 0, 0, 0, 0, 0, 1, 0});
  const Value column = Expand(Reshape(Cast(scores, q.dtype()), {-1, 1, 1}), {ShapeOf(q, 0, 3), 1});
  bias = Concat({Expand(bias, ShapeOf(column)), column}, 3);
}

Value Attention::Result() const {
  if (softcap > 0) return Weigh(Softmax(Masked(Capped(Scores()))));
  Value queries = q;
  const double factor = TakeScale(scale, queries);
  const Value y = Emit(PrimType_ScaledAttention, {queries, k, Cast(v, q.dtype()), bias},
                       {{nnacl::kScale, factor}, {nnacl::kCausal, causal}, {nnacl::kZeroMaskedRows, true}});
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
  if (causal) written_out.Allow(NotInFuture(q, k, SizeOf(k, 2) - SizeOf(q, 2)));
  return written_out.bias ? scores + written_out.bias : scores;
}

Value Attention::Weigh(const Value& probabilities) const {
  // A query that sees no key gives zeros, as it does in the primitive.
  const Value weights = Select(Equal(probabilities, probabilities), probabilities, 0);
  return MatMul(weights, RepeatHeads(Cast(v, weights.dtype()), SizeOf(q, 1)));
}

}  // namespace linnet::converter
