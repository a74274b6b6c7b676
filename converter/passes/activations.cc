// Activations, in the spellings of exporters that have no operator for them.
#include <cmath>
#include <limits>
#include <numbers>

#include "converter/ir/rewrite/patch.h"
#include "converter/ir/shorthand.h"
#include "converter/passes/passes.h"

namespace linnet::converter {
namespace {

using enum nnacl::ActivationKind;

constexpr float kInfinity = std::numeric_limits<float>::infinity();

// Attributes hold float32, so other types keep their formulas.
Pattern AnyFloat32() {
  return Satisfying([](const Value& value) { return value.dtype() == DataType_Float32; });
}

Value Activate(const Value& x, nnacl::ActivationKind kind, double alpha = 0, double beta = 0) {
  return Activate(x, {kind, static_cast<float>(alpha), static_cast<float>(beta)});
}

void FusePiecewiseLinear(Graph& graph) {
  const Pattern x = AnyFloat32(), a = AnyNumber(), b = AnyNumber(), factor = AnyNumber(), divisor = AnyNumber();
  const Pattern inner = Activated(kClamp, x), outer = Activated(kClamp, inner);
  const auto merge_clamps = [&](const Match& m) {
    const nnacl::Activation first = ActivationOf(m.node(inner)), second = ActivationOf(m.node(outer));
    const auto clamp = [&](float bound) { return std::min(std::max(bound, second.alpha), second.beta); };
    return first.alpha <= first.beta ? Activate(m[x], kClamp, clamp(first.alpha), clamp(first.beta)) : Value();
  };

  const Pattern leaky =
      Op(PrimType_PReLUFusion, {x, a}) |
      Op(PrimType_Select, {Op(PrimType_Greater, {x, 0}) | Op(PrimType_GreaterEqual, {x, 0}), x, x * a}) |
      Op(PrimType_Select, {Op(PrimType_Less, {x, 0}), x * a, x});
  const auto leaky_maximum = [&](const Match& m) {
    return m.number(a) > 0 && m.number(a) <= 1 ? Activate(m[x], kLeakyRelu, m.number(a)) : Value();
  };

  // clamp(a x + b, 0, top) / top
  const Pattern ramp = Activated(kClamp, ((x * a) | (x / divisor) | x) + b), top = AnyNumber();
  const auto hard = [&](nnacl::ActivationKind kind) {
    return [&, kind](const Match& m) {
      const nnacl::Activation bounds = ActivationOf(m.node(ramp));
      const double scale = m.number(factor, 1) / m.number(top, 1), slope = m.number(a, 1) / m.number(divisor, 1);
      const bool fits = bounds.alpha == 0 && scale > 0 && IsAbout(bounds.beta * scale, 1) && std::isfinite(slope);
      return fits ? Activate(m[x], kind, slope * scale, m.number(b) * scale) : Value();
    };
  };
  const Pattern gate = Activated(kHardSigmoid, x);
  const auto gated = [&](const Match& m) {
    return Activate(m[x], kHardSwish, ActivationOf(m.node(gate)).alpha, ActivationOf(m.node(gate)).beta);
  };

  Rewrite(graph, {
                     {Op(PrimType_Maximum, {x, a}),
                      [&](const Match& m) { return Activate(m[x], kClamp, m.number(a), kInfinity); }},
                     {Op(PrimType_Minimum, {x, a}),
                      [&](const Match& m) { return Activate(m[x], kClamp, -kInfinity, m.number(a)); }},
                     {outer, merge_clamps},
                     {leaky, [&](const Match& m) { return Activate(m[x], kLeakyRelu, m.number(a)); }},
                     {Op(PrimType_Maximum, {x, x * a}), leaky_maximum},
                     {(x * ramp * factor) | (x * ramp / top) | (x / top * ramp), hard(kHardSwish)},
                     {(ramp * factor) | (ramp / top) | ramp, hard(kHardSigmoid)},
                     {x * gate, gated},
                 });
}

void FuseSmooth(Graph& graph) {
  const Pattern x = AnyFloat32(), a = AnyNumber(), square = Op(PrimType_Square, {x});
  const auto into = [&](nnacl::ActivationKind kind) {
    return [&, kind](const Match& m) { return Activate(m[x], kind); };
  };

  const double root_half = std::sqrt(0.5);
  const Pattern minus_z = (Op(PrimType_Neg, {x}) * root_half) | (x * -root_half);
  const Pattern twice_cdf = (1 + Op(PrimType_Erf, {x * root_half})) | (1 - Op(PrimType_Erf, {minus_z}));

  constexpr double kCubic = 0.044715;
  const double slope = std::sqrt(2 / std::numbers::pi);
  const Pattern cubic = (square * x * kCubic) | Op(PrimType_MulFusion, {x * kCubic * x, x});
  const Pattern polynomial = ((x + cubic) * slope) | (x * slope * (1 + ((square * kCubic) | (x * kCubic * x))));

  const Pattern softplus = Activated(kSoftplus, x) | Op(PrimType_Log, {1 + Op(PrimType_ExpFusion, {x})});

  Rewrite(graph, {
                     {x * twice_cdf * 0.5, into(kGelu)},
                     {x * (1 + Activated(kTanh, polynomial)) * 0.5, into(kGeluTanh)},
                     {x * Activated(kSigmoid, x | (x * a)),
                      [&](const Match& m) { return Activate(m[x], kSwish, m.number(a, 1)); }},
                     {x * Activated(kTanh, softplus), into(kMish)},
                 });
}

}  // namespace

void FuseActivations(Graph& graph) {
  FusePiecewiseLinear(graph);
  FuseSmooth(graph);
}

}  // namespace linnet::converter
