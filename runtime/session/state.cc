#include "runtime/session/state.h"

namespace linnet {

State::State(Executor& main)
    : main_(main),
      first_input_(main.context().model.inputs.size()),
      first_output_(main.context().model.outputs.size()),
      current_(main.graph().inputs.size() - first_input_) {
  for (std::vector<Slot>& slots : memory_) {
    while (slots.size() < current_.size()) slots.emplace_back(main.context().allocator);
  }
  Reset();
}

void State::Reset() {
  for (size_t i = 0; i < current_.size(); ++i) current_[i] = Declared(i).tensor;
}

void State::Provide() const {
  for (size_t i = 0; i < current_.size(); ++i) main_.input(first_input_ + i) = current_[i];
}

Status State::Commit() {
  for (size_t i = 0; i < current_.size(); ++i) {
    const Tensor& next = main_.output(first_output_ + i);
    if (!nnacl::SameShape(next, current_[i]))
      return Error(Code::kInvalidModel, "the variable ", Quoted(Declared(i).name), " would change its shape");
    memory_[0][i].Store(next);
  }
  for (size_t i = 0; i < current_.size(); ++i) current_[i] = memory_[0][i].tensor;
  std::swap(memory_[0], memory_[1]);
  return {};
}

}  // namespace linnet
