// Turns float operators between a Dequantize and a Quantize into those that compute on the bytes.
#include <cmath>
#include <unordered_map>

#include "converter/ir/shorthand.h"
#include "converter/passes/axes.h"
#include "converter/passes/kernel_weights.h"
#include "converter/passes/passes.h"
#include "converter/passes/quantized/int8.h"
#include "converter/passes/transposed.h"
#include "converter/passes/windows.h"
#include "nnacl/kernels/kernels.h"
#include "nnacl/ops/common/number.h"
#include "nnacl/ops/math/reduce.h"
#include "nnacl/ops/nn/linear.h"
#include "nnacl/ops/quantized/integer_layers.h"
#include "nnacl/ops/quantized/quantize.h"

namespace linnet::converter {
namespace {

using nnacl::ActivationKind, nnacl::kScaleOperand;

bool IsIntegerLayer(const Node* node) {
  return node && (node->type == PrimType_QuantizedConv || node->type == PrimType_QuantizedFullConnection);
}

Attributes AsResidual(const Stored& stored, double step = 1) {
  return {{nnacl::kResidualScale, stored.fixed_scale() / step}, {nnacl::kResidualZeroPoint, stored.fixed_zero_point()}};
}

// The inputs of a layer with a float result, but for its bias and its residual.
Values LayerInputs(const Stored& x, const Int8Weight& weight) {
  std::vector<float> scales;
  for (const double scale : weight.scales) scales.push_back(static_cast<float>(scale * x.scale.scalar().value_or(1)));
  return {x.bytes,      weight.codes,      {}, {}, Constant(scales), x.scale.is_constant() ? Value() : x.scale,
          x.zero_point, weight.zero_points};
}

// The codes of a weight that many layers read are prepared once.
class Int8Weights {
 public:
  std::optional<Int8Weight> Of(const Value& weight) {
    if (!weight->encoding) return std::nullopt;
    const auto [entry, is_new] = prepared_.try_emplace(weight->encoding);
    if (is_new) entry->second = AsInt8Weight(*weight->encoding);
    return entry->second;
  }

 private:
  std::unordered_map<std::shared_ptr<const Encoding>, std::optional<Int8Weight>> prepared_;
};

Value MultiplyInt8(const Node& node, Int8Weights& weights) {
  const bool is_conv = node.type == PrimType_Conv2DFusion;
  if (!is_conv && node.type != PrimType_FullConnection) return {};
  const std::optional<Stored> x = StoredAs(node.input(0));
  const std::optional<Int8Weight> weight = x ? weights.Of(node.input(1)) : std::nullopt;
  if (!x || !weight || (is_conv && node.output().rank() > 4)) return {};
  const PrimType type = is_conv ? PrimType_QuantizedConv : PrimType_QuantizedFullConnection;
  Values inputs = LayerInputs(*x, *weight);
  const nnacl::Tensor& source = node.input(1)->encoding->codes.tensor;
  if (const int bits = nnacl::BitWidth(source.dtype()); bits < 8 && IsBulky(source)) {
    if (const Value narrow = StoredInFewerBits(weight->codes, bits)) inputs[nnacl::kLayerWeight] = narrow;
  }
  inputs[nnacl::kLayerBias] = node.input(nnacl::kLayerBias);
  Attributes attributes =
      node.attributes.With({{nnacl::kTo, DataType_Float32}, {nnacl::kNarrowWeights, weight->is_narrow}});
  const Value& residual = node.input(nnacl::kLayerResidual);
  if (residual && (residual.shape() != node.output().shape() || node.Get(nnacl::kGroups) > 1)) {
    attributes.Set({nnacl::kActivation, ActivationKind::kNone});
    return Emit(PrimType_AddFusion, {Emit(type, inputs, attributes), residual}, AttributesOf(ActivationOf(node)));
  }
  const std::optional<Stored> stored = residual ? StoredAs(residual) : std::nullopt;
  inputs[nnacl::kLayerResidual] = stored && stored->is_fixed() ? stored->bytes : residual;
  return Emit(type, inputs,
              inputs[nnacl::kLayerResidual] == residual ? attributes : attributes.With(AsResidual(*stored)));
}

// A layer on int16 is the sum of two on bytes: one on the high byte of each input, and one on the low byte. That does
// not pay for narrow groups, whose byte kernels are hardly faster than the float ones.
Value SplitIntoBytes(const Node& node, Int8Weights& weights) {
  if (node.type != PrimType_Conv2DFusion && node.type != PrimType_FullConnection) return {};
  if (node.Get(nnacl::kGroups) > 1 && node.input(1).static_dim(-1) < nnacl::kPanelWidth) return {};
  const std::optional<Stored> x = StoredAs(node.input(0), DataType_Int16);
  if (!x || !x->is_fixed() || !weights.Of(node.input(1))) return {};
  // LiteRT sums these in 64 bits, and the byte kernels in 32.
  constexpr int64_t kMaxDepth = INT32_MAX / (UINT8_MAX * UINT8_MAX);
  if (Product(std::span(node.input(1).shape()).subspan(1)).value() > kMaxDepth) return {};
  constexpr int kBase = 256;
  const Attributes per_tensor{{nnacl::kAxis, 0}};
  const Value codes =
      Emit(PrimType_Dequantize, {x->bytes, Scalar(DataType_Float32, 1), Scalar(DataType_Int16, INT16_MIN)}, per_tensor);
  const Value high = Emit(PrimType_Floor, {codes * (1.0 / kBase)}), low = codes - high * kBase;
  const int64_t zero_point = x->fixed_zero_point() - INT16_MIN;
  const auto real = [&](const Value& digits, int unit) {
    return Emit(PrimType_Dequantize,
                {Cast(digits, DataType_UInt8), x->scale * unit, Scalar(DataType_UInt8, zero_point / unit % kBase)},
                per_tensor);
  };
  const Value real_high = real(high, kBase), real_low = real(low, 1);
  const Value partial = RebuildWith(node, {{0, real_high}}, {{nnacl::kActivation, ActivationKind::kNone}});
  return RebuildWith(node, {{0, real_low}, {nnacl::kLayerBias, Value()}, {nnacl::kLayerResidual, partial}});
}

// The integer kernels know no transposed convolution. Its phases keep the result in bytes too.
Value Untranspose(const Node& node, Int8Weights& weights) {
  const bool is_integer = node.type == PrimType_Conv2dTransposeFusion && weights.Of(node.input(1)) &&
                          (StoredAs(node.input(0)) || StoredAs(node.input(0), DataType_Int16));
  if (!is_integer) return {};
  const Value y = TransposedConvAsPhases(node);
  return y ? y : TransposedConvAsProduct(node);
}

// An average over a fixed number of bytes is a depthwise convolution with ones.
Value AverageInt8(const Node& node) {
  if (node.type != PrimType_AvgPoolFusion && node.type != PrimType_ReduceFusion) return {};
  const Value& real = node.input(0);
  const std::optional<Stored> x = real.rank() == 3 || real.rank() == 4 ? StoredAs(real) : std::nullopt;
  if (!x || !real.static_dim(-1)) return {};
  const int spatial = real.rank() - 2;
  Sizes shape{real.dim(-1)};
  Attributes attributes{
      {nnacl::kGroups, real.dim(-1).value()}, {nnacl::kTo, DataType_Float32}, {nnacl::kNarrowWeights, true}};
  if (node.type == PrimType_ReduceFusion) {
    if (node.Get(nnacl::kReduceMode) != nnacl::ReduceMode::kMean ||
        ReducedAxesOf(node) != (spatial == 1 ? Integers{1} : Integers{1, 2}))
      return {};
    shape.insert(shape.end(), real.shape().begin() + 1, real.shape().end() - 1);
  } else {
    const bool pads = node.Get(nnacl::kPadMode) != nnacl::PadMode::kExplicit ||
                      WindowList(node, nnacl::kPads, 2 * spatial, 0) != Integers(2L * spatial, 0);
    if (node.Get(nnacl::kCeilMode) || (pads && !node.Get(nnacl::kCountPadding))) return {};
    for (const int64_t size : node.Get(nnacl::kKernel)) shape.emplace_back(size);
    for (const Attribute& attribute : node.attributes) {
      if (nnacl::FindOperator(PrimType_QuantizedConv)->FindAttribute(attribute.key)) attributes.Set(attribute);
    }
  }
  const Dim taps = Product(std::span(shape).subspan(1));
  if (!taps.is_static() || taps == 0 || shape[0] == 0 || taps.value() > nnacl::kMaxExactProducts) return {};
  shape.emplace_back(1);
  const std::vector<int8_t> ones(Product(shape).value(), 1);
  const Int8Weight weight{Constant(DataType_Int8, StaticValues(shape).value_or(Integers()), ones.data()),
                          {},
                          std::vector(shape[0].value(), 1.0 / static_cast<double>(taps.value()))};
  return Reshaped(Emit(PrimType_QuantizedConv, LayerInputs(*x, weight), attributes), node.output().shape());
}

// Softmax's factor goes into the scale, so that the Dequantize comes right before it.
Value ScaleLogits(const Node& node) {
  const Node* product =
      node.type == PrimType_Softmax && HasOneUse(node.input(0)) ? MadeBy(node.input(0), PrimType_MulFusion) : nullptr;
  const Node* dequantize = product ? MadeBy(product->input(0), PrimType_Dequantize) : nullptr;
  if (!dequantize || !product->input(1).scalar() || product->input(0).rank() != node.input(0).rank() ||
      ActivationOf(*product).kind != ActivationKind::kNone)
    return {};
  const Value scale = dequantize->input(1) * Reshape(product->input(1), Integers{});
  return RebuildWith(node, {{0, RebuildWith(*dequantize, {{1, scale}})}});
}

// Moves the work of a Quantize with constant parameters into whatever makes its input.
class Rounding {
 public:
  static Value Absorb(const Node& node) {
    if (node.type != PrimType_Quantize || !nnacl::kInt8Types.contains(node.output().dtype()) ||
        !node.input(1).is_constant() || (node.input(2) && !node.input(2).is_constant()) ||
        node.Get(nnacl::kScaleBlock) != 0) {
      return {};
    }
    const Rounding rounding(node);
    return rounding.IsPlain() ? rounding.Of(node.input(0), kDeepest) : Value();
  }

 private:
  static constexpr int kDeepest = 8;

  explicit Rounding(const Node& quantize)
      : quantize_(quantize),
        steps_(quantize.input(1).numbers()),
        zero_points_(quantize.input(2) ? quantize.input(2).integers() : Integers{0}) {}

  // Positive scales, for the tensor or along its last axis, and one zero point.
  bool IsPlain() const {
    const Value& x = quantize_.input(0);
    return !steps_.empty() && (!quantize_.input(2) || zero_points_.size() == steps_.size()) &&
           std::ranges::all_of(steps_, [](double step) { return step > 0 && std::isnormal(step); }) &&
           (steps_.size() == 1 || x.axis(quantize_.Get(nnacl::kAxis)) == x.rank() - 1) &&
           std::ranges::count(zero_points_, zero_points_[0]) == std::ssize(zero_points_);
  }

  // Empty unless something is gained.
  Value Of(const Value& real, int depth) const {
    const Node* node = real->producer;
    if (!node || depth == 0) return {};
    if (steps_.size() == 1) {
      if (Value bytes = AsTableLookup(quantize_, real)) return bytes;
    }
    if (quantize_.output().dtype() != DataType_UInt8 || !HasOneUse(real)) return {};
    if (IsIntegerLayer(node)) return OfLayer(*node);
    if (node->type == PrimType_MaxPoolFusion && PicksElements(*node) && steps_.size() > 1)
      return OfPicked(*node, real, depth);
    if (steps_.size() > 1) return {};
    if (PicksElements(*node)) return OfPicked(*node, real, depth);
    if (node->type == PrimType_AddFusion) return OfSum(*node);
    return node->type == PrimType_Concat ? OfParts(*node, depth) : Value();
  }

  Value OfPicked(const Node& node, const Value& real, int depth) const {
    const Value bytes = Of(node.input(0), depth - 1);
    return bytes ? PickFrom(node, real, bytes) : bytes;
  }

  Value OfParts(const Node& concat, int depth) const {
    Values parts;
    bool gains = false;
    for (const Value& part : concat.inputs()) {
      const Value bytes = Of(part, depth - 1);
      gains = gains || bytes;
      parts.push_back(bytes ? bytes : RebuildWith(quantize_, {{0, part}}));
    }
    return gains ? Rebuild(concat, parts).front() : Value();
  }

  // The attributes of a result in bytes. Empty unless the node's activation is a clamp at the same steps in all
  // channels.
  std::optional<Attributes> Ending(const Node& node) const {
    const auto [kind, alpha, beta] = ActivationOf(node);
    Attributes ending{{nnacl::kZeroPoint, zero_points_[0]}};
    if (kind == ActivationKind::kNone) return ending;
    if (kind != ActivationKind::kClamp) return std::nullopt;
    const auto bounds_at = [&, low = alpha, high = beta](double step) {
      const auto lowest = static_cast<double>(-zero_points_[0]);
      return std::pair(std::clamp(std::rint(low / step), lowest, lowest + UINT8_MAX),
                       std::clamp(std::rint(high / step), lowest, lowest + UINT8_MAX));
    };
    const auto bounds = bounds_at(steps_[0]);
    if (std::ranges::any_of(steps_, [&](double step) { return bounds_at(step) != bounds; })) return std::nullopt;
    return ending.With({{nnacl::kActivation, kind}, {nnacl::kAlpha, bounds.first}, {nnacl::kBeta, bounds.second}});
  }

  Value OfLayer(const Node& layer) const {
    const Value &residual = layer.input(nnacl::kLayerResidual), &bias = layer.input(nnacl::kLayerBias);
    std::optional<Attributes> ending = Ending(layer);
    if (!ending || layer.Get(nnacl::kStep) != 0 ||
        (residual && (residual.dtype() != DataType_UInt8 || steps_.size() > 1)))
      return {};
    if (residual) ending->Set({nnacl::kResidualScale, layer.Get(nnacl::kResidualScale) / steps_[0]});
    const Value steps = Reshape(quantize_.input(1), {-1});
    return RebuildWith(
        layer, {{nnacl::kLayerBias, bias ? bias / steps : bias}, {kScaleOperand, layer.input(kScaleOperand) / steps}},
        ending->With({{nnacl::kTo, DataType_UInt8}}));
  }

  Value OfSum(const Node& add) const {
    const std::optional<Attributes> ending = Ending(add);
    const std::optional<Stored> a = StoredAs(add.input(0)), b = StoredAs(add.input(1));
    if (!ending || !a || !b || !a->is_fixed() || !b->is_fixed() || add.input(0).shape() != add.input(1).shape())
      return {};
    for (const auto& [real, own, other] : {std::tuple(add.input(0), *a, *b), std::tuple(add.input(1), *b, *a)}) {
      const Node* layer = HasOneUse(real) && HasOneUse(own.bytes) ? own.bytes->producer : nullptr;
      if (!IsIntegerLayer(layer) || layer->input(nnacl::kLayerResidual) || layer->Get(nnacl::kGroups) > 1 ||
          layer->Get(nnacl::kStep) != 0 || layer->Get(nnacl::kZeroPoint) != own.fixed_zero_point() ||
          !std::isnormal(static_cast<float>(own.fixed_scale() / steps_[0])))
        continue;
      // The layer still rounds its own result, as the source model does.
      const bool clamps = layer->Get(nnacl::kActivation) == ActivationKind::kClamp;
      const int64_t zero = own.fixed_zero_point();
      const auto bound = [&](const nnacl::Float& side, int64_t otherwise) {
        return clamps ? std::lrint(std::clamp<double>(layer->Get(side), -zero, UINT8_MAX - zero)) : otherwise;
      };
      const Attributes rounding{{nnacl::kStep, own.fixed_scale() / steps_[0]},
                                {nnacl::kLowestStep, bound(nnacl::kAlpha, -zero)},
                                {nnacl::kHighestStep, bound(nnacl::kBeta, UINT8_MAX - zero)},
                                {nnacl::kActivation, ActivationKind::kNone}};
      return RebuildWith(*layer, {{nnacl::kLayerResidual, other.bytes}},
                         rounding.With(*ending).With(AsResidual(other, steps_[0])));
    }
    const Attributes first{{nnacl::kInputScale, a->fixed_scale() / steps_[0]},
                           {nnacl::kInputZeroPoint, a->fixed_zero_point()}};
    return Emit(PrimType_QuantizedAdd, {a->bytes, b->bytes}, first.With(*ending).With(AsResidual(*b, steps_[0])));
  }

  const Node& quantize_;
  std::vector<double> steps_;
  Integers zero_points_;
};

}  // namespace

void UseIntegers(Graph& graph) {
  Int8Weights weights;
  const auto multiply = [&](const Node& node) { return Patch{{node.output()}, {MultiplyInt8(node, weights)}}; };
  const auto split = [&](const Node& node) { return Patch{{node.output()}, {SplitIntoBytes(node, weights)}}; };
  const auto plain = [&](const Node& node) { return Patch{{node.output()}, {Untranspose(node, weights)}}; };
  Rewrite(graph, {Rule(plain)}, Revisit::kNo);
  Rewrite(graph, {Rule(split)}, Revisit::kNo);
  Rewrite(graph, {Rule(multiply), AverageInt8, ScaleLogits, Rounding::Absorb}, Revisit::kNo);
}

}  // namespace linnet::converter
