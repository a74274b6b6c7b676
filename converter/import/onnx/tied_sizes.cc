#include "converter/import/onnx/tied_sizes.h"

#include <map>
#include <unordered_set>

#include "converter/ir/operator_rules.h"

namespace linnet::converter {
namespace {

// Of one name. All their pairs are listed, and a decoder has two for each layer.
constexpr size_t kMaxSizesPerName = 256;

using SizePair = std::pair<Dim, Dim>;

bool HasAttention(Graph& graph) {
  bool found = false;
  ForEachNode(graph, [&](const Node& node) {
    found = found || (node.type != PrimType_NONE && node.op().has_lengths()) ||
            (node.type == PrimType_Softmax && node.output().has_rank() && node.output().rank() > 2);
  });
  return found;
}

// The sizes of each name, but for names that one shape has twice, which are only placeholders.
std::map<std::string, Sizes> SizesByName(const Model& model) {
  std::map<std::string, Sizes> groups;
  std::vector<std::string> placeholders{"", "?", "None"};
  for (size_t i = 0; i < model.graph->inputs.size(); ++i) {
    const Value& input = model.graph->inputs[i];
    const std::vector<std::string>& symbols = model.interface.inputs[i].symbols;
    for (int axis = 0; input.has_rank() && input.rank() == std::ssize(symbols) && axis < input.rank(); ++axis) {
      if (std::ranges::count(symbols, symbols[axis]) > 1) placeholders.push_back(symbols[axis]);
      Sizes& group = groups[symbols[axis]];
      const bool is_new = !input.dim(axis).is_static() && std::ranges::count(group, input.dim(axis)) == 0;
      if (is_new && group.size() < kMaxSizesPerName) group.push_back(input.dim(axis));
    }
  }
  for (const std::string& name : placeholders) groups.erase(name);
  return groups;
}

// Turns the constraints of nodes into equalities for the open sizes of a model's inputs.
class SizeSolver {
 public:
  // An open size, and the number or the other open size that it equals. The key is their hashes.
  using Equalities = std::map<std::pair<uint64_t, uint64_t>, SizePair>;

  explicit SizeSolver(const Model& model) {
    for (const Value& input : model.graph->inputs) {
      for (const Dim& size : input.type().shape.value_or(Sizes())) {
        if (!size.is_static()) open_sizes_.insert(size.hash());
      }
    }
    if (open_sizes_.empty() || !HasAttention(*model.graph)) return;
    for (const auto& [name, sizes] : SizesByName(model)) {
      for (size_t i = 0; i < sizes.size(); ++i) {
        for (const Dim& earlier : std::span(sizes).first(i)) {
          by_difference_.try_emplace((sizes[i] - earlier).hash(), sizes[i], earlier);
          by_difference_.try_emplace((earlier - sizes[i]).hash(), sizes[i], earlier);
        }
      }
    }
  }

  // Those that every run of the graph needs. A loop's body may never run.
  Equalities Solve(const Graph& graph) const {
    Equalities all;
    if (open_sizes_.empty()) return all;
    for (const Node& node : graph.nodes()) {
      if (node.type == PrimType_If && !node.erased()) {
        const Equalities other_branch = Solve(*node.bodies[1]);
        for (const auto& equality : Solve(*node.bodies[0])) {
          if (other_branch.contains(equality.first)) all.insert(equality);
        }
      }
      for (const SizeConstraint& constraint : SizeConstraintsOf(node)) {
        const bool has_number = constraint.left.is_static() || constraint.right.is_static();
        if (const std::optional<SizePair> pair = has_number ? FixedBy(constraint) : TiedBy(constraint))
          all.try_emplace({pair->first.hash(), pair->second.hash()}, *pair);
      }
    }
    return all;
  }

 private:
  std::optional<SizePair> FixedBy(const SizeConstraint& constraint) const {
    const auto root = (constraint.left - constraint.right).Root();
    if (!root || root->second < 1 || !open_sizes_.contains(root->first.hash())) return std::nullopt;
    const auto one = ((constraint.left.is_static() ? constraint.right : constraint.left) - 1).Root();
    if (constraint.broadcasts && one && one->second >= 0) return std::nullopt;
    return SizePair(root->first, root->second);
  }

  // Sizes also meet inside sums, as in past + new, so it is their difference that is looked up.
  std::optional<SizePair> TiedBy(const SizeConstraint& constraint) const {
    const Dim difference = constraint.left - constraint.right;
    const auto found = by_difference_.find(difference.hash());
    if (found == by_difference_.end()) return std::nullopt;
    const auto& [later, earlier] = found->second;
    // The KV caches of a decoder meet only so. Such a sum is 1 just if one cache is empty while another is not, which
    // is a caller's mistake, and untied caches would each need their own shape arithmetic for every token.
    const Dim added = constraint.left - (difference == later - earlier ? later : earlier);
    if (constraint.broadcasts && (added == 0 || !added.is_never_negative())) return std::nullopt;
    return found->second;
  }

  // By their hashes.
  std::unordered_set<uint64_t> open_sizes_;
  // Pairs of one name, by the hash of their difference.
  std::unordered_map<uint64_t, SizePair> by_difference_;
};

}  // namespace

Dim TiedSizes::Resolved(Dim size) const {
  while (replacements_.contains(size.hash())) size = replacements_.at(size.hash());
  return size;
}

Dim TiedSizes::SizeOf(std::string_view input, size_t axis) const {
  return Resolved(Dim::Function(StrCat("axis ", axis, " of ", input)));
}

bool TiedSizes::Learn(const Model& model) {
  const size_t before = replacements_.size();
  for (const auto& [hashes, pair] : SizeSolver(model).Solve(*model.graph)) {
    Dim replaced = Resolved(pair.first), kept = Resolved(pair.second);
    if (replaced.is_static()) std::swap(replaced, kept);
    // Two numbers that differ make the next import fail, at the node that refuses the first.
    if (replaced != kept && !replaced.is_static()) replacements_.emplace(replaced.hash(), kept);
  }
  return replacements_.size() > before;
}

}  // namespace linnet::converter
