#include "converter/ir/recipe.h"

#include "converter/ir/builder.h"
#include "converter/ir/invocation.h"

namespace linnet::converter {
namespace {

// Recipes are unfolded and freed by recursion. A longer chain stays in the graph.
constexpr int kDeepestRecipe = 256;

int DepthOf(const Draft& draft) {
  int depth = 0;
  for (const Value& input : draft.inputs) depth = std::max(depth, input && input->recipe ? input->recipe->depth : 0);
  return depth + 1;
}

}  // namespace

void MakeTrainable(const Value& constant, std::string name) {
  constant->recipe = std::make_shared<Recipe>(Recipe{.draft = {PrimType_NONE}, .name = std::move(name)});
  constant->encoding = nullptr;
}

bool ReadsTrainable(const Draft& draft) {
  bool reads = false;
  for (size_t i = 0; i < draft.inputs.size(); ++i) {
    const nnacl::Operand& operand = OperatorOf(draft.type).input(i);
    if (!draft.inputs[i] || !draft.inputs[i]->recipe || (operand.flags & nnacl::kShapeOnly) != 0) continue;
    if ((operand.flags & nnacl::kValue) != 0)
      Unsupported("its input ", operand.name, " sets a shape, and cannot be trained; narrow --trainable");
    reads = true;
  }
  return reads;
}

bool CanHaveRecipe(const Draft& draft, const Values& outputs) {
  return !OperatorOf(draft.type).data_dependent_shape && DepthOf(draft) <= kDeepestRecipe &&
         std::ranges::all_of(outputs, [](const Value& output) { return IsFloat(output.dtype()); });
}

void RecordRecipe(const Draft& draft, const Values& folded) {
  const auto recipe = std::make_shared<Recipe>(Recipe{draft, Cursor::Current().origin, "", DepthOf(draft)});
  for (Value& input : recipe->draft.inputs) {
    if (!input) continue;
    // A copy, since the input may outlive the graph whose nodes it lists as its readers.
    const Value original = std::exchange(input, input->recipe ? Value(input.type()) : Value(*input->constant));
    input->recipe = original->recipe;
    input->recipe_output = original->recipe_output;
  }
  for (size_t i = 0; i < folded.size(); ++i) {
    folded[i]->recipe = recipe;
    folded[i]->recipe_output = i;
  }
}

Value Unfolder::Unfold(const Value& constant) {
  if (!constant) return constant;
  const std::shared_ptr<const Recipe> recipe = constant->recipe;
  // Each graph gets constants of its own, since a pass may replace all the readers of one.
  if (!recipe) return Value(*constant->constant);
  if (recipe->draft.type == PrimType_NONE) return weights_.at(recipe->name);
  if (!built_.contains(recipe)) {
    Values inputs;
    for (const Value& input : recipe->draft.inputs) inputs.push_back(Unfold(input));
    const Cursor cursor(Cursor::Current().next, recipe->origin);
    built_[recipe] = EmitMany(recipe->draft.type, inputs, recipe->draft.attributes, recipe->draft.output_count);
  }
  return built_[recipe][constant->recipe_output];
}

void Unfolder::UnfoldOperands(Node& node) {
  for (size_t i = 0; i < node.inputs().size(); ++i) {
    if (node.input(i) && node.input(i)->recipe) node.SetInput(i, Unfold(node.input(i)));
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
