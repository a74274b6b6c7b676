// Lowers the losses and their gradients.
#include "converter/ir/builder.h"
#include "converter/ir/failure.h"
#include "converter/ir/formulas.h"
#include "converter/ir/gradient_shapes.h"
#include "converter/ir/lowering.h"
#include "converter/ir/operands.h"
#include "converter/ir/shorthand.h"
#include "nnacl/ops/common/attributes.h"
#include "nnacl/ops/training/training.h"

namespace linnet::converter {
namespace {

using nnacl::ActivationKind, nnacl::LossReduction;

Value LogSoftmax(const Value& x) { return Emit(PrimType_LogSoftmax, {x}, {{nnacl::kAxis, -1}}); }

Value LowerSparseCrossEntropy(const Draft& draft) {
  const Value scores = LogSoftmax(draft.input(0)), labels = draft.input(1);
  if (!draft.Get(nnacl::kGivesGradient)) return Emit(PrimType_NLLLoss, {scores, labels});
  const Value picked = Emit(PrimType_NLLLossGrad, {scores, labels, Scalar(scores.dtype(), 1)});
  return Emit(PrimType_LogSoftmaxGrad, {scores, ShapeLike(picked, scores)});
}

Values LowerCrossEntropy(const Draft& draft) {
  const Value scores = LogSoftmax(draft.input(0)), target = draft.input(1);
  // A class that is ruled out adds nothing, though its score is minus infinity.
  return {-Reduce(ReduceMode::kSum, Select(Equal(target, 0), 0, target * scores), {-1}),
          Emit(PrimType_LogSoftmaxGrad, {scores, -target})};
}

Value Weighted(const Value& terms, const Value& weight) { return weight ? terms * weight : terms; }

Value LowerBinaryCrossEntropy(const Draft& draft) {
  constexpr double kMinLogarithm = -100;
  const Value p = draft.input(0), target = draft.input(1);
  const Value terms =
      Weighted((target - 1) * Max(Emit(PrimType_Log1p, {-p}), kMinLogarithm) - target * Max(Log(p), kMinLogarithm),
               draft.input(2));
  const LossReduction reduction = draft.Get(nnacl::kLossReduction);
  return reduction == LossReduction::kNone
             ? terms
             : Reduce(reduction == LossReduction::kMean ? ReduceMode::kMean : ReduceMode::kSum, terms);
}

Value LowerBinaryCrossEntropyGradient(const Draft& draft) {
  constexpr double kMinDivisor = 1e-12;
  const Value p = draft.input(0);
  Value given = draft.input(2);
  if (draft.Get(nnacl::kLossReduction) == LossReduction::kMean)
    given = given / Cast(Emit(PrimType_Size, {p}), p.dtype());
  return Weighted(given * (p - draft.input(1)) / Max(p * (1 - p), kMinDivisor), draft.input(3));
}

Value LowerSigmoidCrossEntropy(const Draft& draft) {
  const Value x = draft.input(0), target = draft.input(1);
  return target * Activate(-x, {ActivationKind::kSoftplus}) + (1 - target) * Activate(x, {ActivationKind::kSoftplus});
}

Value LowerSigmoidCrossEntropyGradient(const Draft& draft) {
  return draft.input(2) * (Activate(draft.input(0), {ActivationKind::kSigmoid}) - draft.input(1));
}

// The slope of the loss at a difference.
Value SmoothSign(const Draft& draft, const Value& difference) {
  const float beta = draft.Get(nnacl::kQuadraticWithin);
  if (!(beta >= 0)) Fail("beta is ", beta, ", and must not be negative");
  return beta == 0 ? Emit(PrimType_Sign, {difference}) : Activate(difference / beta, {ActivationKind::kClamp, -1, 1});
}

Value LowerSmoothL1(const Draft& draft) {
  const Value difference = draft.input(0) - draft.input(1), slope = SmoothSign(draft, difference);
  return slope * (difference - slope * (draft.Get(nnacl::kQuadraticWithin) / 2));
}

Value LowerSmoothL1Gradient(const Draft& draft) {
  return draft.input(2) * SmoothSign(draft, draft.input(0) - draft.input(1));
}

const std::vector kOfSmoothL1{PrimType_Activation, PrimType_Sign, PrimType_SubFusion, PrimType_MulFusion,
                              PrimType_DivFusion};

const Lowerings kLossesLowerings{
    {PrimType_BinaryCrossEntropy,
     LowerBinaryCrossEntropy,
     {PrimType_Log, PrimType_Log1p, PrimType_Maximum, PrimType_Neg, PrimType_SubFusion, PrimType_MulFusion,
      PrimType_ReduceFusion}},
    {PrimType_BinaryCrossEntropyGrad,
     LowerBinaryCrossEntropyGradient,
     {PrimType_SubFusion, PrimType_MulFusion, PrimType_Maximum, PrimType_DivFusion}},
    {PrimType_SigmoidCrossEntropyWithLogits,
     LowerSigmoidCrossEntropy,
     {PrimType_Activation, PrimType_Neg, PrimType_AddFusion, PrimType_SubFusion, PrimType_MulFusion}},
    {PrimType_SigmoidCrossEntropyWithLogitsGrad,
     LowerSigmoidCrossEntropyGradient,
     {PrimType_Activation, PrimType_SubFusion, PrimType_MulFusion}},
    {PrimType_SmoothL1Loss, LowerSmoothL1, kOfSmoothL1},
    {PrimType_SmoothL1LossGrad, LowerSmoothL1Gradient, kOfSmoothL1},
    {PrimType_SoftmaxCrossEntropyWithLogits,
     LowerCrossEntropy,
     {PrimType_LogSoftmax, PrimType_ExpFusion, PrimType_Equal, PrimType_Select, PrimType_Neg, PrimType_SubFusion,
      PrimType_MulFusion, PrimType_ReduceFusion}},
    {PrimType_SparseSoftmaxCrossEntropyWithLogits,
     LowerSparseCrossEntropy,
     {PrimType_LogSoftmax, PrimType_NLLLoss, PrimType_NLLLossGrad, PrimType_ExpFusion, PrimType_SubFusion,
      PrimType_MulFusion, PrimType_ReduceFusion}},
};

}  // namespace

}  // namespace linnet::converter
