// Trainable weights go through the passes as constants, so that every fusion serves training too. Whatever is folded
// from them remembers how, and can be turned back into nodes.
#ifndef CONVERTER_IR_DERIVATION_H_
#define CONVERTER_IR_DERIVATION_H_

#include <unordered_map>

#include "converter/ir/graph.h"
#include "converter/ir/operator_rules.h"

namespace linnet::converter {

struct Derivation {
  // The node that was folded, or for a weight itself PrimType_NONE. Inputs with derivations have lost their data.
  Draft draft;
  Origin origin;
  // Of a weight itself.
  std::string name;
  int depth = 0;
};

// Makes a constant the trainable weight of that name.
void MakeTrainable(const Value& constant, std::string name);

// Whether the node reads the elements of a constant with a derivation. Fails if the shape of its result depends on
// them.
bool ReadsTrainable(const Draft& draft);

// For such a node: whether its results may become constants. Passes and shapes go by the elements of all but floats.
bool CanHaveDerivation(const Draft& draft, const Values& outputs);

void RecordDerivation(const Draft& draft, const Values& folded);

// Builds at the cursor what derivations describe, each once, from values that stand for the weights.
class Unfolder {
 public:
  explicit Unfolder(std::unordered_map<std::string, Value> weights) : weights_(std::move(weights)) {}

  Value Unfold(const Value& constant);

  // Replaces each constant with a derivation in a graph, just before it is first read.
  void UnfoldAll(Graph& graph);

 private:
  void UnfoldOperands(Node& node);

  std::unordered_map<std::string, Value> weights_;
  std::unordered_map<std::shared_ptr<const Derivation>, Values> built_;
};

}  // namespace linnet::converter

#endif  // CONVERTER_IR_DERIVATION_H_
