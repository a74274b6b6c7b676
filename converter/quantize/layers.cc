#include "converter/quantize/layers.h"

#include <unordered_map>

#include "converter/import/onnx/ops/quantize.h"
#include "converter/ir/rewrite/patch.h"
#include "converter/ir/shorthand.h"
#include "converter/passes/passes.h"
#include "converter/quantize/non_finite.h"
#include "nnacl/ops/nn/linear.h"
#include "nnacl/ops/quantized/integer_layers.h"
#include "nnacl/ops/quantized/quantize.h"

namespace linnet::converter {
namespace {

bool HasFloatWeight(const Node& node, size_t index) {
  const Value& weight = node.input(index);
  const bool is_packed = weight.is_constant() && weight.dtype() == DataType_Float32 &&
                         weight.type().format == Format_Panels && weight.tensor().count() > 0;
  return is_packed || TakesQuantizedWeight(node, index);
}

// The bytes, their scale and their zero point. With a step for each channel, the bytes count in steps.
Values QuantizeStatically(const Value& x, const Coding& coding) {
  const std::vector<uint8_t> zero_points(coding.steps.size(), coding.zero_point);
  return {Emit(PrimType_Quantize,
               {x, Constant(coding.steps), Constant(DataType_UInt8, {std::ssize(zero_points)}, zero_points.data())},
               {{nnacl::kTo, DataType_UInt8}, {nnacl::kAxis, -1}}),
          Scalar(DataType_Float32, coding.steps.size() == 1 ? coding.steps[0] : 1),
          Scalar(DataType_UInt8, coding.zero_point)};
}

Value CorrectedBias(const Node& node, const LayerFormat& layer_format) {
  const Value& bias = node.input(nnacl::kLayerBias);
  if (layer_format.bias_shifts.empty() || (bias && !bias.is_constant())) return bias;
  return bias ? bias + Constant(layer_format.bias_shifts) : Constant(layer_format.bias_shifts);
}

// Its result is a float. UseIntegers moves the rounding of that into the layer, where it can.
Value IntegerLayer(const Node& node, const LayerFormat& layer_format, bool rounds_residual) {
  const PrimType type = node.type == PrimType_Conv2DFusion ? PrimType_QuantizedConv : PrimType_QuantizedFullConnection;
  const Values x =
      layer_format.input ? QuantizeStatically(node.input(0), *layer_format.input) : QuantizeDynamically(node.input(0));
  const Value &scale = x[1], &residual = node.input(nnacl::kLayerResidual);
  const auto layer = [&](const Value& addend, const Attributes& changes) {
    return Emit(type,
                {x[0], layer_format.codes, CorrectedBias(node, layer_format), addend,
                 scale.is_constant() ? Constant(layer_format.scales) * scale : Constant(layer_format.scales),
                 scale.is_constant() ? Value() : scale, x[2]},
                node.attributes.With({{nnacl::kTo, DataType_Float32}, {nnacl::kNarrowWeights, layer_format.is_narrow}})
                    .With(changes));
  };
  if (residual && (residual.shape() != node.output().shape() || node.Get(nnacl::kGroups) > 1)) {
    return Emit(PrimType_AddFusion, {layer({}, {{nnacl::kActivation, nnacl::ActivationKind::kNone}}), residual},
                AttributesOf(ActivationOf(node)));
  }
  if (!rounds_residual || !layer_format.residual) return layer(residual, {});
  return layer(QuantizeStatically(residual, *layer_format.residual)[0],
               {{nnacl::kResidualScale, layer_format.residual->steps[0]},
                {nnacl::kResidualZeroPoint, layer_format.residual->zero_point}});
}

}  // namespace

std::vector<Layer> LayersOf(Graph& graph) {
  std::vector<Layer> layers;
  ForEachNode(graph, [&](Node& node) {
    const size_t index = node.type == PrimType_Gather ? 0 : 1;
    if (index >= node.inputs().size() || !node.output().has_rank() || !HasFloatWeight(node, index)) return;
    const bool is_linear =
        node.type == PrimType_FullConnection || (node.type == PrimType_Conv2DFusion && node.output().rank() <= 4);
    layers.push_back({&node, index, is_linear && &node.graph() == &graph});
  });
  return layers;
}

bool IsDepthwise(const Node& node) {
  return node.type == PrimType_Conv2DFusion && node.Get(nnacl::kGroups) > 1 && node.input(1).dim(-1) == 1;
}

Values Build(const Layer& layer, const LayerFormat& layer_format, bool rounds_residual) {
  const Node& node = *layer.node;
  switch (layer_format.kind) {
    case LayerFormat::Kind::kStatic:
    case LayerFormat::Kind::kDynamic:
      return {IntegerLayer(node, layer_format, rounds_residual)};
    case LayerFormat::Kind::kBlocks:
      return {layer_format.quantized.Multiply(node.input(0), CorrectedBias(node, layer_format),
                                              node.input(nnacl::kLayerResidual), AttributesOf(ActivationOf(node)))};
    case LayerFormat::Kind::kWeightOnly:
      if (layer_format.bias_shifts.empty())
        return WithQuantizedWeight(node, layer.weight_index, layer_format.quantized);
      return {RebuildWith(node, {{nnacl::kLayerWeight, layer_format.quantized.Widened()},
                                 {nnacl::kLayerBias, CorrectedBias(node, layer_format)}})};
    default:
      return node.outputs;
  }
}

void Apply(Graph& graph, const FormatPlan& plan) {
  const std::vector<Layer> layers = LayersOf(graph);
  std::unordered_map<const Node*, size_t> indices;
  for (size_t i = 0; i < layers.size(); ++i) {
    if (plan[i] && plan[i]->kind != LayerFormat::Kind::kFloat) indices[layers[i].node] = i;
  }
  const auto is_static = [&](const Use& use) { return indices.contains(use.node) && plan[indices[use.node]]->input; };
  RoundedOperands rounded;
  for (const auto& [node, i] : indices) {
    if (plan[i]->input) rounded.emplace(node, 0);
    // A residual that some layer needs as a float anyway is not rounded.
    if (plan[i]->residual && std::ranges::all_of(node->input(nnacl::kLayerResidual)->uses, is_static))
      rounded.emplace(node, nnacl::kLayerResidual);
  }
  const Cursor cursor(graph.result(), {.pass = "quantise"});
  PropagateNonFinite(graph, rounded);
  const auto replace = [&](const Node& node) -> Patch {
    const auto found = indices.find(&node);
    if (found == indices.end()) return {};
    return {node.outputs,
            Build(layers[found->second], *plan[found->second], rounded.contains({&node, nnacl::kLayerResidual}))};
  };
  Rewrite(graph, {Rule(replace)}, Revisit::kNo);
}

void Finish(Graph& graph) {
  for (const Pass& pass : {Pass{"merge duplicates", MergeDuplicates}, Pass{"use integers", UseIntegers}})
    RunPass(pass, graph);
  for (const Pass& pass : StoringPasses()) RunPass(pass, graph);
}

}  // namespace linnet::converter
