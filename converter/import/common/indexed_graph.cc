#include "converter/import/common/indexed_graph.h"

#include <ranges>

#include "converter/ir/failure.h"

namespace linnet::converter {

TensorNames::TensorNames(std::vector<std::string> given, const Indices& first) : names_(std::move(given)) {
  for (const uint32_t index : first) indices_.emplace((*this)[index], index);
  for (uint32_t index = 0; index < names_.size(); ++index) {
    std::string& name = names_[index];
    if (name.empty()) name = StrCat("tensor_", index);
    while (indices_.emplace(name, index).first->second != index) name += StrCat("_", index);
  }
}

const std::string& TensorNames::operator[](uint32_t index) const {
  if (index >= names_.size()) Fail("it is damaged: there is no tensor ", static_cast<int32_t>(index));
  return names_[index];
}

Names TensorNames::Of(const Indices& indices) const {
  Names names;
  for (const uint32_t index : indices) names.push_back((*this)[index]);
  return names;
}

Indices TensorNames::Find(const Names& names) const {
  Indices found;
  for (const std::string_view name : names) found.push_back(indices_.at(std::string(name)));
  return found;
}

bool AsksForCut(const Options& options) {
  return !options.inputs.empty() || !options.outputs.empty() || !options.extra_outputs.empty() || options.expose_all;
}

void Cut(IndexedGraph& graph, const TensorNames& names, const Options& options,
         const std::function<NodeOperands(uint32_t node)>& operands_of) {
  CheckCutNames(options, [&](const std::string& name) { return !name.empty() && names.contains(name); });
  graph.outputs = names.Find(ChosenOutputs(options, names.Of(graph.outputs)));
  graph.inputs = names.Find(ChosenInputs(options, names.Of(graph.inputs)));

  const std::unordered_set<uint32_t> given(graph.inputs.begin(), graph.inputs.end()),
      wanted(graph.outputs.begin(), graph.outputs.end());
  std::unordered_set<uint32_t> needed = wanted;
  Indices kept;
  for (const uint32_t node : std::views::reverse(graph.nodes)) {
    const auto is_needed = [&](uint32_t tensor) { return needed.contains(tensor) && !given.contains(tensor); };
    const NodeOperands operands = operands_of(node);
    if (!operands.has_effects && std::ranges::none_of(operands.outputs, is_needed)) continue;
    kept.push_back(node);
    needed.insert(operands.inputs.begin(), operands.inputs.end());
  }
  graph.nodes.assign(kept.rbegin(), kept.rend());
  std::erase_if(graph.inputs, [&](uint32_t input) { return !needed.contains(input); });
  for (const uint32_t node : options.expose_all ? graph.nodes : Indices()) {
    std::ranges::copy_if(operands_of(node).outputs, std::back_inserter(graph.outputs),
                         [&](uint32_t tensor) { return needed.contains(tensor) && !wanted.contains(tensor); });
  }
}

}  // namespace linnet::converter
