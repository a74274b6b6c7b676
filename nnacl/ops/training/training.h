// The attributes of the gradients and losses, and what their declarations share.
#ifndef NNACL_OPS_TRAINING_TRAINING_H_
#define NNACL_OPS_TRAINING_TRAINING_H_

#include "nnacl/core/operator.h"
#include "nnacl/ops/common/attributes.h"
#include "nnacl/ops/math/activation.h"
#include "nnacl/ops/nn/window.h"

namespace nnacl {

enum class LossReduction { kMean, kSum, kNone };
inline constexpr Choice<LossReduction> kLossReduction{"reduction", "mean sum none"};
// SmoothL1Loss is quadratic within this distance.
inline constexpr Float kQuadraticWithin{"beta", 1};
// SparseSoftmaxCrossEntropyWithLogits gives its gradient in place of itself.
inline constexpr Flag kGivesGradient{"is_grad", false};

// PowerGrad is that of (scale * x + shift) ^ power.
inline constexpr Float kPower{"power", kRequired};
inline constexpr Float kPowerScale{"scale", 1};
inline constexpr Float kPowerShift{"shift", 0};

// GeluGrad is that of the form with tanh.
inline constexpr Flag kApproximate{"approximate", false};

// BatchNormGrad: the statistics are those of the batch, and so depend on x.
inline constexpr Flag kIsTraining{"is_training", true};
// The share of a running statistic that stays.
inline constexpr Float kRunningMomentum{"momentum", 0.9F};

// The name under which the application gets a summary.
inline constexpr Text kTag{"tag", kRequired};

// ActivationGrad takes the results of these, and the arguments of all others.
constexpr bool SlopeTakesResult(ActivationKind kind) {
  using enum ActivationKind;
  return kind == kClamp || kind == kSigmoid || kind == kTanh || kind == kElu;
}

// The input of ActivationGrad that is no gradient. MindSpore Lite puts it first for just these two.
constexpr size_t ForwardOperand(ActivationKind kind) {
  return kind == ActivationKind::kSigmoid || kind == ActivationKind::kTanh ? 0 : 1;
}

// Of Conv2DBackpropFilterFusion, once its output has its shape.
Status FilterWindow(const Call& call, Window& window);

// The rule of an operator whose inputs all have the shape of its output.
inline Status InferSameShapes(const Call& call) {
  for (const Tensor* other : call.inputs) {
    if (other && !SameShape(*other, call.input(0)))
      return call.Fail("the shapes {} and {} differ", call.input(0), *other);
  }
  return InferLikeInput(call);
}

// The rule of an operator whose outputs have the shapes of these inputs, as far as it has them.
template <size_t... kInputs>
Status InferLikeInputs(const Call& call) {
  size_t output = 0;
  for (const size_t index : {kInputs...}) {
    if (const Tensor* input = call.optional_input(index)) NNACL_TRY(call.SetShape(ShapeOf(*input), output));
    ++output;
  }
  return NNACL_OK;
}

// `call` with other operands, as the forward operator would have them.
inline Call Forward(Call call, std::span<const Tensor* const> inputs, std::span<Tensor* const> outputs = {}) {
  call.inputs = inputs;
  call.outputs = outputs;
  return call;
}

}  // namespace nnacl

#endif  // NNACL_OPS_TRAINING_TRAINING_H_
