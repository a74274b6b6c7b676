#include "converter/training/backward.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <unordered_map>

#include "converter/ir/builder.h"
#include "converter/ir/failure.h"
#include "converter/ir/formulas.h"
#include "converter/ir/gradient_shapes.h"
#include "converter/ir/operands.h"
#include "converter/ir/rewrite/pattern.h"
#include "converter/ir/shorthand.h"
#include "nnacl/ops/math/activation.h"

namespace linnet::converter {
namespace {

using ValueSet = std::unordered_set<const ValueInfo*>;

auto& Registry() {
  static std::map<PrimType, GradientRule> registry;
  return registry;
}

bool Varies(const Node& node, const ValueSet& varying) {
  if (node.erased() || node.type == PrimType_StopGradient || IsStepFunction(node.type)) return false;
  for (size_t i = 0; i < node.inputs().size(); ++i) {
    if (varying.contains(node.input(i).get()) && ReadsElements(node, i)) return true;
  }
  return std::ranges::any_of(CapturesOf(node), [&](const Value& capture) { return varying.contains(capture.get()); });
}

// A pass fuses the two again, unless the gradient needs what lies between them.
void SplitOffActivation(Node& node) {
  if (node.type == PrimType_Activation || !node.op().FindAttribute(nnacl::kActivation.key) ||
      node.Get(nnacl::kActivation) == nnacl::ActivationKind::kNone)
    return;
  const Value y = node.output();
  node.outputs.clear();
  node.AddOutput(Value(y.type()));
  Node& activation =
      Graph::Insert(*std::next(node.position()), PrimType_Activation, node.outputs, AttributesOf(ActivationOf(node)));
  activation.AddOutput(y);
  activation.origin = node.origin;
  node.attributes.Set({nnacl::kActivation, nnacl::ActivationKind::kNone});
}

class Sums {
 public:
  void Add(const Value& of, const Value& gradient) {
    if (!gradient) return;
    ShapeLike(gradient, of);
    Value& sum = sums_[of.get()];
    sum = sum ? sum + gradient : gradient;
  }

  Values Of(const Values& values) const {
    Values gradients;
    for (const Value& value : values) {
      const auto found = sums_.find(value.get());
      gradients.push_back(found == sums_.end() ? Value() : found->second);
    }
    return gradients;
  }

 private:
  std::unordered_map<const ValueInfo*, Value> sums_;
};

[[noreturn]] void RefuseForLackOfRule(const Node& node) {
  Unsupported(nnacl::NameOf(node.type),
              " has no gradient, and lies between a trainable weight and the loss; train only what comes after it");
}

// Unlike a step function, a quantised branch is meant to follow its input, so that the gradient 0 would be wrong.
void RefuseQuantizedBranches(std::vector<const Node*> path, const Value& result, const Graph& graph) {
  std::erase_if(path, [](const Node* node) { return node->type != PrimType_Quantize; });
  if (path.empty()) return;
  const ValueSet sources = SourcesOf(result, graph);
  for (const Node* node : path) {
    if (sources.contains(node->output().get()))
      Within([&] { return ToString(node->origin); }, [&] { RefuseForLackOfRule(*node); });
  }
}

void PassBack(const Node& node, const ValueSet& varying, Sums& sums) {
  const Backward backward{node, sums.Of(node.outputs), varying};
  if (std::ranges::count(backward.given, Value()) == std::ssize(backward.given)) return;
  const auto found = Registry().find(node.type);
  if (found == Registry().end()) RefuseForLackOfRule(node);
  const Values gradients = found->second.rule(backward);
  for (size_t i = 0; i < node.inputs().size(); ++i) {
    if (!backward.wants(i)) continue;
    if (i >= gradients.size())
      Unsupported("its input ", node.op().input(i).name, " has no gradient, and depends on a trainable weight");
    sums.Add(node.input(i), gradients[i]);
  }
}

}  // namespace

Value Backward::dy(size_t index) const { return given[index] ? given[index] : ZerosLike(node.output(index)); }

GradientRules::GradientRules(std::initializer_list<GradientRule> rules) noexcept {
  for (const GradientRule& rule : rules) Registry().try_emplace(rule.type, rule);
}

Tape::Tape() : graph_(Cursor::Current().next.graph()) {
  if (const auto next = Cursor::Current().next.position(); next != graph_.nodes().begin()) before_ = &*std::prev(next);
}

Values Tape::Gradients(const Values& results, const Values& seeds, const Values& sources) const {
  ValueSet varying;
  for (const Value& source : sources) {
    if (source) varying.insert(source.get());
  }
  Node& end = Cursor::Current().next;
  std::vector<const Node*> path;
  for (auto node = before_ ? std::next(before_->position()) : graph_.nodes().begin(); node != end.position(); ++node) {
    if (!Varies(*node, varying)) continue;
    SplitOffActivation(*node);
    path.push_back(&*node);
    for (const Value& output : node->outputs) {
      if (IsFloat(output.dtype()) || output.dtype() == DataType_Handle) varying.insert(output.get());
    }
  }
  for (const Value& result : results) RefuseQuantizedBranches(path, result, graph_);
  Sums sums;
  for (size_t i = 0; i < results.size(); ++i) sums.Add(results[i], seeds[i]);
  for (const Node* node : std::views::reverse(path)) {
    const Cursor cursor(end, {node->origin.sources, "differentiate"});
    Within([&] { return ToString(node->origin); }, [&] { PassBack(*node, varying, sums); });
  }
  return sums.Of(sources);
}

// Stand-ins keep two operands apart that are the same value.
Values ByFormula(const Backward& backward, const Formula& formula) {
  Values operands = backward.node.inputs(), sources(operands.size());
  for (size_t i = 0; i < operands.size(); ++i) {
    if (backward.wants(i)) operands[i] = sources[i] = Value(operands[i].type());
  }
  const Value dy = backward.dy();
  const Tape tape;
  const Value y = formula(operands);
  Values gradients = tape.Gradients({y}, {dy}, sources);
  for (size_t i = 0; i < sources.size(); ++i) {
    if (sources[i]) ReplaceUses(sources[i], backward.x(i));
  }
  return gradients;
}

std::unordered_set<const ValueInfo*> SourcesOf(const Value& loss, const Graph& graph) {
  std::unordered_set<const ValueInfo*> sources{loss.get()};
  const auto is_source = [&](const Value& value) { return sources.contains(value.get()); };
  std::for_each(graph.nodes().rbegin(), graph.nodes().rend(), [&](const Node& node) {
    if (node.type == PrimType_StopGradient || std::ranges::none_of(node.outputs, is_source)) return;
    for (size_t i = 0; i < node.inputs().size(); ++i) {
      if (ReadsElements(node, i)) sources.insert(node.input(i).get());
    }
    for (const Value& capture : CapturesOf(node)) sources.insert(capture.get());
  });
  return sources;
}

bool IsStepFunction(PrimType type) {
  constexpr PrimType kSteps[]{PrimType_Ceil,  PrimType_Floor, PrimType_FloorDiv,
                              PrimType_Round, PrimType_Sign,  PrimType_Trunc};
  return std::ranges::count(kSteps, type) > 0;
}

bool ReadsElements(const Node& node, size_t input) {
  return node.type == PrimType_NONE || (node.op().input(input).flags & nnacl::kShapeOnly) == 0;
}

}  // namespace linnet::converter
