#include "converter/ir/rewrite/patch.h"

#include "converter/ir/permutation.h"
#include "nnacl/ops/tensor/transpose.h"

namespace linnet::converter {
namespace {

// Rules that follow on from each other need a few rounds. The bound keeps the work for one node constant.
constexpr int kMaxRevisits = 6;

bool IsUnused(const Node& node) {
  return !node.erased() && !node.op().impure &&
         std::ranges::all_of(node.outputs, [](const Value& output) { return output->uses.empty(); });
}

// Later nodes were inferred from the old sizes, so a new value takes those over, symbol for symbol.
void InheritShape(const Value& fresh, const Sizes& shape, const std::vector<Node*>& made) {
  const Node* node = fresh->producer;
  if (std::ranges::find(made, node) == made.end()) return;
  fresh->type.shape = shape;
  if (node->type != PrimType_Transpose) return;
  const auto perm = node->Get(nnacl::kPerm);
  if (!perm.empty()) InheritShape(node->input(0), Permuted(shape, Inverse({perm.begin(), perm.end()})), made);
}

Patch Replacing(const Node& node, const Value& result) { return result ? Patch{{node.output()}, {result}} : Patch(); }

struct Erased {
  PrimType type;
  bool is_view;
  Origin origin;
};

// Erases those of `nodes` that nothing reads, and then whatever only they read.
std::vector<Erased> EraseUnused(std::vector<Node*> nodes) {
  std::vector<Erased> erased;
  while (!nodes.empty()) {
    Node* node = nodes.back();
    nodes.pop_back();
    if (!node || !IsUnused(*node)) continue;
    for (const Value& input : node->inputs()) nodes.push_back(input ? input->producer : nullptr);
    erased.push_back({node->type, node->op().view != nullptr, node->origin});
    node->Erase();
  }
  return erased;
}

// A node is named after the one of its own type that it replaces: a convolution keeps its name when it gains a ReLU.
void RecordOrigin(Node& node, const std::vector<Erased>& erased) {
  if (node.op().view) return;
  Origin origin{.pass = node.origin.pass};
  const auto same_type = std::ranges::find(erased, node.type, &Erased::type);
  if (same_type != erased.end()) origin.Merge(same_type->origin);
  origin.Merge(node.origin);
  for (const Erased& other : erased) {
    if (!other.is_view) origin.Merge(other.origin);
  }
  node.origin = std::move(origin);
}

// A constant of one element can still add axes to a result, which no formula accounts for.
bool Fits(const Patch& patch) {
  return !patch.before.empty() && std::ranges::equal(patch.before, patch.after, [](const Value& a, const Value& b) {
    return b && a != b && a.dtype() == b.dtype() && a.has_rank() && b.has_rank() && a.rank() == b.rank();
  });
}

// Whether the rule applied. `made` gets the nodes that it built.
bool Apply(const Rule& rule, Node& node, std::vector<Node*>& made) {
  Patch patch;
  try {
    patch = rule(node);
  } catch (const Failure& failure) {
    if (failure.code != Code::kUnsupported) throw;
  }
  made = std::exchange(Cursor::Current().inserted, {});
  const bool fits = Fits(patch);
  if (!fits && made.empty()) return false;
  std::vector<Node*> replaced;
  for (size_t i = 0; fits && i < patch.before.size(); ++i) {
    replaced.push_back(patch.before[i]->producer);
    InheritShape(patch.after[i], patch.before[i].shape(), made);
    ReplaceUses(patch.before[i], patch.after[i]);
  }
  EraseUnused(made);
  const std::vector<Erased> erased = EraseUnused({replaced.rbegin(), replaced.rend()});
  std::erase_if(made, std::mem_fn(&Node::erased));
  for (Node* fresh : made) RecordOrigin(*fresh, erased);
  return fits;
}

void Visit(Node& node, std::string_view pass, const std::vector<Rule>& rules, int revisits) {
  if (node.erased() || node.outputs.empty() || !node.output().has_rank()) return;
  std::vector<Node*> made;
  if (Cursor cursor(node, {node.origin.sources, pass});
      std::ranges::none_of(rules, [&](const Rule& rule) { return Apply(rule, node, made); })) {
    return;
  }
  if (revisits == 0) return;
  for (Node* fresh : made) Visit(*fresh, pass, rules, revisits - 1);
}

}  // namespace

Rule::Rule(Pattern pattern, Match::Accept build)
    : build_([pattern = std::move(pattern), build = std::move(build)](const Node& node) {
        return Replacing(node, Match::Find(pattern, node.output(), build));
      }) {}

Rule::Rule(Value (*build)(const Node&)) : build_([build](const Node& node) { return Replacing(node, build(node)); }) {}

void Rewrite(Graph& graph, const std::vector<Rule>& rules, Revisit revisit) {
  const std::string_view pass = Cursor::Current().origin.pass;
  const uint64_t edits = EditCount();
  ForEachNode(graph, [&](Node& node) { Visit(node, pass, rules, revisit == Revisit::kYes ? kMaxRevisits : 0); });
  if (EditCount() != edits) graph.Sweep();
}

Values Rebuild(const Node& node, Values inputs, const Attributes& changes) {
  Values outputs = EmitMany(node.type, std::move(inputs), node.attributes.With(changes), node.outputs.size());
  if (node.narrows_result && outputs[0]->producer) outputs[0]->producer->narrows_result = true;
  return outputs;
}

Value RebuildWith(const Node& node, std::initializer_list<std::pair<size_t, Value>> inputs, const Attributes& changes) {
  Values all = node.inputs();
  for (const auto& [index, value] : inputs) {
    all.resize(std::max(all.size(), index + 1));
    all[index] = value;
  }
  return Rebuild(node, std::move(all), changes).front();
}

}  // namespace linnet::converter
