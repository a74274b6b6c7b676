#include "converter/training/rematerialization.h"

#include <algorithm>
#include <ranges>
#include <unordered_map>
#include <unordered_set>

#include "converter/ir/builder.h"
#include "converter/ir/formulas.h"
#include "converter/ir/gradient_shapes.h"
#include "converter/ir/rewrite/patch.h"
#include "converter/ir/rewrite/pattern.h"
#include "converter/training/backward.h"
#include "nnacl/ops/common/attributes.h"

namespace linnet::converter {
namespace {

// As the gradient of a depthwise filter with one tap.
Value SumChannelProducts(const Node& node) {
  if (node.type != PrimType_ReduceFusion || node.Get(nnacl::kReduceMode) != ReduceMode::kSum) return {};
  const Value &products = node.input(0), &axes = node.input(1);
  const Node* product = HasOneUse(products) ? MadeBy(products, PrimType_MulFusion) : nullptr;
  if (!product || products.dtype() != DataType_Float32 || !products.has_rank() || !axes.is_constant()) return {};
  const Value &a = product->input(0), &b = product->input(1);
  const int rank = products.rank();
  if (rank < 3 || rank > 5 || !a.has_rank() || !b.has_rank() || a.shape() != b.shape()) return {};
  const auto channels = a.static_dim(-1);
  Integers summed = axes.integers();
  for (int64_t& axis : summed) axis = a.axis(axis);
  for (int axis = 0; axis < rank; ++axis) {
    if (a.dim(axis) != 1 && (std::ranges::count(summed, axis) > 0) == (axis == rank - 1)) return {};
  }
  if (channels.value_or(0) < 2) return {};
  Integers shape(rank, 1);
  shape[0] = *channels;
  const Value sums = Emit(PrimType_DepthwiseBackpropFilter, {a, b, Constant(shape)});
  return ReshapedLike(sums, node.output());
}

class Recomputer {
 public:
  explicit Recomputer(Graph& graph) : graph_(graph), forward_(SourcesOf(graph.outputs().front(), graph)) {}

  void Run() {
    for (const Node& node : graph_.nodes()) {
      if (IsForward(node) && node.outputs.size() == 1 && IsKept(node.output()) && IsWorthIt(node))
        dropped_.insert(node.output().get());
    }
    for (Node& node : graph_.nodes()) {
      if (IsForward(node)) continue;
      for (size_t i = 0; i < node.inputs().size(); ++i) {
        if (dropped_.contains(node.input(i).get()) && ReadsElements(node, i))
          node.SetInput(i, Again(node.input(i), node));
      }
    }
  }

 private:
  // Enough for a batch norm, a residual and an activation.
  static constexpr int kMaxSteps = 4;
  // The multiply-adds for each result of a first layer, whose inputs are a few colours.
  static constexpr int64_t kShortSum = 160;

  bool IsForward(const Node& node) const {
    return std::ranges::any_of(node.outputs, [&](const Value& y) { return forward_.contains(y.get()); });
  }

  bool IsKept(const Value& value) const {
    return !dropped_.contains(value.get()) && std::ranges::any_of(value->uses, [&](const Use& use) {
      return !IsForward(*use.node) && ReadsElements(*use.node, use.index);
    });
  }

  static bool IsAsLarge(const Value& operand, const Value& result) {
    return operand && operand->producer && (!operand.has_rank() || operand.shape() == result.shape());
  }

  bool IsCheap(const Node& node, int steps) const {
    if (steps == 0 || node.op().fusion != nnacl::Fusion::kElementwise || node.op().impure) return false;
    return std::ranges::all_of(node.inputs(), [&](const Value& operand) {
      return !IsAsLarge(operand, node.output()) || IsKept(operand) || IsCheap(*operand->producer, steps - 1);
    });
  }

  // A layer's result is several times the size of the pool's after it, and is needed only at the very end.
  bool IsPooledFirstLayer(const Node& node) const {
    const auto is_pool = [](const Use& use) { return use.node->type == PrimType_MaxPoolFusion; };
    if (node.type != PrimType_Conv2DFusion || node.input(3) || std::ranges::none_of(node.output()->uses, is_pool))
      return false;
    const auto weight = node.input(1).static_shape();
    return weight && IsKept(node.input(0)) && Product(std::span(node.input(1).shape()).subspan(1)).value() <= kShortSum;
  }

  // Vectors are too small to matter.
  bool IsWorthIt(const Node& node) const {
    const Value& y = node.output();
    if (!y.has_rank() || std::ranges::count_if(y.shape(), [](const Dim& size) { return size != 1; }) < 2) return false;
    return IsCheap(node, kMaxSteps) || IsPooledFirstLayer(node);
  }

  Value Again(const Value& value, Node& reader) {
    if (const auto found = copies_.find(value.get()); found != copies_.end()) return found->second;
    const Node& source = *value->producer;
    Values inputs = source.inputs();
    for (Value& input : inputs) {
      if (source.type != PrimType_Conv2DFusion && IsAsLarge(input, value) && !IsKept(input))
        input = Again(input, reader);
    }
    Node& copy = Graph::Insert(reader, source.type, inputs, source.attributes);
    copy.origin = {source.origin.sources, "recompute"};
    copy.AddOutput(Value(value.type()));
    return copies_[value.get()] = copy.output();
  }

  Graph& graph_;
  const std::unordered_set<const ValueInfo*> forward_;
  std::unordered_set<const ValueInfo*> dropped_;
  std::unordered_map<const ValueInfo*, Value> copies_;
};

}  // namespace

void FuseChannelProducts(Graph& graph) { Rewrite(graph, {SumChannelProducts}); }

void RecomputeCheapResults(Graph& graph) { Recomputer(graph).Run(); }

}  // namespace linnet::converter
