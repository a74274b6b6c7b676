// Lowers the gradients of arithmetic and of functions of one element, and dropout.
#include "converter/ir/builder.h"
#include "converter/ir/failure.h"
#include "converter/ir/formulas.h"
#include "converter/ir/gradient_shapes.h"
#include "converter/ir/lowering.h"
#include "converter/ir/operands.h"
#include "converter/ir/shorthand.h"
#include "nnacl/ops/common/attributes.h"
#include "nnacl/ops/compat/layers.h"
#include "nnacl/ops/control/effects.h"
#include "nnacl/ops/math/activation.h"
#include "nnacl/ops/math/cast.h"
#include "nnacl/ops/math/random.h"
#include "nnacl/ops/training/training.h"

namespace linnet::converter {
namespace {

Values LowerArithmeticGradient(const Draft& draft) {
  const Value dy = draft.input(0), a = draft.input(1), b = draft.input(2);
  if (draft.type == PrimType_AddGrad) return {Unbroadcast(dy, a), Unbroadcast(dy, b)};
  if (draft.type == PrimType_SubGrad) return {Unbroadcast(dy, a), -Unbroadcast(dy, b)};
  if (draft.type == PrimType_MulGrad) return {Unbroadcast(dy * b, a), Unbroadcast(dy * a, b)};
  const Value share = dy / b;
  return {Unbroadcast(share, a), -Unbroadcast(share * a, b) / b};
}

Values LowerExtremeGradient(const Draft& draft) {
  const Value a = draft.input(0), b = draft.input(1), dy = draft.input(2);
  const Value share =
      Select(Equal(a, b), dy * 0.5, Select(draft.type == PrimType_MaximumGrad ? Greater(a, b) : Less(a, b), dy, 0));
  return {Unbroadcast(share, a), Unbroadcast(dy - share, b)};
}

Value LowerAbsGradient(const Draft& draft) { return draft.input(1) * Emit(PrimType_Sign, {draft.input(0)}); }
Value LowerLogGradient(const Draft& draft) { return draft.input(0) / draft.input(1); }
Value LowerNegGradient(const Draft& draft) { return -draft.input(0); }
Value LowerSqrtGradient(const Draft& draft) { return draft.input(1) * 0.5 / draft.input(0); }
Value LowerRsqrtGradient(const Draft& draft) { return draft.input(1) * -0.5 * draft.input(0) * Square(draft.input(0)); }
Value LowerFlattenGradient(const Draft& draft) { return ReshapeExactly(draft.input(0), draft.input(1)); }

Value LowerPowerGradient(const Draft& draft) {
  const float power = draft.Get(nnacl::kPower), scale = draft.Get(nnacl::kPowerScale);
  const Value base = draft.input(1) * scale + draft.Get(nnacl::kPowerShift);
  return draft.input(0) * (power * scale) * Emit(PrimType_PowFusion, {base, power == 0 ? 0 : power - 1});
}

Value LowerActivationGradient(const Draft& draft) {
  using enum nnacl::ActivationKind;
  const auto kind = draft.type == PrimType_TanhGrad ? kTanh : draft.Get(nnacl::kApproximate) ? kGeluTanh : kGelu;
  return Emit(PrimType_ActivationGrad, draft.inputs, {{nnacl::kActivation, kind}});
}

Value LowerLogSoftmaxGradient(const Draft& draft) {
  const Value dy = draft.input(1);
  return dy - Exp(draft.input(0)) * Reduce(ReduceMode::kSum, dy, {draft.Get(nnacl::kLastAxis)}, /*keep_dims=*/true);
}

Value LowerBiasGradient(const Draft& draft) {
  return Reduce(ReduceMode::kSum, draft.input(0), AxisRange(0, draft.input(0).rank() - 1));
}

Value Masked(const Draft& draft, const Value& x, const Value& mask) {
  const float kept = draft.Get(nnacl::kKeepProbability);
  if (!(kept > 0 && kept <= 1)) Fail("keep_prob is ", kept, ", but must be above 0 and at most 1");
  return x * mask / kept;
}

Value LowerDropoutGradient(const Draft& draft) { return Masked(draft, draft.input(0), draft.input(1)); }

Values LowerDropout(const Draft& draft) {
  const Value x = draft.input(0);
  const Value chances =
      Emit(PrimType_UniformReal, {ShapeOf(x)}, {{nnacl::kTo, x.dtype()}, {nnacl::kSeed, draft.Get(nnacl::kSeed)}});
  const Value mask = Cast(Less(chances, draft.Get(nnacl::kKeepProbability)), x.dtype());
  return {Masked(draft, x, mask), mask};
}

const std::vector kOfExtreme{PrimType_Equal,     PrimType_Greater,   PrimType_Less,        PrimType_Select,
                             PrimType_MulFusion, PrimType_SubFusion, PrimType_ReduceFusion};

const Lowerings kSimpleGradientsLowerings{
    {PrimType_AbsGrad, LowerAbsGradient, {PrimType_Sign, PrimType_MulFusion}},
    {PrimType_AddGrad, LowerArithmeticGradient, {PrimType_ReduceFusion}},
    {PrimType_BiasAddGrad, LowerBiasGradient, {PrimType_ReduceFusion}},
    {PrimType_DivGrad,
     LowerArithmeticGradient,
     {PrimType_DivFusion, PrimType_MulFusion, PrimType_Neg, PrimType_ReduceFusion}},
    {PrimType_DropoutGrad, LowerDropoutGradient, {PrimType_MulFusion, PrimType_DivFusion}},
    {PrimType_DropoutTraining,
     LowerDropout,
     {PrimType_UniformReal, PrimType_Less, PrimType_Cast, PrimType_MulFusion, PrimType_DivFusion}},
    {PrimType_FlattenGrad, LowerFlattenGradient, {PrimType_Reshape}},
    {PrimType_GeluGrad, LowerActivationGradient, {PrimType_ActivationGrad}},
    {PrimType_LogGrad, LowerLogGradient, {PrimType_DivFusion}},
    {PrimType_LogSoftmaxGrad,
     LowerLogSoftmaxGradient,
     {PrimType_ExpFusion, PrimType_ReduceFusion, PrimType_MulFusion, PrimType_SubFusion}},
    {PrimType_MaximumGrad, LowerExtremeGradient, kOfExtreme},
    {PrimType_MinimumGrad, LowerExtremeGradient, kOfExtreme},
    {PrimType_MulGrad, LowerArithmeticGradient, {PrimType_MulFusion, PrimType_ReduceFusion}},
    {PrimType_NegGrad, LowerNegGradient, {PrimType_Neg}},
    {PrimType_PowerGrad, LowerPowerGradient, {PrimType_PowFusion, PrimType_MulFusion, PrimType_AddFusion}},
    {PrimType_RsqrtGrad, LowerRsqrtGradient, {PrimType_Square, PrimType_MulFusion}},
    {PrimType_SqrtGrad, LowerSqrtGradient, {PrimType_MulFusion, PrimType_DivFusion}},
    {PrimType_SubGrad, LowerArithmeticGradient, {PrimType_Neg, PrimType_ReduceFusion}},
    {PrimType_TanhGrad, LowerActivationGradient, {PrimType_ActivationGrad}},
};

}  // namespace

}  // namespace linnet::converter
