// Gradients, losses and optimisers, and the layers that act otherwise as they train.
#include "nnacl/ops/training/training.h"

#include "converter/import/common/primitive.h"
#include "converter/import/mindspore/layers.h"
#include "converter/ir/gradient_shapes.h"
#include "converter/ir/shorthand.h"
#include "nnacl/ops/compat/layers.h"
#include "nnacl/ops/vision/resize.h"

namespace linnet::converter::ms {
namespace {

using nnacl::LossReduction;

Value ImportActivationGradient(const MsNode& node) {
  const nnacl::Activation activation = ActivationNumbered(node.Choice("activation_type"), node.Float("alpha"));
  return Emit(PrimType_ActivationGrad, node.inputs, AttributesOf(activation));
}

// The third input, which exporters leave channels-first or not. Its tag decides only where the channels do not.
Value ShapeOperand(const MsNode& node, const Value& channels) {
  enum Layout { kNchw = 0, kKchw = 5 };
  const Value last = Reshape(Cast(node.input(2), DataType_Int64), {4}),
              first = Gather(last, Constant(Integers{0, 2, 3, 1}));
  const int32_t tag = node.declared_input(2).format();
  const auto [likely, other] = tag == kNchw || tag == kKchw ? std::pair(first, last) : std::pair(last, first);
  return Select(Equal(Gather(likely, 3), channels), likely, other);
}

Value ImportInputGradient(const MsNode& node) {
  const Value dy = WithRank(node.input(0), 4), weight = WithRank(node.input(1), 4);
  return Emit(node.type(), {dy, weight, ShapeOperand(node, SizeOf(weight, 3) * GroupsOf(node))}, ConvWindowOf(node));
}

Value ImportFilterGradient(const MsNode& node) {
  const Value dy = WithRank(node.input(0), 4), x = WithRank(node.input(1), 4);
  return Emit(node.type(), {dy, x, ShapeOperand(node, SizeOf(x, 3) / GroupsOf(node))}, ConvWindowOf(node));
}

// The result is [C, kernel..., O / groups], as the file's weight is. So it is that of the convolution from dy to x.
Value ImportTransposedFilterGradient(const MsNode& node) {
  const Value dy = WithRank(node.input(0), 4), x = WithRank(node.input(1), 4);
  const IntVector shape{SizeOf(x, 3), Constant(node.Ints("kernel_size")), SizeOf(dy, 3) / GroupsOf(node)};
  return Emit(PrimType_Conv2DBackpropFilterFusion, {x, dy, shape.value}, ConvWindowOf(node));
}

// MindSpore Lite ignores the y of a mean, so it may be anything.
Value ImportPoolGradient(const MsNode& node) {
  const Value &dy = node.input(2), &y = node.type() == PrimType_AvgPoolGrad ? dy : node.input(1);
  return Emit(node.type(), {WithRank(node.input(0), 4), y, dy},
              WindowOf(node, "strides", {}).With({{nnacl::kKernel, node.Ints("kernel_size")}}));
}

// The second input is the forward one, or its height and width.
Value ImportResizeGradient(const MsNode& node) {
  enum Method { kLinear, kNearest };
  const int method = node.Choice("method");
  if (method != kLinear && method != kNearest) Unsupported("Linnet does not know its method, number ", method);
  const Value dy = WithRank(node.input(0), 4), &source = node.input(1);
  const Value sizes = source.rank() == 4 ? ShapeOf(source, 1, 3) : Cast(source, DataType_Int64);
  const bool aligns = node.Flag("align_corners");
  return Emit(
      node.type(), {dy, IntVector{SizeOf(dy, 0), sizes, SizeOf(dy, 3)}.value},
      {{nnacl::kInterpolation, method == kLinear ? nnacl::Interpolation::kLinear : nnacl::Interpolation::kNearest},
       {nnacl::kCoordinates, aligns ? nnacl::Coordinates::kAlignCorners : nnacl::Coordinates::kAsymmetric},
       {nnacl::kNearestMode, aligns ? nnacl::NearestMode::kRoundPreferCeil : nnacl::NearestMode::kFloor}});
}

// The format's momentum is the share of the batch's statistic, and not of the running one.
Values ImportTrainingNorm(const MsNode& node) {
  return EmitPrimitive(
      PrimType_BatchNormTraining, {node.input(0), node.input(1), node.input(2), node.input(3), node.input(4)},
      {{nnacl::kEpsilon, node.Float("epsilon")}, {nnacl::kRunningMomentum, 1 - node.Float("momentum")}},
      node.output_count());
}

// The node has no epsilon of its own; this is the one that MindSpore Lite takes.
Values ImportLayerNormGradient(const MsNode& node) {
  constexpr double kFixedEpsilon = 1e-12;
  const Value& scale = node.input(4);
  const Values gradients = EmitPrimitive(
      node.type(), node.inputs, {{nnacl::kLastAxis, node.Int("begin_norm_axis")}, {nnacl::kEpsilon, kFixedEpsilon}}, 3);
  return {gradients[0], Unbroadcast(gradients[1], scale), Unbroadcast(gradients[2], scale)};
}

Values ImportTrainingDropout(const MsNode& node) {
  return EmitPrimitive(PrimType_DropoutTraining, {node.input(0)}, node.SharedAttributes(PrimType_DropoutTraining), 2);
}

LossReduction ReductionOf(const MsNode& node) {
  return Chosen(node, "reduction", std::array{LossReduction::kSum, LossReduction::kMean, LossReduction::kNone});
}

// Files differ in the axes of size 1 that a loss has.
Value AsDeclaredLoss(const MsNode& node, Value loss) {
  const Integers declared = DeclaredShape(node.declared_output(0));
  if (!loss.has_rank() || std::ssize(declared) != loss.rank() + 1 || declared.back() != 1) return loss;
  return Unsqueeze(loss, {-1});
}

Values ImportCrossEntropy(const MsNode& node) {
  Values results = AsItIs(node);
  results[0] = AsDeclaredLoss(node, results[0]);
  return results;
}

Value ImportBinaryCrossEntropy(const MsNode& node) {
  return AsDeclaredLoss(node, EmitPrimitive(node.type(), node.inputs, {{nnacl::kLossReduction, ReductionOf(node)}})[0]);
}

Attributes OfEachRow() { return {{nnacl::kLossReduction, LossReduction::kNone}}; }

// (scores, labels, the classes' weights) to (loss, the sum of the labels' weights), by which a mean divides.
Values ImportLikelihood(const MsNode& node) {
  const Value weights = Gather(node.input(2), node.input(1)), total = Reduce(ReduceMode::kSum, weights);
  const Value terms = Emit(PrimType_NLLLoss, {node.input(0), node.input(1)}, OfEachRow()) * weights;
  if (ReductionOf(node) == LossReduction::kNone) return {terms, total};
  const Value sum = Reduce(ReduceMode::kSum, terms);
  return {AsDeclaredLoss(node, ReductionOf(node) == LossReduction::kMean ? sum / total : sum), total};
}

// (scores, dloss, labels, the classes' weights, that sum)
Value ImportLikelihoodGradient(const MsNode& node) {
  Value given = node.input(1) * Gather(node.input(3), node.input(2));
  if (ReductionOf(node) == LossReduction::kMean) given = given / node.input(4);
  return Emit(PrimType_NLLLossGrad, {node.input(0), node.input(2), given}, OfEachRow());
}

constexpr const char* kPoolGradientFields = "kernel_size strides pad_mode";

const Importers kTrainingImporters{
    {PrimType_AbsGrad},
    {PrimType_AdamWeightDecay},
    {PrimType_AddGrad},
    {PrimType_BiasAddGrad},
    {PrimType_DivGrad},
    {PrimType_FlattenGrad},
    {PrimType_LogGrad},
    {PrimType_MaximumGrad},
    {PrimType_MinimumGrad},
    {PrimType_MulGrad},
    {PrimType_NegGrad},
    {PrimType_RsqrtGrad},
    {PrimType_SigmoidCrossEntropyWithLogits},
    {PrimType_SigmoidCrossEntropyWithLogitsGrad},
    {PrimType_SqrtGrad},
    {PrimType_SubGrad},
    {PrimType_ActivationGrad, "activation_type alpha", ImportActivationGradient},
    {PrimType_Adam, "use_locking nesterov"},
    {PrimType_ApplyMomentum, "nesterov"},
    {PrimType_AvgPoolGrad, kPoolGradientFields, ImportPoolGradient},
    {PrimType_BatchNormGrad, "epsilon is_training"},
    {PrimType_BatchNormTraining, kFusedBatchNormFields, ImportTrainingNorm},
    {PrimType_BinaryCrossEntropy, "reduction", ImportBinaryCrossEntropy},
    {PrimType_BinaryCrossEntropyGrad, "reduction=1", ImportBinaryCrossEntropy},
    {PrimType_Conv2DBackpropFilterFusion, kConvFields, ImportFilterGradient},
    {PrimType_Conv2DBackpropInputFusion, kConvTransposeFields, ImportInputGradient},
    {PrimType_DeConv2DGradFilter, "in_channel out_channel kernel_size pad_mode pad_list stride dilation group",
     ImportTransposedFilterGradient},
    {PrimType_DropoutGrad, "keep_prob"},
    {PrimType_DropoutTraining, "keep_prob=0.5", ImportTrainingDropout},
    {PrimType_LayerNormGrad, "begin_norm_axis", ImportLayerNormGradient},
    {PrimType_MaxPoolGrad, kPoolGradientFields, ImportPoolGradient},
    {PrimType_NLLLoss, "reduction", ImportLikelihood},
    {PrimType_NLLLossGrad, "reduction", ImportLikelihoodGradient},
    {PrimType_PowerGrad, "power scale shift"},
    {PrimType_ResizeGrad, "method align_corners", ImportResizeGradient},
    {PrimType_SGD, "nesterov dampening weight_decay"},
    {PrimType_SmoothL1Loss, "beta"},
    {PrimType_SmoothL1LossGrad, "beta"},
    {PrimType_SoftmaxCrossEntropyWithLogits, "", ImportCrossEntropy},
    {PrimType_SparseSoftmaxCrossEntropyWithLogits, "is_grad", ImportCrossEntropy},
};

}  // namespace
}  // namespace linnet::converter::ms
