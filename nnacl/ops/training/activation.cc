// The gradients of activations and of other functions of one element.
#include <cmath>
#include <numbers>

#include "nnacl/ops/compat/layers.h"
#include "nnacl/ops/training/training.h"

namespace nnacl {
namespace {

// At a corner it is the slope to the left, and for a clamp 0, as in PyTorch.
double Slope(const Activation& activation, double value) {
  using enum ActivationKind;
  using std::numbers::pi, std::numbers::sqrt2;
  const double alpha = activation.alpha, beta = activation.beta, x = value, y = value, ramp = alpha * x + beta;
  const double ramp_slope = ramp > 0 && ramp < 1 ? alpha : 0;
  const auto sigmoid = [](double u) { return Activate({kSigmoid}, u); };
  switch (activation.kind) {
    case kNone:
      break;
    case kClamp:
      return y > alpha && y < beta ? 1 : 0;
    case kLeakyRelu:
      return x > 0 ? 1 : alpha;
    case kHardSigmoid:
      return ramp_slope;
    case kHardSwish:
      return std::clamp(ramp, 0.0, 1.0) + x * ramp_slope;
    case kSigmoid:
      return y * (1 - y);
    case kSwish:
      return sigmoid(alpha * x) * (1 + alpha * x * sigmoid(-alpha * x));
    case kTanh:
      return 1 - y * y;
    case kGelu:
      return std::erfc(-x / sqrt2) / 2 + x * std::exp(-x * x / 2) / std::sqrt(2 * pi);
    case kGeluTanh: {
      const double gain = std::sqrt(2 / pi), cubic = 0.044715 * x * x, t = std::tanh(gain * x * (1 + cubic));
      return (1 + t) / 2 + x / 2 * (1 - t * t) * gain * (1 + 3 * cubic);
    }
    case kElu:
      return y > 0 ? beta : y + alpha * beta;
    case kSoftplus:
      return sigmoid(x);
    case kMish: {
      const double t = std::tanh(Activate({kSoftplus}, x));
      return t + x * (1 - t * t) * sigmoid(x);
    }
  }
  return 1;
}

Status ActivationGradient(const Call& call) {
  const Activation activation = ActivationOf(call);
  const Tensor &value = call.input(ForwardOperand(activation.kind)),
               &dy = call.input(1 - ForwardOperand(activation.kind));
  // As in PyTorch, these pass nothing where they are flat, not even NaN.
  const bool selects = activation.kind == ActivationKind::kClamp || activation.kind == ActivationKind::kHardSigmoid;
  return WithType<kFloats>(dy.dtype(), [&]<typename T>(T) {
    std::transform(dy.data<T>(), dy.data<T>() + dy.count(), value.data<T>(), call.output().data<T>(),
                   [&](T gradient, T at) {
                     const double slope = Slope(activation, at);
                     return selects && slope == 0 ? T{0} : static_cast<T>(gradient * slope);
                   });
    return NNACL_OK;
  });
}

NNACL_OPERATOR(ActivationGrad, InferSameShapes, ActivationGradient,
               .summary =
                   "dy times the slope of an activation at x. For clamp and elu the second input is y, and for sigmoid "
                   "and tanh the inputs are (y, dy).",
               .types = kFloats, .inputs = {{"dy"}, {"x"}}, .outputs = {{"dx"}},
               .attributes = {kActivation, kAlpha, kBeta}, .fusion = Fusion::kElementwise, .cycles = 4, .trains = true);

#define NNACL_UNARY_GRADIENT(name, first, second, sentence, ...)                         \
  NNACL_LOWERED_OPERATOR(name, InferSameShapes, .summary = (sentence), .types = kFloats, \
                         .inputs = {{first}, {second}}, .outputs = {{"dx"}}, .attributes = {__VA_ARGS__})

NNACL_UNARY_GRADIENT(AbsGrad, "x", "dy", "dy times the sign of x.");
NNACL_UNARY_GRADIENT(GeluGrad, "dy", "x", "The gradient of GELU.", kApproximate);
NNACL_UNARY_GRADIENT(LogGrad, "dy", "x", "dy / x.");
NNACL_UNARY_GRADIENT(LogSoftmaxGrad, "y", "dy", "The gradient of LogSoftmax.", kLastAxis);
NNACL_UNARY_GRADIENT(PowerGrad, "dy", "x", "The gradient of (scale * x + shift) ^ power.", kPower, kPowerScale,
                     kPowerShift);
NNACL_UNARY_GRADIENT(RsqrtGrad, "y", "dy", "The gradient of Rsqrt.");
NNACL_UNARY_GRADIENT(SqrtGrad, "y", "dy", "The gradient of Sqrt.");
NNACL_UNARY_GRADIENT(TanhGrad, "y", "dy", "The gradient of tanh.");

NNACL_LOWERED_OPERATOR(NegGrad, InferLikeInput, .summary = "-dy.", .types = kFloats, .inputs = {{"dy"}},
                       .outputs = {{"dx"}});

}  // namespace
}  // namespace nnacl
