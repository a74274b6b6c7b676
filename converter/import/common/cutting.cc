#include "converter/import/common/cutting.h"

#include "converter/ir/failure.h"

namespace linnet::converter {

void AppendNew(Names& names, NameSet& seen, std::string_view name) {
  if (!name.empty() && seen.insert(name).second) names.push_back(name);
}

void CheckCutNames(const Options& options, const std::function<bool(const std::string&)>& is_tensor) {
  for (const auto* names : {&options.inputs, &options.outputs, &options.extra_outputs}) {
    for (const std::string& name : *names) {
      if (!is_tensor(name)) BadOption("its main graph has no tensor ", Quoted(name), "; name a tensor, not a node");
    }
  }
}

Names ChosenInputs(const Options& options, const Names& own) {
  Names inputs;
  NameSet seen;
  for (const std::string& name : options.inputs) AppendNew(inputs, seen, name);
  for (const std::string_view name : own) AppendNew(inputs, seen, name);
  return inputs;
}

Names ChosenOutputs(const Options& options, const Names& own) {
  Names outputs = options.outputs.empty() ? own : Names();
  NameSet seen(outputs.begin(), outputs.end());
  for (const auto* names : {&options.outputs, &options.extra_outputs}) {
    for (const std::string& name : *names) AppendNew(outputs, seen, name);
  }
  if (outputs.empty()) Fail("it has no outputs");
  return outputs;
}

}  // namespace linnet::converter
