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
  // Before a run: gives the graph the current values.
  void Provide() const;
  // After it: takes the next values. What the run's outputs share with the old ones lasts until the next Commit.
  Status Commit();

 private:
  const Value& Declared(size_t variable) const {
    return main_.graph().values[main_.graph().inputs[first_input_ + variable]];
  }

  Executor& main_;
  size_t first_input_, first_output_;
  std::vector<Tensor> current_;
  // The two take turns, since one variable's next value may lie in another's present one.
  std::array<std::vector<Slot>, 2> memory_;
};

}  // namespace linnet

#endif  // RUNTIME_SESSION_STATE_H_
