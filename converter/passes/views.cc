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

// The Transpose in Reshape(Transpose(Reshape(x))).
const Node* TransposeBetweenReshapes(const Node& node) {
  const Node* transpose = IsReshape(&node) ? MadeBy(node.input(0), PrimType_Transpose) : nullptr;
  return transpose && IsReshape(transpose->input(0)->producer) ? transpose : nullptr;
}

// PyTorch transposes the last two axes of keys by merging the others, and splitting them again afterwards.
Value TransposeWithoutMerging(const Node& node) {
  const Node* transpose = TransposeBetweenReshapes(node);
  if (!transpose) return {};
  const Value &merged = transpose->input(0), &transposed = node.input(0), &y = node.output();
  const Integers inner = PermOf(*transpose);
  const int64_t extra = y.rank() - merged.rank();
  if (extra <= 0 || inner.empty() || inner[0] != 0) return {};
  if (!std::equal(transposed.shape().begin() + 1, transposed.shape().end(), y.shape().begin() + extra + 1)) return {};
  Integers perm = Iota(extra);
  for (const int64_t axis : inner) perm.push_back(axis + extra);
  const Value split = Reshaped(merged->producer->input(0), Permuted(y.shape(), Inverse(perm)), SizesOperand(node));
  return split ? Transposed(split, perm) : split;
}

// Splits axes until each axis of either shape is a run of `factors`. `runs` gets those of `to`.
bool FactorAlike(Sizes from, const Sizes& to, Sizes& factors, std::vector<Integers>& runs) {
  std::erase(from, Dim(1));
  runs.resize(to.size());
  for (size_t axis = to.size(); axis-- > 0;) {
    for (Dim rest = to[axis]; rest != 1;) {
      if (from.empty() || factors.size() == nnacl::kMaxRank) return false;
      const Dim factor = rest.DividedBy(from.back()) ? from.back() : rest;
      const std::optional<Dim> left = from.back().DividedBy(factor), remaining = rest.DividedBy(factor);
      if (!left || !remaining) return false;
      // Counted from the end, until their number is known.
      runs[axis].insert(runs[axis].begin(), -1 - std::ssize(factors));
      factors.insert(factors.begin(), factor);
      rest = *remaining;
      from.back() = *left;
      if (*left == 1) from.pop_back();
    }
  }
  for (Integers& run : runs) std::ranges::for_each(run, [&](int64_t& index) { index += std::ssize(factors); });
  return from.empty();
}

// Cutting an image into patches takes several reshapes and transposes, and each merging of transposed axes is a copy.
// If the first reshape only splits axes, the transposes become one.
Value MergeAxesLast(const Node& node) {
  const Node* transpose = TransposeBetweenReshapes(node);
  if (!transpose) return {};
  const Value &merged = transpose->input(0), &x = merged->producer->input(0);
  Sizes factors;
  std::vector<Integers> runs;
  if (!MadeBy(x, PrimType_Transpose) || !FactorAlike(x.shape(), merged.shape(), factors, runs)) return {};
  if (std::ranges::all_of(runs, [](const Integers& run) { return run.size() <= 1; })) return {};
  Integers perm;
  for (const Integers& run : Permuted(runs, PermOf(*transpose))) perm.insert(perm.end(), run.begin(), run.end());
  const Value split = Reshaped(x, factors, SizesOperand(*merged->producer));
  return split ? Reshaped(Transposed(split, perm), node.output().shape(), SizesOperand(node)) : split;
}

// Gemm takes matrices only, so exporters flatten the rows before it and restore them afterwards.
Value KeepRowsApart(const Node& node) {
  const Node* layer =
      IsReshape(&node) && HasOneUse(node.input(0)) ? MadeBy(node.input(0), PrimType_FullConnection) : nullptr;
  if (!layer || layer->input(3) || !IsReshape(layer->input(0)->producer)) return {};
  Sizes shape = node.output().shape();
  if (shape.empty() || shape.back() != layer->output().dim(-1)) return {};
  shape.back() = layer->input(0).dim(-1);
  const Value x = Reshaped(layer->input(0)->producer->input(0), shape, SizesOperand(node));
  return x ? RebuildWith(*layer, {{0, x}}) : x;
}

}  // namespace

void SimplifyViews(Graph& graph) {
  Rewrite(graph, {DropIdentity, MergeTransposes, TransposeWithoutMerging, MergeAxesLast, MergeReshapes, KeepRowsApart});
}

}  // namespace linnet::converter
