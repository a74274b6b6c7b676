#include "converter/passes/masks.h"

namespace linnet::converter {

std::vector<Node*> AttentionsOf(Graph& graph) {
  std::vector<Node*> found;
  for (Node& node : graph.nodes()) {
    if (node.type != PrimType_NONE && node.op().has_lengths()) found.push_back(&node);
  }
  return found;
}

bool HidesJustFuture(const Value& mask, double hidden) {
  const int64_t queries = mask.dim(-2).value(), keys = mask.dim(-1).value();
  for (int64_t i = 0; const double bias : mask.numbers()) {
    const bool is_seen = i % keys <= i / keys % queries + keys - queries;
    if (!(is_seen ? bias == 0 : bias <= hidden)) return false;
    ++i;
  }
  return keys >= queries;
}

}  // namespace linnet::converter
