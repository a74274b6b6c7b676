#include "converter/quantize/trial.h"

namespace linnet::converter {

Trial::Trial(const Graph& graph, const Interface& interface, const std::function<Values(Graph&)>& change,
             bool profiling)
    : own_outputs_(interface.outputs.size()) {
  const std::unique_ptr<Graph> copy = Clone(graph);
  Interface ports = interface;
  {
    const Cursor cursor(copy->result(), {});
    const Values added = change(*copy);
    Values outputs = copy->outputs();
    for (const Value& value : added) {
      // No output has a name that begins so.
      ports.outputs.push_back({StrCat("\x01", outputs.size()), value.type()});
      outputs.push_back(value);
    }
    copy->SetOutputs(outputs);
  }
  Finish(*copy);
  loaded_ = std::make_unique<LoadedGraph>(*copy, ports);
  session_ = loaded_->NewSession({.profiling = profiling});
}

Arrays Trial::Outputs() const {
  Arrays outputs;
  for (size_t i = 0; i < own_outputs_; ++i) std::ranges::move(CopyOutput(session_, i), std::back_inserter(outputs));
  return outputs;
}

}  // namespace linnet::converter
