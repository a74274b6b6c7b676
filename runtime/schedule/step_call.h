// A step of a schedule as a call, to ask the kernels about it before they are bound.
#ifndef RUNTIME_SCHEDULE_STEP_CALL_H_
#define RUNTIME_SCHEDULE_STEP_CALL_H_

#include <deque>

#include "runtime/schedule/schedule.h"

namespace linnet {

// Null unless it is known. For a narrowed constant, these are still the float32 numbers.
inline const std::byte* KnownData(const Schedule& schedule, const Schedule::Memory& memory, const Graph& graph) {
  using enum Schedule::Memory::Kind;
  if (memory.kind == kFolded) return schedule.folded.data() + memory.place;
  return memory.kind == kConstant ? graph.values[memory.place].tensor.data<std::byte>() : nullptr;
}

// Its tensors are copies of the operands as they are now, with the data that is known.
class StepCall {
 public:
  StepCall(const Schedule& schedule, const Schedule::Step& step, const ScheduleRequest& request)
      : parameter_(ParameterOf(schedule, step, request)) {
    const auto resolve = [&](int index) -> Tensor* {
      if (index == Schedule::kNone) return nullptr;
      const Schedule::Operand& operand = schedule.operands[index];
      Tensor& tensor = tensors_.emplace_back(operand.tensor);
      if (const std::byte* data = KnownData(schedule, schedule.MemoryOf(index), request.graph))
        tensor.data_ = const_cast<std::byte*>(data) + operand.offset;
      return &tensor;
    };
    for (const int input : step.inputs) inputs_.push_back(resolve(input));
    for (const int output : step.outputs) outputs_.push_back(resolve(output));
  }

  nnacl::Call call() { return {inputs_, outputs_, &parameter_}; }

 private:
  OpParameter parameter_;
  std::deque<Tensor> tensors_;
  std::vector<const Tensor*> inputs_;
  std::vector<Tensor*> outputs_;
};

}  // namespace linnet

#endif  // RUNTIME_SCHEDULE_STEP_CALL_H_
