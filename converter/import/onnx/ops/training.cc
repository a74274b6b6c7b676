// Losses, and the optimisers of ai.onnx.preview.training.
#include "converter/import/onnx/importer.h"
#include "converter/ir/formulas.h"

namespace linnet::converter {
namespace {

enum class Reduction { kMean, kSum, kNone };

Value NegativeLogLikelihood(const Value& log_chances, OnnxNode& node) {
  const DataType dtype = log_chances.dtype();
  const Value target = Cast(node.input(1), DataType_Int64), class_weights = node.optional_input(2);
  const Value ignored = node.Has("ignore_index") ? Equal(target, node.Int("ignore_index"))
                                                 : Expand(Scalar(DataType_Bool, 0), ShapeOf(target));
  // An ignored target may be out of range, and the chance that stands in for it may be -infinity.
  const Value classes = Select(ignored, 0, target);
  const Value picked =
      Squeeze(Emit(PrimType_GatherD, {log_chances, Unsqueeze(classes, {1})}, {{nnacl::kAxis, 1}}), {1});
  const Value weights =
      Select(ignored, 0, class_weights ? Gather(Cast(class_weights, dtype), classes) : Scalar(dtype, 1));
  Value loss = Select(ignored, 0, -picked * weights);

  const auto reduction = node.Choice<Reduction>("reduction", "mean sum none");
  if (reduction != Reduction::kNone) loss = Reduce(ReduceMode::kSum, loss);
  if (reduction == Reduction::kMean) loss = loss / Reduce(ReduceMode::kSum, weights);
  return Cast(loss, node.input(0).dtype());
}

Value ImportNegativeLogLikelihoodLoss(OnnxNode& node) { return NegativeLogLikelihood(Widened(node.input(0)), node); }

Values ImportSoftmaxCrossEntropyLoss(OnnxNode& node) {
  const Value log_chances = Emit(PrimType_LogSoftmax, {Widened(node.input(0))}, {{nnacl::kAxis, 1}});
  return {NegativeLogLikelihood(log_chances, node), Cast(log_chances, node.input(0).dtype())};
}

const Importers kLosses{"",
                        {
                            {"NegativeLogLikelihoodLoss", ImportNegativeLogLikelihoodLoss},
                            {"SoftmaxCrossEntropyLoss", ImportSoftmaxCrossEntropyLoss},
                        }};

// What an optimiser knows of one tensor. The gradient includes that of the L2 penalty.
struct Step {
  Value rate, count, x, gradient;
  Values state;
};

// The inputs are the rate, the count of updates, every tensor, every gradient, and then each kind of state for every
// tensor. `update` returns one tensor and its state, and the outputs are ordered like the inputs.
Values Optimize(OnnxNode& node, size_t states, Values (*update)(const Step& step, OnnxNode& node)) {
  constexpr size_t kFirst = 2;
  const size_t given = std::max(node.inputs().size(), kFirst) - kFirst, tensors = given / (2 + states);
  if (tensors == 0 || given % (2 + states) != 0)
    Fail("it needs the rate, the count, and ", 2 + states, " inputs for each tensor");
  Values outputs(tensors * (1 + states));
  for (size_t i = 0; i < tensors; ++i) {
    const auto input = [&](size_t kind) { return node.input(kFirst + kind * tensors + i); };
    const DataType dtype = input(0).dtype();
    Step step{Cast(node.input(0), dtype),
              Cast(node.input(1), dtype),
              input(0),
              input(0) * node.Float("norm_coefficient", 0.0F) + input(1),
              {}};
    for (size_t state = 0; state < states; ++state) step.state.push_back(input(2 + state));
    const Values updated = update(step, node);
    for (size_t kind = 0; kind < updated.size(); ++kind) outputs[kind * tensors + i] = updated[kind];
  }
  return outputs;
}

Values Adagrad(const Step& step, OnnxNode& node) {
  const Value rate = step.rate / (step.count * node.Float("decay_factor", 0.0F) + 1);
  const Value squares = step.state[0] + Square(step.gradient);
  return {step.x - rate * step.gradient / (Sqrt(squares) + node.Float("epsilon", 1e-6F)), squares};
}

Values Adam(const Step& step, OnnxNode& node) {
  const double alpha = node.Float("alpha", 0.9F), beta = node.Float("beta", 0.999F);
  const Value mean = step.state[0] * alpha + step.gradient * (1 - alpha);
  const Value squares = step.state[1] * beta + Square(step.gradient) * (1 - beta);
  const auto warmed_up = [&](double decay) { return 1 - Emit(PrimType_PowFusion, {decay, step.count}); };
  const Value rate = Select(Greater(step.count, 0), step.rate * Sqrt(warmed_up(beta)) / warmed_up(alpha), step.rate);
  const Value x = step.x - rate * mean / (Sqrt(squares) + node.Float("epsilon", 1e-6F));
  return {x * (1.0 - node.Float("norm_coefficient_post", 0.0F)), mean, squares};
}

Values Momentum(const Step& step, OnnxNode& node) {
  const float alpha = node.Float("alpha");
  const Value velocity =
      step.state[0] * alpha + Select(Greater(step.count, 0), step.gradient * node.Float("beta"), step.gradient);
  const bool nesterov = node.Choice("mode", "standard nesterov") == 1;
  return {step.x - step.rate * (nesterov ? step.gradient + velocity * alpha : velocity), velocity};
}

Values ImportAdagrad(OnnxNode& node) { return Optimize(node, 1, Adagrad); }
Values ImportAdam(OnnxNode& node) { return Optimize(node, 2, Adam); }
Values ImportMomentum(OnnxNode& node) { return Optimize(node, 1, Momentum); }

const Importers kOptimizers{"ai.onnx.preview.training",
                            {
                                {"Adagrad", ImportAdagrad},
                                {"Adam", ImportAdam},
                                {"Gradient", "export the backward pass as ordinary operators"},
                                {"Momentum", ImportMomentum},
                            }};

}  // namespace
}  // namespace linnet::converter
