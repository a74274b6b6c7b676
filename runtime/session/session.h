// One user of a model: its inputs, plans, memory and threads.
#ifndef RUNTIME_SESSION_SESSION_H_
#define RUNTIME_SESSION_SESSION_H_

#include "runtime/session/executor.h"
#include "runtime/session/input.h"
#include "runtime/session/outputs.h"
#include "runtime/session/state.h"
#include "runtime/session/tied_axes.h"

namespace linnet {

class Session {
 public:
  Session(std::shared_ptr<const Model> model, const SessionOptions& options, const nnacl::Kernels& kernels);

  Status SetInput(size_t index, const linnet_tensor& tensor);
  // Unsets an input, and lends memory in which the caller can make its next value.
  Result<Buffer*> MemoryForInput(size_t index);
  Status UseDefault(size_t index);
  Status SetOutput(size_t index, std::span<std::byte> memory, bool is_offer = false);
  Status Run();
  Status Prepare(bool lock);
  void Trim();
  Result<linnet_tensor> Output(size_t index) const;
  Status ResetState();
  Status Truncate(size_t length);
  Status SetState(size_t index, const linnet_tensor& tensor);
  Result<linnet_tensor> GetState(size_t index);

  Context& context() { return context_; }
  const Context& context() const { return context_; }

 private:
  Status RunGraph();
  Status RunInEitherPrecision();
  Status Compute();
  Status WarmUp();

  std::shared_ptr<const Model> model_;
  Context context_;
  Executor executor_;
  State state_;
  std::vector<Input> inputs_;
  TiedAxes tied_axes_;
  Outputs outputs_{executor_};
};

}  // namespace linnet

#endif  // RUNTIME_SESSION_SESSION_H_
