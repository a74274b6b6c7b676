#include "nnacl/ops/math/activation.h"

#include <cmath>
#include <numbers>

#include "nnacl/core/operator.h"

namespace nnacl {
namespace {

double Clamp(double x, double low, double high) { return std::min(std::max(x, low), high); }
double Sigmoid(double x) { return 1 / (1 + std::exp(-x)); }
double Softplus(double x) { return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x))); }

Status ApplyActivation(const Call& call) {
  const Activation activation = ActivationOf(call);
  const Tensor& x = call.input(0);
  return WithType<kFloats>(x.dtype(), [&]<typename T>(T) {
    std::transform(x.data<T>(), x.data<T>() + x.count(), call.output().data<T>(),
                   [&](T value) { return static_cast<T>(Activate(activation, value)); });
    return NNACL_OK;
  });
}

NNACL_OPERATOR(Activation, InferLikeInput, ApplyActivation, .summary = "Applies an activation to each element.",
               .types = kFloats, .inputs = {{"x"}}, .outputs = {{"y"}}, .attributes = {kActivation, kAlpha, kBeta},
               .fusion = Fusion::kElementwise, .cycles = 8);

}  // namespace

double Activate(const Activation& activation, double x) {
  using std::numbers::pi, std::numbers::sqrt2;
  const double alpha = activation.alpha, beta = activation.beta;
  switch (activation.kind) {
    case ActivationKind::kNone:
      break;
    case ActivationKind::kClamp:
      return Clamp(x, alpha, beta);
    case ActivationKind::kLeakyRelu:
      return x < 0 ? alpha * x : x;
    case ActivationKind::kHardSigmoid:
      return Clamp(alpha * x + beta, 0, 1);
    case ActivationKind::kHardSwish:
      return x * Clamp(alpha * x + beta, 0, 1);
    case ActivationKind::kSigmoid:
      return Sigmoid(x);
    case ActivationKind::kSwish:
      return x * Sigmoid(alpha * x);
    case ActivationKind::kTanh:
      return std::tanh(x);
    case ActivationKind::kGelu:
      return x / 2 * std::erfc(-x / sqrt2);
    case ActivationKind::kGeluTanh:
      return x / 2 * (1 + std::tanh(std::sqrt(2 / pi) * (x + 0.044715 * x * x * x)));
    case ActivationKind::kElu:
      return beta * (x < 0 ? alpha * std::expm1(x) : x);
    case ActivationKind::kSoftplus:
      return Softplus(x);
    case ActivationKind::kMish:
      return x * std::tanh(Softplus(x));
  }
  return x;
}

}  // namespace nnacl
