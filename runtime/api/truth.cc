#include "runtime/api/truth.h"

#include "runtime/api/boundary.h"

namespace linnet {
namespace {

bool OnlyTests(const Graph& graph, const Node& node, size_t input) {
  const PrimType type = node.op->type;
  return type == PrimType_LogicalNot || type == PrimType_LogicalAnd || type == PrimType_LogicalOr ||
         (type == PrimType_Select && input == 0) || (node.op->input(input).flags & nnacl::kShapeOnly) != 0 ||
         (type == PrimType_Cast && graph.values[node.outputs[0]].tensor.dtype() != DataType_Bool);
}

}  // namespace

std::vector<bool> InputsThatTakeAnyTruth(const linnet_model& model) {
  const Graph& graph = model.model->graphs.front();
  std::vector<bool> bytes_matter(graph.values.size());
  for (const int32_t output : graph.outputs) bytes_matter[output] = true;
  for (size_t n = graph.nodes.size(); n-- > 0;) {
    const Node& node = graph.nodes[n];
    const bool passes_on =
        node.op->view && std::ranges::none_of(node.outputs, [&](int32_t y) { return y != kAbsent && bytes_matter[y]; });
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      if (node.inputs[i] != kAbsent && !(passes_on && i == 0) && !OnlyTests(graph, node, i))
        bytes_matter[node.inputs[i]] = true;
    }
  }
  std::vector<bool> takes;
  for (const int32_t input : graph.inputs) takes.push_back(!bytes_matter[input]);
  return takes;
}

}  // namespace linnet
