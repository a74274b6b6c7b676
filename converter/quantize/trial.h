// A copy of the float graph, changed to measure something, and ready to run.
#ifndef CONVERTER_QUANTIZE_TRIAL_H_
#define CONVERTER_QUANTIZE_TRIAL_H_

#include "converter/emit/loaded.h"
#include "converter/quantize/layers.h"

namespace linnet::converter {

class Trial {
 public:
  // `change` gets the copy, with a cursor at its end, and returns more outputs for it.
  Trial(const Graph& graph, const Interface& interface, const std::function<Values(Graph&)>& change,
        bool profiling = false);

  const LoadedGraph& loaded() const { return *loaded_; }
  api::Session& session() { return session_; }
  // Of the latest run: one of the added outputs, and copies of the model's own.
  nnacl::Tensor Added(size_t index) const { return Borrowed(*session_.Output(own_outputs_ + index)).tensor; }
  Arrays Outputs() const;

 private:
  size_t own_outputs_;
  std::unique_ptr<LoadedGraph> loaded_;
  api::Session session_;
};

}  // namespace linnet::converter

#endif  // CONVERTER_QUANTIZE_TRIAL_H_
