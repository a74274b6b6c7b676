// What a node demands of the sizes of its operands.
#ifndef CONVERTER_IR_CONSTRAINTS_H_
#define CONVERTER_IR_CONSTRAINTS_H_

#include "converter/ir/graph.h"

namespace linnet::converter {

// Two sizes that must be equal for a node to run.
struct SizeConstraint {
  Dim left, right;
  // Whether the node also runs if one of them is 1.
  bool broadcasts = false;
};

// Those that are not known to hold. The node's own shape rule may demand more. Its bodies are not looked at.
std::vector<SizeConstraint> SizeConstraintsOf(const Node& node);

}  // namespace linnet::converter

#endif  // CONVERTER_IR_CONSTRAINTS_H_
