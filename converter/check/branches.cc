#include "converter/check/branches.h"

#include "converter/check/judge.h"

namespace linnet::converter {
namespace {

std::optional<bool> ConditionOf(const Node& node, const Arrays& inputs) {
  constexpr double kMaxWork = 1e5;
  Budget budget(kMaxWork);
  Interpreter interpreter(KnownInputs(inputs), budget);
  try {
    const nnacl::Tensor condition = interpreter.Compute(node.input(0)).at(0).tensor;
    if (condition.count() != 1 || interpreter.met_random()) return std::nullopt;
    return *condition.data<uint8_t>() != 0;
  } catch (const Failure&) {
    return std::nullopt;
  } catch (const OverBudget&) {
    return std::nullopt;
  }
}

}  // namespace

size_t BodyCount(const Graph& graph) {
  size_t count = 0;
  for (const Node& node : graph.nodes()) {
    for (const auto& body : node.bodies) count += 1 + BodyCount(*body);
  }
  return count;
}

TakenPath::TakenPath(Graph& graph, const Arrays& inputs) : original_(graph) {
  if (std::ranges::count(graph.nodes(), PrimType_If, &Node::type) == 0) return;
  copy_ = Clone(graph);
  for (Node& node : copy_->nodes()) {
    const std::optional<bool> condition = node.type == PrimType_If ? ConditionOf(node, inputs) : std::nullopt;
    if (!condition) continue;
    Graph& taken = *node.bodies[*condition ? 0 : 1];
    // It goes after the If, so that the walk meets the Ifs within it.
    Graph::Splice(*std::next(node.position()), taken);
    for (size_t i = 0; i < node.outputs.size(); ++i) ReplaceUses(node.output(i), taken.outputs()[i]);
    node.Erase();
    ++inlined_branches_;
  }
  RemoveDeadCode(*copy_);
}

}  // namespace linnet::converter
