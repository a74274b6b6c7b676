#include "converter/passes/axes.h"
#include "converter/passes/passes.h"

namespace linnet::converter {
namespace {

bool IsAllAbove(const Value& list, int64_t bound) {
  return list.is_constant() && std::ranges::all_of(list.integers(), [&](int64_t item) { return item > bound; });
}

// Whether the node gives back its operand whenever the shape stays the same.
bool OnlyChangesShape(const Node& node) {
  switch (node.type) {
    case PrimType_BroadcastTo:
    case PrimType_TileFusion:
      return true;
    case PrimType_Split:
      return node.outputs.size() == 1;
    case PrimType_StridedSlice:
      return !node.input(4) || IsAllAbove(node.input(4), 0);
    case PrimType_PadFusion:
      return IsAllAbove(node.input(1), -1);
    default:
      return IsReshape(&node);
  }
}

Value DropIdentity(const Node& node) {
  return OnlyChangesShape(node) && node.output().shape() == node.input(0).shape() ? node.input(0) : Value();
}

// The operand of a node that leaves every element where it is.
Value SameElements(const Node* node) {
  if (!node) return {};
  const bool moves_ones = node->type == PrimType_Transpose && KeepsOrder(node->input(0).shape(), PermOf(*node));
  return moves_ones || IsReshape(node) ? node->input(0) : Value();
}

Value SizesOperand(const Node& node) { return node.type == PrimType_Reshape ? node.input(1) : Value(); }

Value MergeReshapes(const Node& node) {
  const Value x = SameElements(&node) ? SameElements(node.input(0)->producer) : Value();
  if (!x) return {};
  // A Squeeze of a size that varies is also a check that the size is 1.
  if (Product(x.shape()) != Product(node.input(0).shape())) return {};
  if (Value y = Reshaped(x, node.output().shape(), SizesOperand(node))) return y;
  const Value sizes = SizesOperand(node);
  const bool copies_no_size = sizes.is_constant() && std::ranges::count(sizes.integers(), 0) == 0;
  return copies_no_size ? Reshape(x, sizes) : Value();
}

// PyTorch transposes the last two axes of keys by merging the others, and splitting them again afterwards.
Value TransposeWithoutMerging(const Node& node) {
  const Node* transpose = IsReshape(&node) ? MadeBy(node.input(0), PrimType_Transpose) : nullptr;
  if (!transpose || !IsReshape(transpose->input(0)->producer)) return {};
  const Value &merged = transpose->input(0), &x = merged->producer->input(0);
  const Integers inner = PermOf(*transpose);
  const int64_t extra = x.rank() - merged.rank();
  if (extra <= 0 || inner.empty() || inner[0] != 0) return {};
  if (!std::equal(merged.shape().begin() + 1, merged.shape().end(), x.shape().begin() + extra + 1)) return {};
  Integers perm = Iota(extra);
  for (const int64_t axis : inner) perm.push_back(axis + extra);
  return Permuted(x.shape(), perm) == node.output().shape() ? Transposed(x, perm) : Value();
}

}  // namespace

void SimplifyViews(Graph& graph) {
  Rewrite(graph, {DropIdentity, MergeTransposes, TransposeWithoutMerging, MergeReshapes});
}

}  // namespace linnet::converter
