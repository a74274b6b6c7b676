#include "converter/import/common/variables.h"

namespace linnet::converter {

bool IsAssignment(PrimType type) {
  return type == PrimType_Assign || type == PrimType_AssignAdd || type == PrimType_AssignSub;
}

std::vector<UpdatedInput> UpdatedInputs(PrimType type) {
  switch (type) {
    case PrimType_SGD:
      return {{0, 0}, {3, 1}, {5, 2}};
    case PrimType_ApplyMomentum:
      return {{0, 0}, {1, 1}};
    case PrimType_Adam:
    case PrimType_AdamWeightDecay:
      return {{0, 0}, {1, 1}, {2, 2}};
    case PrimType_CenteredRMSProp:
      return {{0, 0}, {1, 1}, {2, 2}, {3, 3}};
    case PrimType_BatchNormTraining:
    case PrimType_InstanceNormTraining:
    case PrimType_GroupNormTraining:
      return {{3, 1}, {4, 2}};
    default:
      return IsAssignment(type) ? std::vector<UpdatedInput>{{0, 0}} : std::vector<UpdatedInput>();
  }
}

Value Variables::Declare(std::string name, const Value& initial) {
  if (initial.dtype() == DataType_String) Unsupported("the variable ", Quoted(name), " holds strings");
  Value first(initial.type());
  first->variable =
      &variables_.emplace_back(Variable{std::move(name), initial, first, first, &Cursor::Current().next.graph()});
  return first;
}

void Variables::AddTo(Model& model) const {
  Values outputs = model.graph->outputs();
  for (const Variable& variable : variables_) {
    model.graph->inputs.push_back(variable.first);
    outputs.push_back(variable.latest);
    model.interface.inputs.push_back({variable.name, variable.initial.type()});
    model.interface.outputs.push_back({variable.name + " (next)", variable.initial.type()});
    model.interface.variables.push_back(variable.initial);
  }
  model.graph->SetOutputs(outputs);
}

}  // namespace linnet::converter
