#include "converter/import/onnx/tied_sizes.h"

#include <map>

#include "nnacl/ops/common/attributes.h"

namespace linnet::converter {
namespace {

// Of one name. All their pairs are listed, and a decoder has two for each layer.
constexpr size_t kMaxNamesakes = 256;

using Pair = std::pair<Dim, Dim>;

bool HasAttention(Graph& graph) {
  bool found = false;
  ForEachNode(graph, [&](const Node& node) {
    found = found || node.type == PrimType_ScaledAttention ||
            (node.type == PrimType_Softmax && node.output().has_rank() && node.output().rank() > 2);
  });
  return found;
}

// The sizes of each name, but for names that one shape has twice, which are only placeholders.
std::map<std::string, Sizes> Namesakes(const Model& model) {
  std::map<std::string, Sizes> groups;
  std::vector<std::string> placeholders{"", "?", "None"};
  for (size_t i = 0; i < model.graph->inputs.size(); ++i) {
    const Value& input = model.graph->inputs[i];
    const std::vector<std::string>& symbols = model.interface.inputs[i].symbols;
    for (int axis = 0; input.has_rank() && input.rank() == std::ssize(symbols) && axis < input.rank(); ++axis) {
      if (std::ranges::count(symbols, symbols[axis]) > 1) placeholders.push_back(symbols[axis]);
      Sizes& group = groups[symbols[axis]];
      const bool is_new = !input.dim(axis).is_static() && std::ranges::count(group, input.dim(axis)) == 0;
      if (is_new && group.size() < kMaxNamesakes) group.push_back(input.dim(axis));
    }
  }
  for (const std::string& name : placeholders) groups.erase(name);
  return groups;
}

// The pairs of sizes that a node needs to be equal, or to broadcast.
std::vector<Pair> Meetings(const Node& node) {
  std::vector<Pair> pairs;
  if (!std::ranges::all_of(node.inputs(), [](const Value& input) { return !input || input.has_rank(); })) return pairs;
  const auto align = [&](const Sizes& a, const Sizes& b, size_t skipped = 0) {
    for (size_t i = skipped + 1; i <= std::min(a.size(), b.size()); ++i)
      pairs.emplace_back(a[a.size() - i], b[b.size() - i]);
  };
  const Value &x = node.input(0), &other = node.input(1);
  if (node.type == PrimType_MatMulFusion && x.rank() > 1 && other.rank() > 1) {
    align(x.shape(), other.shape(), 2);
    pairs.emplace_back(x.dim(-1), other.dim(-2));
  } else if (node.type == PrimType_ScaledAttention) {
    align(other.shape(), node.input(2).shape(), 1);
    pairs.emplace_back(x.dim(0), other.dim(0));
    if (node.input(3)) align({x.dim(0), x.dim(1), x.dim(2), other.dim(2)}, node.input(3).shape());
  } else if (node.type == PrimType_BroadcastTo) {
    align(x.shape(), ElementsOf(other).value_or(Sizes()));
  } else if (node.type == PrimType_Concat) {
    for (const Value& part : node.inputs()) {
      for (int axis = 0; part.rank() == x.rank() && axis < x.rank(); ++axis) {
        if (axis != (node.Get(nnacl::kAxis) + x.rank()) % x.rank()) pairs.emplace_back(x.dim(axis), part.dim(axis));
      }
    }
  } else if (node.op().fusion == nnacl::Fusion::kElementwise) {
    for (const Value& input : node.inputs()) {
      if (input && input != x) align(x.shape(), input.shape());
    }
  }
  return pairs;
}

}  // namespace

Dim TiedSizes::Resolved(Dim size) const {
  while (replacements_.contains(size.hash())) size = replacements_.at(size.hash());
  return size;
}

Dim TiedSizes::SizeOf(std::string_view input, size_t axis) const {
  return Resolved(Dim::Function(StrCat("axis ", axis, " of ", input)));
}

bool TiedSizes::Learn(const Model& model) {
  if (!HasAttention(*model.graph)) return false;
  // Sizes also meet inside sums, as in past + new, so it is their difference that is looked up.
  std::unordered_map<uint64_t, Pair> by_difference;
  for (const auto& [name, sizes] : Namesakes(model)) {
    for (const Dim& a : sizes) {
      for (const Dim& b : sizes) {
        if (a != b) by_difference.try_emplace((a - b).hash(), a, b);
      }
    }
  }
  const size_t before = replacements_.size();
  ForEachNode(*model.graph, [&](const Node& node) {
    for (const auto& [left, right] : Meetings(node)) {
      const auto found = left == right ? by_difference.end() : by_difference.find((left - right).hash());
      if (found == by_difference.end()) continue;
      const Dim kept = Resolved(found->second.first), replaced = Resolved(found->second.second);
      if (kept != replaced) replacements_.emplace(replaced.hash(), kept);
    }
  });
  return replacements_.size() > before;
}

}  // namespace linnet::converter
