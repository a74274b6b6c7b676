#include "converter/passes/passes.h"

namespace linnet::converter {
namespace {

bool HasEffect(const Node& node) {
  if (node.erased() || node.type == PrimType_NONE) return false;
  return node.op().has_effect || std::ranges::any_of(node.bodies, [](const auto& body) {
           return std::ranges::any_of(body->nodes(), HasEffect);
         });
}

bool IsNeeded(const Node& node) {
  if (node.erased()) return false;
  return node.type == PrimType_NONE || HasEffect(node) ||
         std::ranges::any_of(node.outputs, [](const Value& output) { return !output->uses.empty(); });
}

// Backwards, so that a dead chain goes in one sweep.
void EraseDeadNodes(Graph& graph) {
  std::for_each(graph.nodes().rbegin(), graph.nodes().rend(), [](Node& node) {
    if (!IsNeeded(node)) node.Erase();
    for (const auto& body : node.bodies) EraseDeadNodes(*body);
  });
}

}  // namespace

void RemoveDeadCode(Graph& graph) {
  EraseDeadNodes(graph);
  graph.Sweep();
}

}  // namespace linnet::converter
