#include "converter/ir/operator_rules.h"

#include "converter/ir/invocation.h"
#include "converter/ir/registry.h"

namespace linnet::converter {
namespace {

using RuleRegistry = Registry<PrimType, OperatorRules>;

bool AllHaveRanks(const Values& inputs) {
  return std::ranges::all_of(inputs, [](const Value& input) { return !input || input.has_rank(); });
}

Shapes FirstInputShape(const Draft& draft) {
  return draft.inputs[0].has_rank() ? Shapes(1, draft.inputs[0].shape()) : Shapes();
}

// A batch norm is imported as a product and a sum, but its parameters cannot make one channel into many.
void ElementwiseConstraints(const Node& node, SizeConstraints& constraints) {
  const bool is_norm = !node.origin.sources.empty() && node.origin.sources[0]->op_type == "BatchNormalization";
  for (const Value& other : std::span(node.inputs()).subspan(1)) {
    if (other) constraints.Align(node.input(0).shape(), other.shape(), SizeConstraints::Match::kBroadcast);
  }
  for (SizeConstraint& constraint : constraints.list)
    constraint.broadcasts = !(is_norm && constraint.right.is_static());
}

void ElementwiseAxes(ParallelAxes& query) {
  for (size_t i = 0; i < query.inputs.size(); ++i) query.Broadcast(i);
}

double ReductionDepth(const nnacl::Call& call) {
  return 2.0 * static_cast<double>(call.input(0).count()) /
         static_cast<double>(std::max<int64_t>(call.output().count(), 1));
}

}  // namespace

void SizeConstraints::Require(const Dim& left, const Dim& right, Match match) {
  const bool broadcasts = match == Match::kBroadcast;
  if (left != right && !(broadcasts && (left == 1 || right == 1))) list.push_back({left, right, broadcasts});
}

void SizeConstraints::Align(const Sizes& a, const Sizes& b, Match match, size_t skipped) {
  for (size_t i = skipped + 1; i <= std::min(a.size(), b.size()); ++i) Require(a[a.size() - i], b[b.size() - i], match);
}

void ParallelAxes::Broadcast(size_t input) {
  const int own = input < inputs.size() && inputs[input] ? axis - y.rank() + inputs[input]->rank() : -1;
  if (own >= 0 && inputs[input]->dim(own) > 1) axes[input] = own;
}

RuleTable::RuleTable(std::initializer_list<Row> rows) noexcept {
  for (const Row& row : rows) {
    for (const PrimType type : row.types) RuleRegistry::Add(type, row.rules);
  }
}

OperatorRules RulesOf(PrimType type) {
  const nnacl::Operator& op = OperatorOf(type);
  const OperatorRules* own = RuleRegistry::Find(type);
  OperatorRules rules = own ? *own : OperatorRules();
  const auto fill = [](auto& rule, auto fallback) { rule = rule ? rule : fallback; };
  if (!rules.shapes && op.outputs.size() > 0 && (op.output(0).flags & nnacl::kLikeInput) != 0) {
    rules.shapes = FirstInputShape;
    rules.takes_unknown_ranks = true;
  }
  if (op.fusion == nnacl::Fusion::kElementwise) {
    fill(rules.shapes, BroadcastShapes);
    fill(rules.constraints, ElementwiseConstraints);
    fill(rules.works_in_order, InAnyOrder);
    fill(rules.parallel_axes, ElementwiseAxes);
  }
  if (op.fusion == nnacl::Fusion::kReduction) fill(rules.depth, ReductionDepth);
  if (op.view) fill(rules.elements, MoveElements);
  return rules;
}

Shapes SymbolicShapes(const Draft& draft) {
  const OperatorRules rules = RulesOf(draft.type);
  if (!rules.shapes || !draft.input(0) || !(rules.takes_unknown_ranks || AllHaveRanks(draft.inputs))) return {};
  return rules.shapes(draft);
}

std::vector<SizeConstraint> SizeConstraintsOf(const Node& node) {
  if (node.type == PrimType_NONE || !node.input(0) || !AllHaveRanks(node.inputs())) return {};
  SizeConstraints constraints;
  if (const auto add = RulesOf(node.type).constraints) add(node, constraints);
  return std::move(constraints.list);
}

bool WorksInOrder(const Node& node, const Integers& order) {
  const auto works = node.type == PrimType_NONE ? nullptr : RulesOf(node.type).works_in_order;
  return works && works(node, order);
}

Shapes BroadcastShapes(const Draft& draft) {
  Sizes shape;
  for (const Value& input : draft.inputs) {
    if (input) shape = Broadcast(shape, input.shape());
  }
  return Shapes(draft.output_count, shape);
}

// The operator's own kernel runs, on the positions of the elements in a table.
void MoveElements(const Draft& draft, const Values& outputs) {
  const nnacl::Operator& op = OperatorOf(draft.type);
  Sizes table;
  Arrays inputs(draft.inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Value& input = draft.inputs[i];
    if (!input) continue;
    if (!op.input(i).types.empty()) {
      if (!input.is_constant()) return;
      inputs[i] = {input.tensor()};
      continue;
    }
    const std::optional<Sizes> elements = ElementsOf(input);
    // An empty tensor has known elements even if one of its sizes varies.
    const std::optional<Integers> shape = input.static_shape();
    if (!elements || !shape) return;
    inputs[i] = Array::Allocate(DataType_Int64, *shape);
    auto* position = inputs[i].tensor.data<int64_t>();
    for (const Dim& element : *elements) {
      *position++ = std::ssize(table);
      table.push_back(element);
    }
  }
  const Arrays moved = Evaluate(draft.type, std::move(inputs), draft.attributes, outputs.size());
  for (size_t i = 0; i < outputs.size(); ++i) {
    Sizes& elements = outputs[i]->elements.emplace();
    for (const int64_t position : Value(moved[i]).integers()) elements.push_back(table[position]);
  }
}

}  // namespace linnet::converter
