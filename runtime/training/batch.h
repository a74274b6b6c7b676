// The inputs of a trainer. A model with a fixed first axis takes a multiple of it in parts.
#ifndef RUNTIME_TRAINING_BATCH_H_
#define RUNTIME_TRAINING_BATCH_H_

#include <vector>

#include "runtime/session/executor.h"
#include "runtime/session/input.h"
#include "runtime/session/tied_axes.h"

namespace linnet {

class Batch {
 public:
  explicit Batch(Context& context);

  Status Set(size_t index, const linnet_tensor& tensor);

  // These two are for a graph that takes so many of the inputs.
  Result<int64_t> CountParts(size_t inputs) const;
  Status Provide(Executor& executor, size_t inputs, int64_t part) const;

 private:
  Context& context_;
  // Each holds its first part.
  std::vector<Input> inputs_;
  std::vector<int64_t> parts_;
  TiedAxes with_labels_, without_labels_;
};

}  // namespace linnet

#endif  // RUNTIME_TRAINING_BATCH_H_
