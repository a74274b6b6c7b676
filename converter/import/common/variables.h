// The tensors that a session keeps from run to run.
#ifndef CONVERTER_IMPORT_COMMON_VARIABLES_H_
#define CONVERTER_IMPORT_COMMON_VARIABLES_H_

#include <deque>

#include "converter/ir/model.h"

namespace linnet::converter {

struct Variable {
  std::string name;
  // A constant; the value as a run begins; and the value after the assignments so far.
  Value initial, first, latest;
  const Graph* graph;
};

bool IsAssignment(PrimType type);

// An input whose next value is one of the node's outputs.
struct UpdatedInput {
  size_t input, output;
};

// Those of assignments, optimisers and norms in training. An initializer among them becomes a variable.
std::vector<UpdatedInput> UpdatedInputs(PrimType type);

class Variables {
 public:
  // Returns the variable's value as a run begins. The cursor is in the main graph.
  Value Declare(std::string name, const Value& initial) { return Declare(std::move(name), initial, initial.type()); }
  // For one whose sizes may vary.
  Value Declare(std::string name, const Value& initial, const Type& type);
  // Adds the variables and their last values to a graph whose own inputs and outputs are complete.
  void AddTo(Model& model) const;

 private:
  std::deque<Variable> variables_;
};

}  // namespace linnet::converter

#endif  // CONVERTER_IMPORT_COMMON_VARIABLES_H_
