// One user of a model: its inputs, plans, memory and threads.
#ifndef RUNTIME_SESSION_SESSION_H_
#define RUNTIME_SESSION_SESSION_H_

#include "runtime/session/executor.h"
#include "runtime/session/input.h"
#include "runtime/session/state.h"

namespace linnet {

// Fails with the names of the custom operators that the model needs and nobody has registered.
Status CheckCustomOperators(const Model& model);

class Session {
 public:
  Session(std::shared_ptr<const Model> model, const SessionOptions& options, const nnacl::Kernels& kernels);

  Status SetInput(size_t index, const linnet_tensor& tensor);
  Status Run();
  Result<linnet_tensor> Output(size_t index) const;
  void ResetState() {
    outputs_.clear();
    state_.Reset();
  }
  Status SetState(size_t index, const linnet_tensor& tensor);
  Result<linnet_tensor> GetState(size_t index);

  const Context& context() const { return context_; }

 private:
  struct InputAxis {
    size_t input;
    int axis;
  };

  // The variables count on from the inputs.
  const linnet_value_info& Declared(size_t input) const;
  Status RunGraph();
  Status CollectOutputs();

  std::shared_ptr<const Model> model_;
  Context context_;
  Executor executor_;
  State state_;
  std::vector<Input> inputs_;
  // The converter relied on these being equal.
  std::vector<std::pair<InputAxis, InputAxis>> tied_axes_;
  // Empty unless the latest run succeeded.
  std::vector<linnet_tensor> outputs_;
  // For outputs that the graph merely passes through, since the caller may free an input after the run.
  std::vector<Slot> passed_through_;
};

}  // namespace linnet

#endif  // RUNTIME_SESSION_SESSION_H_
