#include <unordered_map>

#include "converter/ir/rewrite/pattern.h"
#include "converter/passes/passes.h"
#include "nnacl/ops/nn/window.h"

namespace linnet::converter {
namespace {

// Shape arithmetic stays early, where the planner can evaluate it in one go.
bool CanMove(const Value& value) {
  if (!value || !HasOneUse(value) || !IsFloat(value.dtype())) return false;
  const Node& node = *value->producer;
  return node.outputs.size() == 1 && !node.op().impure && !node.op().data_dependent_shape;
}

// The producer that can share the reader's call comes last.
int TurnOf(const Node& producer, const Node& reader) {
  enum Turn { kAny, kDequantized, kLayerInput, kWeights, kDequantizedForGroups };
  const bool dequantizes = producer.type == PrimType_Dequantize;
  if (producer.type == PrimType_WidenPanels) return kWeights;
  if (reader.type == PrimType_Conv2DFusion || reader.type == PrimType_FullConnection) {
    if (&producer != reader.input(0)->producer) return kAny;
    return dequantizes && producer.input(0).dtype() == DataType_Int16 && reader.Get(nnacl::kGroups) > 1
               ? kDequantizedForGroups
               : kLayerInput;
  }
  const auto shape = [](const Node& node) { return node.output().type().shape; };
  return dequantizes && !reader.outputs.empty() && shape(producer) == shape(reader) ? kDequantized : kAny;
}

}  // namespace

void OrderDepthFirst(Graph& graph) {
  std::unordered_map<const Node*, size_t> positions;
  for (const Node& node : graph.nodes()) positions.emplace(&node, positions.size());
  // Going backwards, the next node is the last one moved, which in turn draws in its own operands.
  for (auto node = graph.result().position(); node != graph.nodes().begin();) {
    --node;
    for (const auto& body : node->bodies) OrderDepthFirst(*body);
    if (node->op().impure) continue;
    std::vector<Node*> producers;
    for (const Value& input : node->inputs()) {
      if (CanMove(input)) producers.push_back(input->producer);
    }
    // Operands of one turn keep their order, which keeps few tensors alive.
    std::ranges::sort(producers, {},
                      [&](const Node* producer) { return std::pair(TurnOf(*producer, *node), positions[producer]); });
    for (const Node* producer : producers) graph.nodes().splice(node, graph.nodes(), producer->position());
  }
}

}  // namespace linnet::converter
