#include "converter/check/subset.h"

#include <ranges>

#include "converter/ir/operator_rules.h"
#include "nnacl/ops/common/attributes.h"

namespace linnet::converter {
namespace {

using InputAxes = std::vector<std::optional<int>>;

// For each input, the axis whose index i is all that index i of the result's `axis` depends on. Empty if there is none.
InputAxes FindParallelAxes(const Node& node, const DryRun& shapes, int axis) {
  ParallelAxes query{node, {}, shapes.Find(node.output())->tensor, axis, InputAxes(node.inputs().size())};
  for (const Value& input : node.inputs()) query.inputs.push_back(input ? &shapes.Find(input)->tensor : nullptr);
  if (const auto answer = RulesOf(node.type).parallel_axes) answer(query);
  return std::ranges::any_of(query.axes, &std::optional<int>::has_value) ? query.axes : InputAxes();
}

}  // namespace

double Subset::Spread(const Value& target, std::span<const Node* const> nodes) {
  // What the later nodes need of each value: one axis thinned out, or with none the whole.
  std::unordered_map<const ValueInfo*, std::optional<int>> needs{{target.get(), axis_}};
  const auto has_shape = [&](const Value& value) { return !value || shapes_->Find(value); };
  double work = 0;
  for (const Node* next : std::views::reverse(nodes)) {
    const Node& node = *next;
    const std::optional<int>& axis = needs[node.output().get()];
    const bool has_shapes = node.outputs.size() == 1 && node.input(0) && has_shape(node.output()) &&
                            std::ranges::all_of(node.inputs(), has_shape);
    InputAxes axes = axis && has_shapes ? FindParallelAxes(node, *shapes_, *axis) : InputAxes();
    if (axis && !axes.empty()) {
      axes_[node.output().get()] = *axis;
      input_axes_[&node] = axes;
      work += shapes_->WorkOf(node);
    }
    Values operands = node.inputs();
    std::ranges::copy(CapturesOf(node), std::back_inserter(operands));
    axes.resize(operands.size());
    for (size_t i = 0; i < operands.size(); ++i) {
      if (const auto [need, is_new] = needs.try_emplace(operands[i].get(), axes[i]); need->second != axes[i])
        need->second.reset();
    }
  }
  return work;
}

std::optional<Subset> Subset::Choose(const Value& target, std::span<const Node* const> nodes, const DryRun& shapes,
                                     double work) {
  double whole_work = 0;
  for (const Node* node : nodes) whole_work += shapes.WorkOf(*node);
  const Array* whole = shapes.Find(target);
  if (whole_work <= work || !whole) return std::nullopt;

  std::optional<Subset> best;
  double min_work = whole_work;
  for (int axis = 0; axis < whole->tensor.rank(); ++axis) {
    const int64_t size = whole->tensor.dim(axis);
    // The first and the last, where kernels have their edge cases, and one between.
    constexpr int64_t kMinIndices = 3;
    if (size <= kMinIndices) continue;
    Subset subset(shapes, axis);
    const double per_index = subset.Spread(target, nodes) / static_cast<double>(size);
    const double fixed = whole_work - per_index * static_cast<double>(size);
    if (per_index == 0 || fixed + kMinIndices * per_index >= min_work) continue;
    min_work = fixed + kMinIndices * per_index;
    const auto count = static_cast<int64_t>(std::max<double>((work - fixed) / per_index, kMinIndices));
    subset.indices_ = Array::Allocate(DataType_Int64, Integers{count});
    for (int64_t i = 0; i < count; ++i) subset.indices_.tensor.data<int64_t>()[i] = i * (size - 1) / (count - 1);
    best = std::move(subset);
  }
  return best;
}

Array Subset::Pick(const Array& whole, int axis) const {
  return Evaluate(PrimType_Gather, {whole, indices_}, {{nnacl::kAxis, axis}}, 1)[0];
}

Arrays Subset::OperandsOf(const Node& node, Arrays computed) const {
  const InputAxes& axes = input_axes_.at(&node);
  for (size_t i = 0; i < axes.size(); ++i) {
    if (const std::optional<int> axis = axes[i]; axis && !axes_.contains(node.input(i).get()))
      computed[i] = Pick(computed[i], *axis);
  }
  return computed;
}

Integers Subset::ShapeOf(const Node& node) const {
  const nnacl::Dims whole = nnacl::ShapeOf(shapes_->Find(node.output())->tensor);
  Integers shape(whole.begin(), whole.end());
  shape[axes_.at(node.output().get())] = indices_.tensor.count();
  return shape;
}

}  // namespace linnet::converter
