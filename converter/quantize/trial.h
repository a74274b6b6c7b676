// A copy of the float graph, changed to measure something, and ready to run.
#ifndef CONVERTER_QUANTIZE_TRIAL_H_
#define CONVERTER_QUANTIZE_TRIAL_H_

#include "converter/quantize/layers.h"
#include "converter/quantize/samples.h"

namespace linnet::converter {

class Trial {
 public:
  // `change` gets the copy, with a cursor at its end, and returns more outputs for it.
  Trial(const Graph& graph, const Interface& interface, const std::function<Values(Graph&)>& change,
        bool profiling = false);

  const LoadedGraph& loaded() const { return *loaded_; }
  api::Session& session() { return session_; }
  // Takes the samples in order, each on the state that the one before has left. Sample 0 starts afresh, with the same
  // random numbers in every trial. Fails if the model refuses the sample.
  void Run(const SampleSet& samples, size_t index);
  // Of the latest run: one of the added outputs, and copies of the tensors in each of all the outputs.
  nnacl::Tensor Added(size_t index) const { return Borrowed(*session_.Output(own_outputs_ + index)).tensor; }
  std::vector<Arrays> Outputs() const;

 private:
  size_t own_outputs_;
  api::SessionOptions options_;
  std::unique_ptr<LoadedGraph> loaded_;
  api::Session session_;
  // A session reads its inputs in place.
  Arrays inputs_;
};

}  // namespace linnet::converter

#endif  // CONVERTER_QUANTIZE_TRIAL_H_
