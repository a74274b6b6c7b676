// The converted models of test/golden, which have the parts that only the converter can make, and inputs for them.
#ifndef TEST_RUNTIME_GOLDEN_H_
#define TEST_RUNTIME_GOLDEN_H_

#include "models.h"

namespace linnet::test {

// Of the present format: "flow.lnt".
std::string GoldenPath(const std::string& name);
// Those for inference.
std::vector<std::string> GoldenModels();

// A tensor for each input of a model, in which each open size is `length`.
class Feed {
 public:
  explicit Feed(const api::Model& model, int64_t length = 3);

  // With linnet_session_set_input or linnet_trainer_set_input. It allocates nothing of its own.
  template <typename Handle, typename Setter>
  linnet_status Give(Handle* handle, Setter set) const {
    linnet_status status = LINNET_OK;
    for (size_t i = 0; i < tensors_.size() && status == LINNET_OK; ++i) status = set(handle, i, &tensors_[i]);
    return status;
  }
  linnet_status Run(linnet_session* session) const;

 private:
  std::deque<File> memory_;
  std::vector<TensorView> tensors_;
};

// Its shape and its elements, also those of text and lists.
std::string Contents(const TensorView& tensor);
// Those of all outputs and all the state.
std::string Results(const api::Model& model, linnet_session* session);

}  // namespace linnet::test

#endif  // TEST_RUNTIME_GOLDEN_H_
