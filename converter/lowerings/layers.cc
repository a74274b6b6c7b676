// Lowers the layers that are formulas over other primitives.

#include "nnacl/ops/compat/layers.h"

#include <cmath>

#include "converter/ir/formulas.h"
#include "converter/ir/lowering.h"
#include "nnacl/ops/compat/frames.h"
#include "nnacl/ops/math/activation.h"
#include "nnacl/ops/math/cast.h"
#include "nnacl/ops/nn/attention.h"
#include "nnacl/ops/signal/dft.h"

namespace linnet::converter {
namespace {

using nnacl::ActivationKind;

Value Activated(const Draft& draft, const Value& x) {
  const ActivationKind kind = draft.Get(nnacl::kActivation);
  return kind == ActivationKind::kNone ? x : Activate(x, {kind, draft.Get(nnacl::kAlpha), draft.Get(nnacl::kBeta)});
}

Value PlusIfPresent(const Value& x, const Value& offset) { return offset ? x + offset : x; }

Value LowerElu(const Draft& draft) {
  return Activate(draft.input(0), {ActivationKind::kElu, draft.Get(nnacl::kEluAlpha), 1});
}

Value LowerLeakyRelu(const Draft& draft) {
  return Activate(draft.input(0), {ActivationKind::kLeakyRelu, draft.Get(nnacl::kNegativeSlope)});
}

Value LowerRealDiv(const Draft& draft) { return draft.input(0) / draft.input(1); }

Value LowerSquaredDifference(const Draft& draft) { return Square(draft.input(0) - draft.input(1)); }

Value LowerTerms(const Draft& draft) {
  using enum nnacl::EltwiseMode;
  const nnacl::EltwiseMode mode = draft.type == PrimType_Eltwise ? draft.Get(nnacl::kEltwiseMode) : kSum;
  Value total = draft.input(0);
  for (const Value& term : std::span(draft.inputs).subspan(1))
    total = mode == kSum ? total + term : mode == kProduct ? total * term : Max(total, term);
  return total;
}

Value LowerScale(const Draft& draft) {
  const Value& x = draft.inputs[0];
  const auto aligned = [&](const Value& operand) {
    return operand ? AlignedAt(operand, x, draft.Get(nnacl::kAxis)) : operand;
  };
  return Activated(draft, PlusIfPresent(x * aligned(draft.input(1)), aligned(draft.input(2))));
}

Value LowerGlu(const Draft& draft) {
  const Values halves =
      EmitMany(PrimType_Split, {draft.input(0), Expand(SizeOf(draft.input(0), draft.Get(nnacl::kLastAxis)) / 2, {2})},
               {{nnacl::kAxis, draft.Get(nnacl::kLastAxis)}}, 2);
  return halves[0] * Activate(halves[1], {ActivationKind::kSigmoid});
}

Value LowerL2Normalize(const Draft& draft) {
  const std::span given = draft.Get(nnacl::kNormAxes);
  const Integers axes = given.empty() ? Integers{-1} : Integers(given.begin(), given.end());
  const Value squares = Reduce(ReduceMode::kSumSquares, draft.input(0), axes, /*keep_dims=*/true);
  return Activated(draft, draft.input(0) / Sqrt(Max(squares, draft.Get(nnacl::kMinSumOfSquares))));
}

Value LowerLpNormalization(const Draft& draft) {
  const int64_t p = draft.Get(nnacl::kNormOrder);
  if (p != 1 && p != 2) Fail("p is ", p, ", and must be 1 or 2");
  const Value sum = Reduce(p == 1 ? ReduceMode::kAbsSum : ReduceMode::kSumSquares, draft.input(0),
                           {draft.Get(nnacl::kLastAxis)}, /*keep_dims=*/true);
  return draft.input(0) / Select(Equal(sum, 0), 1, p == 1 ? sum : Sqrt(sum));
}

Value LowerEmbedding(const Draft& draft) {
  Value rows = Gather(draft.input(0), draft.input(1));
  const float longest = draft.Get(nnacl::kMaxNorm);
  if (longest <= 0) return rows;
  const Value lengths =
      Sqrt(Reduce(ReduceMode::kSumSquares, rows, AxisRange(1 - draft.input(0).rank(), 0), /*keep_dims=*/true));
  return rows * (longest / Max(lengths, longest));
}

Value LowerAttention(const Draft& draft) {
  const int64_t heads = draft.Get(nnacl::kHeadCount), size = draft.Get(nnacl::kHeadSize);
  if (heads < 1 || size < 1) Fail("head_num and head_size must be positive");
  if (draft.Get(nnacl::kCross) && !draft.input(nnacl::kKeys)) Fail("cross attention needs k");
  const auto project = [&](const Value& x, size_t which) {
    return PlusIfPresent(MatMul(x, draft.input(nnacl::kFirstWeight + which)), draft.input(nnacl::kFirstBias + which));
  };
  Values operands;
  Value source;
  for (const size_t which : {nnacl::kQueries, nnacl::kKeys, nnacl::kValues}) {
    if (draft.input(which)) source = WithRank(draft.input(which), 3);
    operands.push_back(Transpose(Reshape(project(source, which), {0, 0, heads, size}), {0, 2, 1, 3}));
  }
  operands.push_back(draft.input(nnacl::kScoreMask));
  const double scale = draft.Get(nnacl::kScoreScale);
  const Value mixed =
      Emit(PrimType_ScaledAttention, operands, {{nnacl::kScale, scale != 0 ? scale : 1 / std::sqrt(size)}});
  return project(Reshape(mixed, {0, 0, Value(heads) * size}), 3);
}

Value LowerAffine(const Draft& draft) {
  const std::span context = draft.Get(nnacl::kContext);
  const Value rows = Emit(
      PrimType_Splice, {draft.input(0)},
      {{nnacl::kContext, {context.begin(), context.end()}}, {nnacl::kJoinedWidth, draft.Get(nnacl::kJoinedWidth)}});
  const Value weight = draft.Get(nnacl::kTransposeWeight) ? draft.input(1) : Transpose(draft.input(1), {1, 0});
  return Activated(draft, Emit(PrimType_FullConnection, {rows, weight, draft.input(2)}));
}

Value LowerRfft(const Draft& draft) {
  return Emit(PrimType_Dft, {Unsqueeze(draft.input(0), {-1}), draft.Get(nnacl::kFftLength)},
              {{nnacl::kOneSided, true}});
}

Value LowerQuantizedCast(const Draft& draft) {
  const Attributes along{{nnacl::kAxis, draft.Get(nnacl::kLastAxis)}};
  const bool is_real = IsFloat(draft.input(0).dtype());
  if (is_real == (draft.Get(nnacl::kTo) == DataType_Float32))
    Fail("it converts float32 to an integer type, or the reverse");
  if (!is_real) return Emit(PrimType_Dequantize, draft.inputs, along);
  return Emit(PrimType_Quantize, draft.inputs, along.With({{nnacl::kTo, draft.Get(nnacl::kTo)}}));
}

Value LowerWhere(const Draft& draft) {
  if (draft.inputs.size() > 1) return Emit(PrimType_Select, draft.inputs);
  return Transpose(Emit(PrimType_NonZero, draft.inputs), {1, 0});
}

const Lowerings kLayersLowerings{
    {PrimType_AddN, LowerTerms, {PrimType_AddFusion}},
    {PrimType_Affine, LowerAffine, {PrimType_Splice, PrimType_FullConnection, PrimType_Activation}},
    {PrimType_Attention, LowerAttention, {PrimType_MatMulFusion, PrimType_AddFusion, PrimType_ScaledAttention}},
    {PrimType_BiasAdd, LowerTerms, {PrimType_AddFusion}},
    {PrimType_Eltwise, LowerTerms, {PrimType_MulFusion, PrimType_AddFusion, PrimType_Maximum}},
    {PrimType_Elu, LowerElu, {PrimType_Activation}},
    {PrimType_EmbeddingLookupFusion,
     LowerEmbedding,
     {PrimType_Gather, PrimType_ReduceFusion, PrimType_Sqrt, PrimType_Maximum, PrimType_DivFusion, PrimType_MulFusion}},
    {PrimType_GLU, LowerGlu, {PrimType_Activation, PrimType_MulFusion}},
    {PrimType_L2NormalizeFusion,
     LowerL2Normalize,
     {PrimType_ReduceFusion, PrimType_Maximum, PrimType_Sqrt, PrimType_DivFusion, PrimType_Activation}},
    {PrimType_LeakyRelu, LowerLeakyRelu, {PrimType_Activation}},
    {PrimType_LpNormalization,
     LowerLpNormalization,
     {PrimType_ReduceFusion, PrimType_Sqrt, PrimType_Equal, PrimType_Select, PrimType_DivFusion}},
    {PrimType_QuantDTypeCast, LowerQuantizedCast, {PrimType_Quantize, PrimType_Dequantize}},
    {PrimType_RealDiv, LowerRealDiv, {PrimType_DivFusion}},
    {PrimType_Rfft, LowerRfft, {PrimType_Dft}},
    {PrimType_ScaleFusion, LowerScale, {PrimType_MulFusion, PrimType_AddFusion, PrimType_Activation}},
    {PrimType_SquaredDifference, LowerSquaredDifference, {PrimType_SubFusion, PrimType_Square}},
    {PrimType_Where, LowerWhere, {PrimType_Select, PrimType_NonZero}},
};

}  // namespace
}  // namespace linnet::converter
