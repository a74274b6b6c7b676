#include "converter/import/common/variables.h"

namespace linnet::converter {

bool IsAssignment(PrimType type) {
  return !UpdatedInputs(type).empty() && nnacl::FindOperator(type)->outputs.size() == 1;
}

std::vector<UpdatedInput> UpdatedInputs(PrimType type) {
  std::vector<UpdatedInput> updated;
  const nnacl::Operator* op = nnacl::FindOperator(type);
  for (size_t input = 0, output = 0; op && input < op->inputs.size(); ++input) {
    if ((op->input(input).flags & nnacl::kUpdated) == 0) continue;
    while ((op->output(output).flags & nnacl::kUpdated) == 0) ++output;
    updated.push_back({input, output++});
  }
  return updated;
}

Value Variables::Declare(std::string name, const Value& initial, const Type& type) {
  if (initial.dtype() == DataType_String) Unsupported("the variable ", Quoted(name), " holds strings");
  Value first(type);
  first->variable =
      &variables_.emplace_back(Variable{std::move(name), initial, first, first, &Cursor::Current().next.graph()});
  return first;
}

void Variables::AddTo(Model& model) const {
  Values outputs = model.graph->outputs();
  for (const Variable& variable : variables_) {
    model.graph->inputs.push_back(variable.first);
    outputs.push_back(variable.latest);
    model.interface.inputs.push_back({variable.name, variable.first.type()});
    model.interface.outputs.push_back({variable.name + " (next)", variable.first.type()});
    model.interface.variables.push_back(variable.initial);
  }
  model.graph->SetOutputs(outputs);
}

}  // namespace linnet::converter
