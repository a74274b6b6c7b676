// A session's variables. A run that fails leaves them as they were.
#ifndef RUNTIME_SESSION_STATE_H_
#define RUNTIME_SESSION_STATE_H_

#include "runtime/session/executor.h"

namespace linnet {

class State {
 public:
  // `main` runs the model's main graph.
  explicit State(Executor& main);

  // Goes back to the values in the file.
  void Reset();
  // Cuts each cache of the decoder's own tokens to that length.
  Status Truncate(size_t length);
  // `value` fits the variable's declaration.
  void Set(size_t index, const Tensor& value);
  // The value in the order in which it is stored.
  Tensor Stored(size_t index) const { return variables_[index].Current(); }
  // Goes back to a copy of that. It allocates nothing, and takes the copy's memory.
  void Restore(size_t index, Slot& earlier);
  // Row-major. It lasts until the variable changes.
  Tensor Get(size_t index);
  // Frees all but the values.
  void Trim();

  // Before a run: gives the graph the current values.
  void Provide();
  // After one that succeeds: takes the next values. What the run's outputs share with the old ones lasts until the next
  // Commit.
  Status Commit();

 private:
  struct Variable {
    Tensor Current() const;

    const Value& declared;
    // Of the main graph's input, and of its output. The input's storage holds the value.
    Slot &present, &next;
    Tensor value;
    // A copy goes here first, since one variable's next value may lie in another's present one.
    Buffer spare;
    // Whether `next` is no input, and no other variable's next value.
    bool has_own_slot;
    bool takes_result = false, has_grown = false;
  };

  // Without data, `value` stands for zeros.
  static void CopyToSpare(Variable& variable, const Tensor& value);
  static void Adopt(Variable& variable, nnacl::Dims shape, Buffer& memory);

  const Model& model_;
  std::vector<Variable> variables_;
};

}  // namespace linnet

#endif  // RUNTIME_SESSION_STATE_H_
