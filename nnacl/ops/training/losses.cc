// Losses and their gradients. Classes lie along the last axis.
#include "nnacl/ops/training/training.h"

namespace nnacl {
namespace {

Status ShapeOfLoss(const Call& call, Shape& shape) {
  const Tensor &scores = call.input(0), &labels = call.input(1);
  if (scores.rank() == 0 || Shape(ShapeOf(scores).first(scores.rank() - 1)) != ShapeOf(labels))
    return call.Fail("the scores {} need one label for each row, not {}", scores, labels);
  shape = call.Get(kLossReduction) == LossReduction::kNone ? Shape(ShapeOf(labels)) : Shape();
  return NNACL_OK;
}

Status InferLikelihood(const Call& call) {
  Shape shape;
  NNACL_TRY(ShapeOfLoss(call, shape));
  return call.SetShape(shape);
}

// Calls `visit(row, where its label's score lies, its share of the loss)`.
template <typename Visit>
Status ForEachLabel(const Call& call, const Visit& visit) {
  const int64_t rows = call.input(1).count(), classes = call.input(0).dim(-1);
  const double share =
      call.Get(kLossReduction) == LossReduction::kMean ? 1 / static_cast<double>(std::max<int64_t>(rows, 1)) : 1;
  for (int64_t row = 0; row < rows; ++row) {
    const int64_t label = IndexAt(call.input(1), row);
    if (label < 0 || label >= classes) return call.Fail("the label {} is out of range for {} classes", label, classes);
    visit(row, row * classes + label, share);
  }
  return NNACL_OK;
}

Status Likelihood(const Call& call) {
  return WithType<kFloats>(call.input(0).dtype(), [&]<typename T>(T) {
    T* loss = call.output().data<T>();
    const bool reduces = call.Get(kLossReduction) != LossReduction::kNone;
    double total = 0;
    NNACL_TRY(ForEachLabel(call, [&](int64_t row, int64_t at, double share) {
      total -= share * call.input(0).data<T>()[at];
      if (!reduces) loss[row] = -call.input(0).data<T>()[at];
    }));
    if (reduces) *loss = static_cast<T>(total);
    return NNACL_OK;
  });
}

NNACL_OPERATOR(NLLLoss, InferLikelihood, Likelihood,
               .summary = "Minus the score of each row's label. A label out of range fails the run.", .types = kFloats,
               .inputs = {{"scores"}, {"labels", 0, kIndices}}, .outputs = {{"loss"}}, .attributes = {kLossReduction},
               .trains = true);

Status InferLikelihoodGradient(const Call& call) {
  Shape shape;
  NNACL_TRY(ShapeOfLoss(call, shape));
  if (shape != ShapeOf(call.input(2))) return call.Fail("dloss is {}, but the loss is {}", call.input(2), shape);
  return InferLikeInput(call);
}

Status LikelihoodGradient(const Call& call) {
  return WithType<kFloats>(call.input(0).dtype(), [&]<typename T>(T) {
    T* gradients = call.output().data<T>();
    std::fill_n(gradients, call.output().count(), 0);
    return ForEachLabel(call, [&](int64_t row, int64_t at, double share) {
      gradients[at] = static_cast<T>(-share * call.input(2).data<T>()[call.input(2).rank() == 0 ? 0 : row]);
    });
  });
}

NNACL_OPERATOR(NLLLossGrad, InferLikelihoodGradient, LikelihoodGradient, .summary = "The gradient of NLLLoss.",
               .types = kFloats, .inputs = {{"scores", kShapeOnly}, {"labels", 0, kIndices}, {"dloss"}},
               .outputs = {{"dscores", kLikeInput}}, .attributes = {kLossReduction}, .trains = true);

NNACL_LOWERED_OPERATOR(
    SparseSoftmaxCrossEntropyWithLogits, InferLikelihood,
    .summary =
        "The mean cross-entropy of the softmax of each row with its label, or with is_grad the gradient of that.",
    .types = kFloats, .inputs = {{"logits"}, {"labels", 0, kIndices}}, .outputs = {{"result"}},
    .attributes = {kGivesGradient});
NNACL_LOWERED_OPERATOR(SoftmaxCrossEntropyWithLogits, InferSameShapes,
                       .summary = "The cross-entropy of the softmax of each row with a distribution, and its gradient.",
                       .types = kFloats, .inputs = {{"logits"}, {"target"}},
                       .outputs = {{"loss"}, {"dlogits", kOptional}});

Status InferLoss(const Call& call) {
  const std::array compared{call.inputs[0], call.inputs[1]};
  return InferSameShapes(Forward(call, compared, call.outputs));
}

// A loss of each element, and its gradient.
#define NNACL_LOSS(name, sentence, weight, ...)                                                                   \
  NNACL_LOWERED_OPERATOR(name, InferLoss, .summary = (sentence), .types = kFloats,                                \
                         .inputs = {{"prediction"}, {"target"}, weight}, .outputs = {{"loss"}},                   \
                         .attributes = {__VA_ARGS__});                                                            \
  NNACL_LOWERED_OPERATOR(name##Grad, InferLoss, .summary = "The gradient of " #name ".", .types = kFloats,        \
                         .inputs = {{"prediction"}, {"target"}, {"dloss"}, weight}, .outputs = {{"dprediction"}}, \
                         .attributes = {__VA_ARGS__})

constexpr Operand kWeight{"weight", kOptional};

NNACL_LOSS(BinaryCrossEntropy, "The cross-entropy of probabilities, whose logarithms are kept above -100.", kWeight,
           kLossReduction);
NNACL_LOSS(SigmoidCrossEntropyWithLogits, "The cross-entropy of the sigmoid of each element.", );
NNACL_LOSS(SmoothL1Loss, "For each difference d: d * d / (2 beta) within beta, and abs(d) - beta / 2 beyond.", ,
           kQuadraticWithin);

}  // namespace
}  // namespace nnacl
