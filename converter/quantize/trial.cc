#include "converter/quantize/trial.h"

#include "nnacl/ops/math/random.h"

namespace linnet::converter {
namespace {

// Otherwise the noise that a model draws would count as error.
void SeedRandomNodes(Graph& graph) {
  float seed = 0;
  ForEachNode(graph, [&](Node& node) {
    if (node.op().FindAttribute(nnacl::kSeed.key)) node.attributes.Set({nnacl::kSeed, ++seed});
  });
}

}  // namespace

Trial::Trial(const Graph& graph, const Interface& interface, const std::function<Values(Graph&)>& change,
             bool profiling)
    : own_outputs_(interface.outputs.size()), options_{.profiling = profiling} {
  const std::unique_ptr<Graph> copy = Clone(graph);
  SeedRandomNodes(*copy);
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
  session_ = loaded_->NewSession(options_);
}

void Trial::Run(const SampleSet& samples, size_t index) {
  if (index == 0 && !inputs_.empty()) session_ = loaded_->NewSession(options_);
  const Feed state = index == 0 ? Feed() : samples.StateAfter(session_);
  Status status = RunSession(session_, inputs_ = samples.Read(index, state));
  // Such a sample begins another stream, as a prompt does whose mask leaves no room for a past.
  if (!status.ok() && !state.empty()) status = RunSession(session_, inputs_ = samples.Read(index));
  Within([&] { return samples.name(index); }, [&] { OrThrow(status); });
}

std::vector<Arrays> Trial::Outputs() const {
  std::vector<Arrays> outputs(loaded_->model().output_count());
  for (size_t i = 0; i < outputs.size(); ++i) outputs[i] = CopyOutput(session_, i);
  return outputs;
}

}  // namespace linnet::converter
