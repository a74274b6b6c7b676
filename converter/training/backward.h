// Reverse-mode differentiation. Each file of rules ends with its table.
#ifndef CONVERTER_TRAINING_BACKWARD_H_
#define CONVERTER_TRAINING_BACKWARD_H_

#include <functional>
#include <initializer_list>
#include <unordered_set>

#include "converter/ir/graph.h"

namespace linnet::converter {

// What a rule sees: a node without a fused activation, and the gradients of its outputs.
struct Backward {
  const Value& x(size_t index = 0) const { return node.input(index); }
  const Value& y() const { return node.output(); }
  // Zeros for an output that the loss does not depend on.
  Value dy(size_t index = 0) const;
  bool wants(size_t index) const { return varying.contains(x(index).get()); }

  const Node& node;
  // Empty for such an output.
  Values given;
  const std::unordered_set<const ValueInfo*>& varying;
};

// A rule returns the gradients of the node's first inputs. An empty one is zero, and an unwanted one is thrown away.
struct GradientRule {
  GradientRule(PrimType type, Values (*rule)(const Backward&)) : type(type), rule(rule) {}
  GradientRule(PrimType type, Value (*rule)(const Backward&))
      : type(type), rule([rule](const Backward& backward) { return Values{rule(backward)}; }) {}

  PrimType type;
  std::function<Values(const Backward&)> rule;
};

struct GradientRules {
  GradientRules(std::initializer_list<GradientRule> rules) noexcept;
};

// Differentiates the nodes between two places of the cursor's graph: where it was made, and where it is asked.
class Tape {
 public:
  // From the cursor on.
  Tape();
  // From the graph's first node on.
  explicit Tape(Graph& graph) : graph_(graph) {}

  // Builds the gradients of `sources` at the cursor, from those of `results`. One that is known to be zero is empty.
  // Those of narrow floats are float32. Fails, naming the node, if one on the way has no rule.
  Values Gradients(const Values& results, const Values& seeds, const Values& sources) const;

 private:
  Graph& graph_;
  const Node* before_ = nullptr;
};

using Formula = std::function<Value(const Values& operands)>;

// The rule of a node that computes what `formula` does of its inputs.
Values ByFormula(const Backward& backward, const Formula& formula);

// The values whose elements the loss depends on, unless the model itself stops their gradients.
std::unordered_set<const ValueInfo*> SourcesOf(const Value& loss, const Graph& graph);

// Whether its results stay the same between jumps, so that no gradient passes it.
bool IsStepFunction(PrimType type);

// Whether a node's results change with the elements of that input.
bool ReadsElements(const Node& node, size_t input);

}  // namespace linnet::converter

#endif  // CONVERTER_TRAINING_BACKWARD_H_
