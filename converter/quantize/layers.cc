#include "converter/quantize/layers.h"

#include <unordered_map>

#include "converter/import/onnx/ops/quantize.h"
#include "converter/ir/patch.h"
#include "converter/passes/passes.h"
#include "nnacl/ops/quantized/quantize.h"

namespace linnet::converter {
namespace {

Value Dequantized(const Values& bytes_scale_and_zero_point) {
  return Emit(PrimType_Dequantize, bytes_scale_and_zero_point, {{nnacl::kAxis, 0}});
}

// With a step for each channel, the result counts in steps.
Value Rounded(const Value& x, const Coding& coding) {
  const std::vector<uint8_t> zero_points(coding.steps.size(), coding.zero_point);
  const Value bytes =
      Emit(PrimType_Quantize,
           {x, Constant(coding.steps), Constant(DataType_UInt8, {std::ssize(zero_points)}, zero_points.data())},
           {{nnacl::kTo, DataType_UInt8}, {nnacl::kAxis, -1}});
  return Dequantized({bytes, Scalar(DataType_Float32, coding.steps.size() == 1 ? coding.steps[0] : 1),
                      Scalar(DataType_UInt8, coding.zero_point)});
}

}  // namespace

std::vector<Layer> LayersOf(Graph& graph) {
  std::vector<Layer> layers;
  ForEachNode(graph, [&](Node& node) {
    const size_t index = node.type == PrimType_Gather ? 0 : 1;
    if (index >= node.inputs().size() || !node.output().has_rank() || !TakesCompactWeight(node, index)) return;
    const bool is_linear =
        node.type == PrimType_FullConnection || (node.type == PrimType_Conv2DFusion && node.output().rank() <= 4);
    layers.push_back({&node, index, is_linear && &node.graph() == &graph});
  });
  return layers;
}

Values Build(const Layer& layer, const Recipe& recipe, bool rounds_residual) {
  const Node& node = *layer.node;
  const Value &x = node.input(0), &residual = node.input(3);
  switch (recipe.kind) {
    case Recipe::Kind::kStatic:
    case Recipe::Kind::kDynamic:
      return {RebuildWith(node,
                          {{0, recipe.input ? Rounded(x, *recipe.input) : Dequantized(QuantizeDynamically(x))},
                           {1, recipe.rounded},
                           {2, recipe.bias},
                           {3, rounds_residual && recipe.residual ? Rounded(residual, *recipe.residual) : residual}})};
    case Recipe::Kind::kBlocks:
      return {recipe.compact.Multiply(x, node.input(2), residual, node.attributes)};
    case Recipe::Kind::kWidened:
      return WithCompactWeight(node, layer.weight_index, recipe.compact);
    default:
      return node.outputs;
  }
}

void Apply(Graph& graph, std::span<const Recipe> recipes, const std::vector<bool>& chosen) {
  const std::vector<Layer> layers = LayersOf(graph);
  std::unordered_map<const Node*, size_t> indices;
  for (size_t i = 0; i < layers.size(); ++i) {
    if (chosen[i] && recipes[i].kind != Recipe::Kind::kFloat) indices[layers[i].node] = i;
  }
  // A residual that a float layer needs anyway is not rounded.
  std::vector<bool> rounds_residual(layers.size());
  for (const auto& [node, i] : indices) {
    rounds_residual[i] = recipes[i].residual && std::ranges::all_of(node->input(3)->uses, [&](const Use& use) {
                           return indices.contains(use.node);
                         });
  }
  const auto replace = [&](const Node& node) -> Patch {
    const auto found = indices.find(&node);
    if (found == indices.end()) return {};
    return {node.outputs, Build(layers[found->second], recipes[found->second], rounds_residual[found->second])};
  };
  const Cursor cursor(graph.result(), {.pass = "quantise"});
  Rewrite(graph, {Rule(replace)}, Revisit::kNo);
}

void Finish(Graph& graph) {
  for (const Pass& pass : {Pass{"merge duplicates", MergeDuplicates}, Pass{"use integers", UseIntegers}})
    RunPass(pass, graph);
  for (const Pass& pass : StoringPasses()) RunPass(pass, graph);
}

}  // namespace linnet::converter
