#include "converter/ir/builder.h"
#include "converter/passes/passes.h"
#include "nnacl/core/panels.h"
#include "nnacl/ops/common/attributes.h"

namespace linnet::converter {
namespace {

bool TakesPanels(const Use& use) {
  const Node& node = *use.node;
  if (node.type == PrimType_NONE || (node.op().input(use.index).flags & nnacl::kPanels) == 0) return false;
  return node.type != PrimType_Gather ||
         (node.input(0).dtype() == DataType_Float32 && node.input(0).axis(node.Get(nnacl::kAxis)) == 0);
}

void Pack(Node& node, size_t index) {
  const Value weight = node.input(index);
  const Cursor cursor(node, {node.origin.sources, "pack weights"});
  const Value packed = Emit(PrimType_PackPanels, {weight});
  if (!packed.is_constant()) return node.SetInput(index, packed);
  packed->name = weight->name;
  // All readers change at once, so that the plain copy is freed now, and tied embeddings are stored once.
  for (const Use& use : std::vector(weight->uses)) {
    if (TakesPanels(use)) use.node->SetInput(use.index, packed);
  }
}

}  // namespace

void PackWeights(Graph& graph) {
  ForEachNode(graph, [](Node& node) {
    // Gather can read panels, but is faster on plain rows.
    if (node.type == PrimType_Gather) return;
    for (size_t i = 0; i < node.inputs().size(); ++i) {
      const Value& input = node.input(i);
      if (input && nnacl::kPanelTypes.contains(input.dtype()) && input.type().format == Format_Plain &&
          TakesPanels({&node, i}))
        Pack(node, i);
    }
  });
}

}  // namespace linnet::converter
