#include "converter/ir/derivation.h"

#include "converter/ir/builder.h"
#include "converter/ir/invocation.h"

namespace linnet::converter {
namespace {

// Derivations are unfolded and freed by recursion. A longer chain stays in the graph.
constexpr int kDeepestDerivation = 256;

int DepthOf(const Draft& draft) {
  int depth = 0;
  for (const Value& input : draft.inputs)
    depth = std::max(depth, input && input->derivation ? input->derivation->depth : 0);
  return depth + 1;
}

}  // namespace

void MakeTrainable(const Value& constant, std::string name) {
  constant->derivation = std::make_shared<Derivation>(Derivation{.draft = {PrimType_NONE}, .name = std::move(name)});
  constant->encoding = nullptr;
}

bool ReadsTrainable(const Draft& draft) {
  bool reads = false;
  for (size_t i = 0; i < draft.inputs.size(); ++i) {
    const nnacl::Operand& operand = OperatorOf(draft.type).input(i);
    if (!draft.inputs[i] || !draft.inputs[i]->derivation || (operand.flags & nnacl::kShapeOnly) != 0) continue;
    if ((operand.flags & nnacl::kValue) != 0)
      Unsupported("its input ", operand.name, " sets a shape, and cannot be trained; narrow --trainable");
    reads = true;
  }
  return reads;
}

bool CanHaveDerivation(const Draft& draft, const Values& outputs) {
  return !OperatorOf(draft.type).data_dependent_shape && DepthOf(draft) <= kDeepestDerivation &&
         std::ranges::all_of(outputs, [](const Value& output) { return IsFloat(output.dtype()); });
}

void RecordDerivation(const Draft& draft, const Values& folded) {
  const auto derivation = std::make_shared<Derivation>(Derivation{draft, Cursor::Current().origin, "", DepthOf(draft)});
  for (Value& input : derivation->draft.inputs) {
    if (!input) continue;
    // A copy, since the input may outlive the graph whose nodes it lists as its readers.
    const Value original = std::exchange(input, input->derivation ? Value(input.type()) : Value(*input->constant));
    input->derivation = original->derivation;
    input->derivation_output = original->derivation_output;
  }
  for (size_t i = 0; i < folded.size(); ++i) {
    folded[i]->derivation = derivation;
    folded[i]->derivation_output = i;
  }
}

Value Unfolder::Unfold(const Value& constant) {
  if (!constant) return constant;
  const std::shared_ptr<const Derivation> derivation = constant->derivation;
  // Each graph gets constants of its own, since a pass may replace all the readers of one.
  if (!derivation) return Value(*constant->constant);
  if (derivation->draft.type == PrimType_NONE) return weights_.at(derivation->name);
  if (!built_.contains(derivation)) {
    Values inputs;
    for (const Value& input : derivation->draft.inputs) inputs.push_back(Unfold(input));
    const Cursor cursor(Cursor::Current().next, derivation->origin);
    built_[derivation] =
        EmitMany(derivation->draft.type, inputs, derivation->draft.attributes, derivation->draft.output_count);
  }
  return built_[derivation][constant->derivation_output];
}

void Unfolder::UnfoldOperands(Node& node) {
  for (size_t i = 0; i < node.inputs().size(); ++i) {
    if (node.input(i) && node.input(i)->derivation) node.SetInput(i, Unfold(node.input(i)));
  }
  for (const auto& body : node.bodies) {
    for (Node& inner : body->nodes()) UnfoldOperands(inner);
  }
}

void Unfolder::UnfoldAll(Graph& graph) {
  for (Node& node : graph.nodes()) {
    const Cursor cursor(node, node.origin);
    UnfoldOperands(node);
  }
}

}  // namespace linnet::converter
