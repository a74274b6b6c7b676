// One wide product reads its input once, and gives the threads more to share than several narrow ones.
#include "converter/graph/shorthand.h"
#include "converter/passes/axes.h"
#include "converter/passes/passes.h"

namespace linnet::converter {
namespace {

// Exporters put a reshape, a transpose and perhaps a slice between a projection and its heads.
constexpr int kMaxViews = 4;

// Whether all readers take columns of a wider matrix as they are.
bool IsReadInPlace(const Value& value, int views = kMaxViews) {
  return std::ranges::all_of(value->uses, [&](const Use& use) {
    const Node& reader = *use.node;
    if (reader.type == PrimType_NONE) return false;
    if (!reader.op().view) return (reader.op().input(use.index).flags & nnacl::kStrided) != 0;
    return views > 0 &&
           std::ranges::all_of(reader.outputs, [&](const Value& view) { return IsReadInPlace(view, views - 1); });
  });
}

bool IsProjectionOf(const Node* node, const Value& x, const Graph& graph) {
  return node && MadeBy(node->output(), PrimType_FullConnection) && node->input(0) == x && &node->graph() == &graph &&
         node->input(1).is_constant() && (!node->input(2) || node->input(2).is_constant()) && !node->input(3);
}

// The other half of a gated unit, activation(x a) * (x b).
const Node* GatePartner(const Node& node) {
  Value half = node.output();
  if (HasOneUse(half) && half->uses[0].node->type == PrimType_Activation) half = half->uses[0].node->output();
  if (!HasOneUse(half) || half->uses[0].node->type != PrimType_MulFusion) return nullptr;
  Value other = half->uses[0].node->input(1 - half->uses[0].index);
  if (HasOneUse(other) && MadeBy(other, PrimType_Activation)) other = other->producer->input(0);
  return HasOneUse(other) && IsProjectionOf(other->producer, node.input(0), node.graph()) ? other->producer : nullptr;
}

// `node` and those to merge with it. They come after it, or they would have taken it along already.
std::vector<const Node*> GroupOf(const Node& node) {
  if (const Node* partner = GatePartner(node)) return {&node, partner};
  std::vector<const Node*> group{&node};
  if (!IsReadInPlace(node.output())) return group;
  for (const Use& use : node.input(0)->uses) {
    const Node* other = use.node;
    if (other != &node && other->type == PrimType_FullConnection &&
        IsProjectionOf(other, node.input(0), node.graph()) && IsReadInPlace(other->output())) {
      group.push_back(other);
    }
  }
  return group;
}

Patch MergeGroup(const Node& node) {
  if (!IsProjectionOf(&node, node.input(0), node.graph())) return {};
  const std::vector<const Node*> group = GroupOf(node);
  if (group.size() < 2) return {};
  Values results, weights, biases;
  Integers widths;
  for (const Node* member : group) {
    results.push_back(member->output());
    weights.push_back(member->input(1));
    widths.push_back(member->input(1).dim(0).value());
    biases.push_back(member->input(2) ? member->input(2)
                                      : Value(Array::Allocate(results[0].dtype(), {&widths.back(), 1})));
  }
  const bool has_bias =
      std::ranges::any_of(group, [](const Node* member) { return static_cast<bool>(member->input(2)); });
  const Value merged =
      Emit(PrimType_FullConnection, {node.input(0), Concat(weights, 0), has_bias ? Concat(biases, 0) : Value()});
  return {results, Split(merged, widths, -1)};
}

}  // namespace

void MergeProjections(Graph& graph) { Rewrite(graph, {MergeGroup}, Revisit::kNo); }

}  // namespace linnet::converter
