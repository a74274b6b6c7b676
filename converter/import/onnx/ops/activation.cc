// Activations. Those that fit the Activation primitive can later be fused into the node before them.
#include <cmath>
#include <limits>

#include "converter/import/onnx/importer.h"
#include "converter/ir/formulas.h"

namespace linnet::converter {
namespace {

using Kind = nnacl::ActivationKind;

constexpr float kInfinity = std::numeric_limits<float>::infinity();

template <Kind kKind>
Value Plain(OnnxNode& node) {
  return Activate(node.input(0), {kKind});
}

Value ImportRelu(OnnxNode& node) {
  const Value& x = node.input(0);
  return IsFloat(x.dtype()) ? Activate(x, {Kind::kClamp, 0, kInfinity}) : Max(x, 0);
}

// A bound of Clip as an attribute can hold it, if one can.
std::optional<float> FloatBound(const Value& bound, float fallback) {
  const std::optional<double> number = bound ? bound.scalar() : fallback;
  return number && *number == static_cast<float>(*number) ? std::optional(static_cast<float>(*number)) : std::nullopt;
}

Value ImportClip(OnnxNode& node) {
  const Value& x = node.input(0);
  if (node.opset() < 11) {
    constexpr float kLargest = std::numeric_limits<float>::max();
    const float low = node.Float("min", -kLargest);
    return Activate(x, {Kind::kClamp, low, node.Float("max", kLargest)});
  }
  const Value low = node.optional_input(1), high = node.optional_input(2);
  const std::optional<float> alpha = FloatBound(low, -kInfinity), beta = FloatBound(high, kInfinity);
  if (IsFloat(x.dtype()) && alpha && beta) return Activate(x, {Kind::kClamp, *alpha, *beta});
  const auto as_scalar = [](const Value& bound) { return bound ? Reshape(bound, Integers{}) : bound; };
  return Emit(PrimType_Clip, {x, as_scalar(low), as_scalar(high)});
}

Value ImportLeakyRelu(OnnxNode& node) {
  return Activate(node.input(0), {Kind::kLeakyRelu, node.Float("alpha", 0.01F)});
}

Value ImportPRelu(OnnxNode& node) {
  const Value &x = node.input(0), &slope = node.input(1);
  // Before opset 7 brought NumPy's broadcasting, a vector held one slope a channel.
  const bool per_channel = node.opset() < 7 && slope.rank() == 1 && x.rank() > 1;
  return Emit(PrimType_PReLUFusion, {x, per_channel ? AlignedAt(slope, x, 1) : slope});
}

Value ImportHardSigmoid(OnnxNode& node) {
  return Activate(node.input(0), {Kind::kHardSigmoid, node.Float("alpha", 0.2F), node.Float("beta", 0.5F)});
}

Value ImportHardSwish(OnnxNode& node) { return Activate(node.input(0), {Kind::kHardSwish, 1.0F / 6, 0.5F}); }

Value ImportSwish(OnnxNode& node) { return Activate(node.input(0), {Kind::kSwish, node.Float("alpha", 1.0F)}); }

Value ImportGelu(OnnxNode& node) {
  return Activate(node.input(0), {node.Choice("approximate", "none tanh") == 0 ? Kind::kGelu : Kind::kGeluTanh});
}

Value ImportElu(OnnxNode& node) { return Activate(node.input(0), {Kind::kElu, node.Float("alpha", 1.0F), 1}); }

Value ImportSelu(OnnxNode& node) {
  // Before opset 6 the defaults had four decimals.
  const bool is_old = node.opset() < 6;
  return Activate(node.input(0), {Kind::kElu, node.Float("alpha", is_old ? 1.6732F : 1.67326319F),
                                  node.Float("gamma", is_old ? 1.0507F : 1.05070102F)});
}

// Any other activation is a formula, which is worked out in a wide float.
template <Value (*kFormula)(const Value& x, OnnxNode& node)>
Value Lowered(OnnxNode& node) {
  return Cast(kFormula(AsReal(node.input(0)), node), node.input(0).dtype());
}

Value Celu(const Value& x, OnnxNode& node) {
  const float alpha = node.Float("alpha", 1.0F);
  if (alpha == 1) return Activate(x, {Kind::kElu, 1, 1});
  return Max(x, 0) + Min(Emit(PrimType_Expm1, {x / alpha}) * alpha, 0);
}

Value Shrink(const Value& x, OnnxNode& node) {
  const float threshold = node.Float("lambd", 0.5F), bias = node.Float("bias", 0.0F);
  return Select(Less(x, -threshold), x + bias, Select(Greater(x, threshold), x - bias, 0));
}

Value Softsign(const Value& x, OnnxNode& /*node*/) { return x / (Abs(x) + 1); }

Value ThresholdedRelu(const Value& x, OnnxNode& node) { return Select(Greater(x, node.Float("alpha", 1.0F)), x, 0); }

const Importers kActivationImporters{"",
                                     {
                                         {"Celu", Lowered<Celu>},
                                         {"Clip", ImportClip},
                                         {"Elu", ImportElu},
                                         {"Gelu", ImportGelu},
                                         {"HardSigmoid", ImportHardSigmoid},
                                         {"HardSwish", ImportHardSwish},
                                         {"LeakyRelu", ImportLeakyRelu},
                                         {"Mish", Plain<Kind::kMish>},
                                         {"PRelu", ImportPRelu},
                                         {"Relu", ImportRelu},
                                         {"Selu", ImportSelu},
                                         {"Shrink", Lowered<Shrink>},
                                         {"Sigmoid", Plain<Kind::kSigmoid>},
                                         {"Softplus", Plain<Kind::kSoftplus>},
                                         {"Softsign", Lowered<Softsign>},
                                         {"Swish", ImportSwish},
                                         {"Tanh", Plain<Kind::kTanh>},
                                         {"ThresholdedRelu", Lowered<ThresholdedRelu>},
                                     }};

}  // namespace
}  // namespace linnet::converter
