#include "runtime/providers/native/driven.h"

namespace linnet::native::inline LINNET_ELEMENT {

int DrivenKernel::AddOperands(std::initializer_list<const Tensor*> tensors) {
  for (const Tensor* tensor : tensors) {
    operands_.push_back(tensor);
    addresses_.push_back(nullptr);
  }
  return static_cast<int>(operands_.size() - tensors.size());
}

void DrivenKernel::AddOperandsOf(const Step& step) {
  for (size_t i = 0; i < step.op->inputs.size(); ++i) AddOperands({step.call().optional_input(i)});
  AddOperands({step.outputs[0]});
}

void* DrivenKernel::Allocate(size_t bytes) {
  return bytes == 0 ? nullptr : tables_.emplace_back(std::make_unique<std::byte[]>(bytes)).get();
}

void DrivenKernel::Threads::ForEach(int64_t tasks, Task task, const void* closure) const {
  kernel_.ForEach(workspace_, tasks, [&](int64_t index, Element* scratch) {
    task(closure, index, reinterpret_cast<std::byte*>(scratch));
  });
}

}  // namespace linnet::native::inline LINNET_ELEMENT
