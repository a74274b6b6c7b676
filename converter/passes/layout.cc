// A Transpose is a free view until something needs its result in row-major order. This pass moves each one past the
// operators that can work in any order, so that it stays the last node of whatever makes a value.
#include "converter/passes/axis_order.h"
#include "converter/passes/passes.h"
#include "nnacl/ops/math/reduce.h"

namespace linnet::converter {
namespace {

bool IsTransposed(const Value& value) { return MadeBy(value, PrimType_Transpose) != nullptr; }

// How many of the node's first inputs are data, whose axes follow the result's.
size_t DataCount(const Node& node) {
  return node.type == PrimType_Concat || node.op().fusion == nnacl::Fusion::kElementwise ? node.inputs().size() : 1;
}

bool IsBroadcast(const Value& operand, const Value& y) {
  return operand.rank() < y.rank() || std::ranges::count(operand.shape(), 1) > std::ranges::count(y.shape(), 1);
}

// A float Resize that gives several elements for each, so that its operand is the cheaper one to copy.
bool Enlarges(const Node& node) {
  if (node.type != PrimType_Resize || node.output().dtype() != DataType_Float32) return false;
  // Integers are resized only with their channels last.
  const Value& x = node.input(0);
  if (MadeBy(IsTransposed(x) ? x->producer->input(0) : x, PrimType_Dequantize)) return false;
  constexpr int64_t kMinGrowth = 4;
  int64_t before = 1, after = 1;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (x.dim(axis) == node.output().dim(axis)) continue;
    if (!x.static_dim(axis) || !node.output().static_dim(axis)) return false;
    before *= x.dim(axis).value();
    after *= node.output().dim(axis).value();
  }
  return after / kMinGrowth >= before;
}

// The copies that working in `order` takes, counted in tensors of the result's size.
double CostOf(const Node& node, const Integers& order, const std::vector<Integers>& wanted) {
  // A broadcast operand is small. Concat copies its parts anyway, if more slowly from another order.
  constexpr double kSlight = 0.125;
  const Value& y = node.output();
  const double each = node.type == PrimType_Concat || Enlarges(node) ? kSlight / DataCount(node) : 1;
  double cost = 0;
  for (const Value& x : std::span(node.inputs()).first(DataCount(node))) {
    if (!x || x.is_constant() || x.rank() != std::ssize(order) || SameLayout(x.shape(), StoredOrder(x), order))
      continue;
    cost += DataCount(node) > 1 && IsBroadcast(x, y) ? each * kSlight : each;
  }
  for (const Integers& preferred : wanted) cost += SameLayout(y.shape(), preferred, order) ? 0 : 1;
  return cost;
}

// The cheapest order. Of equals, that of the first transposed operand wins, which lets its Transpose sink.
Integers ChooseOrder(const Node& node) {
  const int rank = DataCount(node) > 1 ? node.output().rank() : node.input(0).rank();
  std::vector<Integers> candidates;
  for (const bool broadcast : {false, true}) {
    for (const Value& x : std::span(node.inputs()).first(DataCount(node))) {
      if (!IsTransposed(x) || x.rank() != rank || (DataCount(node) > 1 && IsBroadcast(x, node.output())) != broadcast)
        continue;
      if (std::ranges::count(candidates, StoredOrder(x)) == 0) candidates.push_back(StoredOrder(x));
    }
  }
  if (candidates.empty() && node.type != PrimType_Concat) return {};
  candidates.push_back(Iota(rank));
  // With one operand there is nothing to reconcile, and a copy that is no larger can as well come later.
  const std::vector<Integers> wanted =
      DataCount(node) > 1 || Enlarges(node) ? WantedOrders(node.output()) : std::vector<Integers>();
  candidates.insert(candidates.end(), wanted.begin(), wanted.end());
  std::erase_if(candidates, [&](const Integers& order) { return !WorksInOrder(node, order); });
  if (candidates.empty()) return {};
  return std::ranges::min(candidates, {}, [&](const Integers& order) { return CostOf(node, order, wanted); });
}

// The order of a result that lacks the `dropped` axes.
Integers Without(Integers order, const Integers& dropped) {
  std::erase_if(order, [&](int64_t axis) { return std::ranges::count(dropped, axis) != 0; });
  for (int64_t& axis : order) axis -= std::ranges::count_if(dropped, [&](int64_t gone) { return gone < axis; });
  return order;
}

Patch WorkInOrder(const Node& node, const Integers& order) {
  const Value& x = node.input(0);
  const Integers place = Inverse(order);
  Reordering change{node, order, node.inputs()};
  for (Value& input : std::span(change.inputs).first(DataCount(node))) {
    const bool is_number = input && input.rank() < std::ssize(order) && Product(input.shape()) == 1;
    if (input && !is_number) input = Transposed(WithLeadingOnes(input, std::ssize(order)), order);
  }
  Attributes changes;
  if (node.attributes.Has(nnacl::kAxis)) {
    change.named_axes = {x.axis(node.Get(nnacl::kAxis))};
    changes.Set({nnacl::kAxis, place[change.named_axes[0]]});
  }
  if (const auto reorder = RulesOf(node.type).reorder; reorder && !reorder(change)) return {};
  const Integers back = Inverse(node.output().rank() < std::ssize(order) ? Without(order, change.named_axes) : order);
  Values outputs = Rebuild(node, std::move(change.inputs), changes);
  for (Value& output : outputs) output = Transposed(output, back);
  return {node.outputs, outputs};
}

Patch SinkThroughOperator(const Node& node) {
  if (node.inputs().empty() || !node.input(0)) return {};
  const Integers order = ChooseOrder(node);
  return std::ranges::is_sorted(order) ? Patch() : WorkInOrder(node, order);
}

// A Squeeze also checks sizes that vary, so it stays a Squeeze.
Value SinkThroughSqueeze(const Node& node) {
  const Value& x = node.input(0);
  const auto axes = node.type == PrimType_Squeeze && IsTransposed(x) ? ConstantAxes(node.input(1), x) : std::nullopt;
  if (!axes || axes->empty()) return {};
  const Integers order = StoredOrder(x);
  return Transposed(Squeeze(Transposed(x, order), Permuted(Inverse(order), *axes)), Inverse(Without(order, *axes)));
}

// A reshape stays a view if the axes that it merges are neighbours in memory. Otherwise, as in a channel shuffle, it
// has to copy, and the copy may as well go into the order that is wanted next.
Value SinkThroughReshape(const Node& node) {
  if (!IsReshape(&node) || !IsTransposed(node.input(0))) return {};
  const Value &x = node.input(0), &y = node.output();
  const auto groups = GroupAxes(x.shape(), y.shape());
  if (!groups) return {};
  const Integers stored = StoredOrder(x);
  Integers before = OrderBeforeReshape(OrderAfterReshape(stored, *groups, y.rank()), *groups, x.rank());
  const bool is_view = SameLayout(x.shape(), stored, before);
  if (!is_view) {
    const std::vector<Integers> wanted = WantedOrders(y);
    if (wanted.empty() || SameLayout(y.shape(), wanted[0], Iota(y.rank()))) return {};
    before = OrderBeforeReshape(wanted[0], *groups, x.rank());
  }
  const Integers after = OrderAfterReshape(before, *groups, y.rank());
  const Value sizes = node.type == PrimType_Reshape ? node.input(1) : Value();
  const Value reshaped = Reshaped(Transposed(x, is_view ? stored : before), Permuted(y.shape(), after), sizes);
  return reshaped ? Transposed(reshaped, Inverse(after)) : reshaped;
}

// A group of a channels-first tensor is one row of a layer norm. That saves a copy each way, unless a layer follows.
Value NormalizeChannelsFirst(const Node& node) {
  if (node.type != PrimType_GroupNormFusion || !IsTransposed(node.input(0)) || node.input(0).rank() < 3) return {};
  if (node.input(0).rank() == nnacl::kMaxRank) return {};
  const Value &x = node.input(0), planar = MadeBy(x, PrimType_Transpose)->input(0);
  Integers order = Iota(x.rank());
  std::rotate(order.begin() + 1, order.end() - 1, order.end());
  const auto is_other = [&](const Integers& wanted) { return !SameLayout(x.shape(), wanted, order); };
  if (StoredOrder(x) != order || std::ranges::any_of(WantedOrders(node.output()), is_other)) return {};
  const int64_t groups = node.Get(nnacl::kGroups);
  const Value rows =
      ReshapeExactly(planar, {SizeOf(planar, 0), groups, SizeOf(planar, 1) / groups, ShapeOf(planar, 2)});
  Value y = ReshapeExactly(
      Emit(PrimType_LayerNormFusion, {rows}, {{nnacl::kAxis, 2}, {nnacl::kEpsilon, node.Get(nnacl::kEpsilon)}}),
      ShapeOf(planar));
  Integers by_channel(x.rank() - 1, 1);
  by_channel[0] = -1;
  if (node.input(1)) y = y * Reshape(node.input(1), by_channel);
  if (node.input(2)) y = y + Reshape(node.input(2), by_channel);
  return Transposed(y, Inverse(order));
}

}  // namespace

void ChooseLayouts(Graph& graph) {
  Rewrite(graph, {MergeTransposes, SinkThroughSqueeze, SinkThroughReshape, NormalizeChannelsFirst, SinkThroughOperator},
          Revisit::kNo);
}

}  // namespace linnet::converter
