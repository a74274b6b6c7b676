// The outputs of a session, in its own memory or in the caller's.
#ifndef RUNTIME_SESSION_OUTPUTS_H_
#define RUNTIME_SESSION_OUTPUTS_H_

#include "runtime/session/executor.h"

namespace linnet {

class Outputs {
 public:
  // `main` runs the model's main graph.
  explicit Outputs(Executor& main);

  // Memory without an address takes the loan back. An offer that is too small is passed over.
  Status Lend(size_t index, std::span<std::byte> memory, bool is_offer);

  // Before a run, once the graph has its inputs: lets its plans write into the caller's memory where they safely can.
  Status Provide();
  // After one that succeeds.
  Status Collect();
  // Last, since it may write over an input: copies what is not in the caller's memory yet.
  void Deliver();
  void Clear() { tensors_.clear(); }
  void Trim();

  // Empty unless the latest run succeeded.
  std::span<const linnet_tensor> tensors() const { return tensors_; }
  // Whether the address lies in one of them, and in the session's memory.
  bool Owns(const void* data) const;

 private:
  Executor& main_;
  const Model& model_;
  std::vector<Slot*> slots_;
  std::vector<std::span<std::byte>> loans_;
  std::vector<uint8_t> is_offer_;
  // For outputs that the graph merely passes through: after the run, an input may be freed, or the file rewritten.
  std::vector<Slot> passed_through_;
  std::vector<linnet_tensor> tensors_;
};

}  // namespace linnet

#endif  // RUNTIME_SESSION_OUTPUTS_H_
