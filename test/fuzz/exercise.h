// Puts a model through the C API as a careful application would: with limits, and reading all that it is given.
#ifndef TEST_FUZZ_EXERCISE_H_
#define TEST_FUZZ_EXERCISE_H_

#include <memory>
#include <vector>

#include "fuzz/fuzzer.h"
#include "linnet/trainer.h"
#include "nnacl/core/tensor.h"

namespace linnet::fuzz {

template <typename Handle>
using Owned = std::unique_ptr<Handle, void (*)(Handle*)>;

// Larger tensors would only slow the search.
inline constexpr int64_t kMaxElements = 1 << 18;

// A tensor in memory of exactly its size, so that ASan sees any step beyond it.
class Array {
 public:
  // The values repeat, and without any the elements count from 0. For strings they pick from SomeText.
  Array(const nnacl::Tensor& like, std::span<const double> values);
  Array(Array&&) = default;

  const nnacl::Tensor& tensor() const { return tensor_; }
  Bytes bytes() const { return bytes_; }
  linnet_tensor view() const;

 private:
  std::vector<std::byte> bytes_;
  nnacl::Tensor tensor_;
};

std::string_view SomeText(double number);

// These are null if they are refused. The file outlives the model.
Owned<linnet_model> Load(Bytes file);
Owned<linnet_trainer> MakeTrainer(const linnet_model* model, Dice& dice);

// Runs twice in a new session. Gives the reason why the first run failed, or why it computed nothing.
std::string RunModel(const linnet_model* model, const char* provider, std::span<const Array> inputs, Dice& dice);

// Steps, evaluates, predicts and exports, on inputs that it makes up.
void Train(const linnet_model* model, linnet_trainer* trainer, Dice& dice);

// Runs on inputs that it makes up, and trains a training file. False if the file is refused.
bool Exercise(Bytes file, Dice& dice);

}  // namespace linnet::fuzz

#endif  // TEST_FUZZ_EXERCISE_H_
