// The gradients of reductions, softmaxes and norms.
#include "converter/ir/builder.h"
#include "converter/ir/failure.h"
#include "converter/ir/formulas.h"
#include "converter/ir/gradient_shapes.h"
#include "converter/ir/operands.h"
#include "converter/ir/rewrite/patch.h"
#include "converter/ir/shorthand.h"
#include "converter/training/backward.h"
#include "converter/training/norms.h"
#include "nnacl/ops/common/attributes.h"
#include "nnacl/ops/nn/norm.h"
#include "nnacl/ops/nn/window.h"
#include "nnacl/ops/training/training.h"

namespace linnet::converter {
namespace {

// The product of all the other elements, which y / x is only where there is no zero.
Value OthersProduct(const Value& x, const Value& axes) {
  const Value is_zero = Equal(x, 0), safe = Select(is_zero, 1, x), zero = Cast(is_zero, x.dtype());
  const Value other_zeros = Reduce(ReduceMode::kSum, zero, axes, /*keep_dims=*/true) - zero;
  return Select(Greater(other_zeros, 0), 0, Reduce(ReduceMode::kProd, safe, axes, /*keep_dims=*/true) / safe);
}

Value OfReduce(const Backward& b) {
  const Value &x = b.x(), &axes = b.x(1);
  const auto kept = [&](const Value& reduced) {
    return axes && !b.node.Get(nnacl::kKeepDims) ? Unsqueeze(reduced, axes) : reduced;
  };
  const auto count = [&](const Value& of) { return Cast(Emit(PrimType_Size, {of}), x.dtype()); };
  const Value dy = kept(b.dy()), y = kept(b.y());
  switch (b.node.Get(nnacl::kReduceMode)) {
    case ReduceMode::kSum:
      return Expand(dy, ShapeOf(x));
    case ReduceMode::kMean:
      return Expand(dy * (count(y) / count(x)), ShapeOf(x));
    case ReduceMode::kProd:
      return dy * OthersProduct(x, axes);
    case ReduceMode::kLogSumExp:
      return dy * Exp(x - y);
    case ReduceMode::kSumSquares:
      return x * (dy * 2);
    case ReduceMode::kAbsSum:
      return dy * Emit(PrimType_Sign, {x});
    case ReduceMode::kMax:
    case ReduceMode::kMin:
      break;
  }
  // Equal extremes share it.
  const Value wins = Cast(Equal(x, y), x.dtype());
  return wins * (dy / Reduce(ReduceMode::kSum, wins, axes, /*keep_dims=*/true));
}

Value OfCumSum(const Backward& b) {
  return RebuildWith(b.node, {{0, b.dy()}}, {{nnacl::kFromEnd, !b.node.Get(nnacl::kFromEnd)}});
}

Value OfSoftmax(const Backward& b) {
  return b.y() * (b.dy() - Reduce(ReduceMode::kSum, b.dy() * b.y(), {b.node.Get(nnacl::kAxis)}, /*keep_dims=*/true));
}

Value OfLogSoftmax(const Backward& b) { return Emit(PrimType_LogSoftmaxGrad, {b.y(), b.dy()}, b.node.attributes); }

Value OfLikelihood(const Backward& b) { return Emit(PrimType_NLLLossGrad, {b.x(), b.x(1), b.dy()}, b.node.attributes); }

// A scale or a bias may have leading axes of size 1.
Values InOwnShapes(const Backward& b, Values gradients) {
  for (size_t i = 1; i < b.node.inputs().size(); ++i) {
    if (b.wants(i)) gradients[i] = ReshapedLike(gradients[i], b.x(i));
  }
  return gradients;
}

Values OfLayerNorm(const Backward& b) {
  return InOwnShapes(b, EmitMany(PrimType_LayerNormGrad, {b.x(), b.dy(), {}, {}, b.x(1)}, b.node.attributes, 3));
}

Values OfGroupNorm(const Backward& b) {
  return InOwnShapes(b, EmitMany(PrimType_GroupNormGrad, {b.dy(), b.x(), b.x(1)}, b.node.attributes, 3));
}

Values OfRmsNorm(const Backward& b) {
  const int axis = b.x().axis(b.node.Get(nnacl::kAxis));
  const Norm norm{.axes = AxisRange(axis, b.x().rank()),
                  .shared = AxisRange(0, axis),
                  .epsilon = b.node.Get(nnacl::kEpsilon),
                  .centres = false};
  return InOwnShapes(b, NormGradients(norm, b.dy(), b.x(), b.x(1)));
}

Values OfLrn(const Backward& b) {
  return ByFormula(b, [&node = b.node](const Values& in) {
    const int64_t size = node.Get(nnacl::kLrnSize);
    if (size < 1) Fail("size is ", size, ", but must be positive");
    const Value means =
        Emit(PrimType_AvgPoolFusion, {Unsqueeze(AsRows(Square(in[0])), {2})},
             {{nnacl::kKernel, {size}}, {nnacl::kPads, {(size - 1) / 2, size / 2}}, {nnacl::kCountPadding, true}});
    return in[0] *
           Emit(PrimType_PowFusion, {ReshapedLike(means, in[0]) * node.Get(nnacl::kLrnGain) + node.Get(nnacl::kLrnBias),
                                     -node.Get(nnacl::kLrnPower)});
  });
}

const GradientRules kReductionRules{
    {PrimType_CumSum, OfCumSum},
    {PrimType_GroupNormFusion, OfGroupNorm},
    {PrimType_LRN, OfLrn},
    {PrimType_LayerNormFusion, OfLayerNorm},
    {PrimType_LogSoftmax, OfLogSoftmax},
    {PrimType_NLLLoss, OfLikelihood},
    {PrimType_ReduceFusion, OfReduce},
    {PrimType_RmsNorm, OfRmsNorm},
    {PrimType_Softmax, OfSoftmax},
};

}  // namespace

}  // namespace linnet::converter
