#include "converter/ir/builder.h"
#include "converter/passes/passes.h"
#include "nnacl/core/panels.h"
#include "nnacl/ops/common/attributes.h"
#include "nnacl/ops/tensor/panels.h"

namespace linnet::converter {
namespace {

bool TakesPanels(const Use& use) {
  const Node& node = *use.node;
  if (node.type == PrimType_NONE || (node.op().input(use.index).flags & nnacl::kPanels) == 0) return false;
  return node.type != PrimType_Gather ||
         (node.input(0).dtype() == DataType_Float32 && node.input(0).axis(node.Get(nnacl::kAxis)) == 0);
}

size_t PackedSize(nnacl::Tensor weight) {
  weight.format_ = Format_Panels;
  return nnacl::ByteSize(weight);
}

// A long layer of a few filters, such as a detector's head, is mostly padding in panels. Where that makes up much of
// the file, a plan packs it instead.
bool IsBetterStoredPlain(const Value& weight, size_t all_weights) {
  constexpr size_t kMinPadding = 32 << 10, kMinShare = 20;
  if (!weight.is_constant() || weight->derivation || weight.dtype() != DataType_Float32 || weight.rank() < 2)
    return false;
  const size_t packed = PackedSize(weight.tensor()), padding = packed - nnacl::ByteSize(weight.tensor());
  return packed <= nnacl::kMaxPackedByPlan && padding >= std::max(kMinPadding, all_weights / kMinShare);
}

void Pack(Node& node, size_t index, size_t all_weights) {
  const Value weight = node.input(index);
  const Cursor cursor(node, {node.origin.sources, "pack weights"});
  if (IsBetterStoredPlain(weight, all_weights)) {
    Node& packing = Cursor::Current().Insert(PrimType_PackPanels, {weight}, {});
    packing.AddOutput(Value(Type{weight.dtype(), weight.shape(), Format_Panels}));
    return node.SetInput(index, packing.output());
  }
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
  size_t all_weights = 0;
  ForEachNode(graph, [&](const Node& node) {
    for (const Value& input : node.inputs()) all_weights += input.is_constant() ? input->constant->bytes().size() : 0;
  });
  ForEachNode(graph, [&](Node& node) {
    // Gather can read panels, but is faster on plain rows.
    if (node.type == PrimType_Gather) return;
    for (size_t i = 0; i < node.inputs().size(); ++i) {
      const Value& input = node.input(i);
      if (input && nnacl::kPanelTypes.contains(input.dtype()) && input.type().format == Format_Plain &&
          TakesPanels({&node, i}))
        Pack(node, i, all_weights);
    }
  });
}

}  // namespace linnet::converter
