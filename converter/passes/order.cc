#include <unordered_map>

#include "converter/ir/rewrite/pattern.h"
#include "converter/passes/passes.h"

namespace linnet::converter {
namespace {

// Shape arithmetic stays early, where the planner can evaluate it in one go.
bool CanMove(const Value& value) {
  if (!value || !HasOneUse(value) || !IsFloat(value.dtype())) return false;
  const Node& node = *value->producer;
  return node.outputs.size() == 1 && !node.op().impure && !node.op().data_dependent_shape;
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
    // Operands keep their order, which keeps few tensors alive. But a layer's input comes after its residual, and
    // weights that are widened for it come last.
    const bool is_layer = node->type == PrimType_Conv2DFusion || node->type == PrimType_FullConnection;
    const Node* last = is_layer ? node->input(0)->producer : nullptr;
    std::ranges::sort(producers, {}, [&](const Node* producer) {
      return std::tuple(producer->type == PrimType_WidenPanels, producer == last, positions[producer]);
    });
    for (const Node* producer : producers) graph.nodes().splice(node, graph.nodes(), producer->position());
  }
}

}  // namespace linnet::converter
