#include "runtime/providers/xnnpack/activation.h"

#include <cmath>

namespace linnet::xnnpack {
namespace {

using Kind = nnacl::ActivationKind;

Id Multiply(Subgraph& graph, Id a, Id b) { return graph.Node(xnn_define_multiply2, Bounds{}.low, Bounds{}.high, a, b); }

Id Scale(Subgraph& graph, Id x, float factor) { return factor == 1 ? x : Multiply(graph, x, graph.Scalar(factor)); }

Id HardSigmoid(Subgraph& graph, Id x, float alpha, float beta) {
  return graph.Node(xnn_define_add2, 0.0F, 1.0F, Scale(graph, x, alpha), graph.Scalar(beta));
}

}  // namespace

bool CanActivate(const nnacl::Activation& activation) {
  switch (activation.kind) {
    case Kind::kNone:
    case Kind::kHardSigmoid:
    case Kind::kHardSwish:
    case Kind::kSigmoid:
    case Kind::kSwish:
      return true;
    case Kind::kClamp:
      return activation.alpha < activation.beta;
    case Kind::kLeakyRelu:
      return std::isfinite(activation.alpha);
    case Kind::kElu:
      return activation.alpha > 0 && std::isnormal(activation.alpha);
    default:
      return false;
  }
}

Bounds BoundsOf(const nnacl::Activation& activation) {
  return activation.kind == Kind::kClamp ? Bounds{activation.alpha, activation.beta} : Bounds{};
}

double BoundAfter(const nnacl::Activation& activation, double bound) {
  const auto [kind, alpha, beta] = activation;
  if (Held(bound) == kUnbounded) return kUnbounded;
  if (kind == Kind::kClamp)
    return Held(
        std::max(std::abs(std::clamp<double>(-bound, alpha, beta)), std::abs(std::clamp<double>(bound, alpha, beta))));
  // No node of any other gives more.
  return Held((bound + 1) * (std::abs(alpha) + 1.0) * (std::abs(beta) + 1.0));
}

void ApplyActivation(Subgraph& graph, const nnacl::Activation& activation, Id x) {
  const auto [kind, alpha, beta] = activation;
  if (kind == Kind::kLeakyRelu) {
    graph.Node(xnn_define_leaky_relu, alpha, x);
  } else if (kind == Kind::kHardSigmoid) {
    HardSigmoid(graph, x, alpha, beta);
  } else if (kind == Kind::kHardSwish && alpha == 1.0F / 6 && beta == 0.5F) {
    graph.Node(xnn_define_hardswish, x);
  } else if (kind == Kind::kHardSwish) {
    Multiply(graph, x, HardSigmoid(graph, x, alpha, beta));
  } else if (kind == Kind::kSigmoid) {
    graph.Node(xnn_define_sigmoid, x);
  } else if (kind == Kind::kSwish) {
    Multiply(graph, x, graph.Node(xnn_define_sigmoid, Scale(graph, x, alpha)));
  } else if (kind == Kind::kElu) {
    Scale(graph, graph.Node(xnn_define_elu, alpha, x), beta);
  }
}

}  // namespace linnet::xnnpack
