// A short chain of primitives as one line of text, from which a valid file is built whatever its shapes and values:
//
//   Softmax axis=-1 outputs=1 input:float32:2,3:0.5,nan | AddFusion outputs=1 previous constant:float32::1
//
// An operand is source:type:shape:values. `outputs` has a 0 for each that is left out.
#ifndef TEST_FUZZ_SKETCH_H_
#define TEST_FUZZ_SKETCH_H_

#include <map>

#include "fuzz/wild.h"
#include "nnacl/core/operator.h"

namespace linnet::fuzz {

enum class Source {
  kAbsent,
  // The first output of the node before.
  kPrevious,
  kInput,
  kConstant,
  kPanels,
  // A view of an input, with its axes reversed.
  kStrided,
  // A list of one input.
  kBoxed,
};

struct OperandSketch {
  Source source = Source::kAbsent;
  DataType dtype = DataType_Float32;
  Numbers shape;
  // As an Array takes them.
  Numbers values;
};

struct NodeSketch {
  const nnacl::Operator* op;
  std::map<std::string, Numbers> attributes;
  Numbers outputs;
  std::vector<OperandSketch> inputs;
};

using Sketch = std::vector<NodeSketch>;

// Empty if the line is no sketch.
Sketch ParseSketch(std::string_view line);
std::string PrintSketch(const Sketch& sketch);

// Those that a file may hold.
std::vector<const nnacl::Operator*> OperatorsWithKernels();

// It follows the declaration, but the shape rule may refuse it.
NodeSketch DrawNode(const nnacl::Operator& op, Dice& dice);
void Mutate(NodeSketch& node, Dice& dice);
void Mutate(Sketch& sketch, Dice& dice);

// Builds the file, and runs it on each provider. Gives the reason why the last of them computed nothing.
std::string RunSketch(const Sketch& sketch, std::initializer_list<const char*> providers, Dice& dice);

}  // namespace linnet::fuzz

#endif  // TEST_FUZZ_SKETCH_H_
