#include "runtime/session/tied_axes.h"

#include <unordered_map>

namespace linnet {

TiedAxes::TiedAxes(const Model& model, size_t inputs) {
  // Axes that share an entry of the file's symbols share the address of its text.
  std::unordered_map<const char*, Axis> firsts;
  for (size_t i = 0; i < inputs; ++i) {
    const linnet_value_info& declared =
        i < model.inputs.size() ? model.inputs[i] : model.variables[i - model.inputs.size()];
    for (int axis = 0; axis < declared.rank; ++axis) {
      const Axis own{&declared, i, axis};
      const auto [first, is_new] = firsts.try_emplace(declared.symbols[axis], own);
      if (declared.symbols[axis] && !is_new) ties_.emplace_back(first->second, own);
    }
  }
}

Status TiedAxes::Check(Executor& executor) const {
  for (const auto& [a, b] : ties_) {
    const int64_t first = executor.input(a.input).dim(a.axis), second = executor.input(b.input).dim(b.axis);
    if (first == second) continue;
    return Error(Code::kInvalidInput, "the size ", Quoted(a.declared->symbols[a.axis]), " is ", first, " in input ",
                 Quoted(a.declared->name), ", but ", second, " in input ", Quoted(b.declared->name));
  }
  return {};
}

}  // namespace linnet
