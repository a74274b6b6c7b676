// Weights that the source model stored in float16 or in integers are stored so again, even if they serve a float layer.
#include <unordered_map>

#include "converter/ir/patch.h"
#include "converter/passes/grids.h"
#include "converter/passes/passes.h"

namespace linnet::converter {

void KeepWeightsCompact(Graph& graph) {
  // Holds each weight too, so that no other takes its address.
  std::unordered_map<const ValueInfo*, std::pair<Value, std::optional<CompactWeight>>> found;
  const auto narrow = [&](const Node& node) -> Patch {
    for (size_t i = 0; i < node.inputs().size(); ++i) {
      if (!TakesCompactWeight(node, i) || node.input(i)->provenance.dtype == DataType_Undefined) continue;
      auto& [weight, compact] = found[node.input(i).get()];
      if (!weight) compact = FindCompactWeight(weight = node.input(i));
      if (compact) return {node.outputs, WithCompactWeight(node, i, *compact)};
    }
    return {};
  };
  Rewrite(graph, {Rule(narrow)}, Revisit::kNo);
}

}  // namespace linnet::converter
