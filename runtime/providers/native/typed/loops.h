// The elementwise primitives that Map lacks, as one or two loops over elements of any type.
#ifndef RUNTIME_PROVIDERS_NATIVE_TYPED_LOOPS_H_
#define RUNTIME_PROVIDERS_NATIVE_TYPED_LOOPS_H_

#include "runtime/dispatch/kernel.h"

namespace linnet::native {

struct Loop {
  // Stands for the result of the loop before.
  static constexpr int kPrevious = -1;

  nnacl::LoopKey key;
  // Inputs of the step.
  std::array<int, nnacl::kMaxLoopInputs> operands;
  int operand_count;
};

// Empty if the call has none.
std::vector<Loop> LoopsOf(const nnacl::Call& call);

}  // namespace linnet::native

#endif  // RUNTIME_PROVIDERS_NATIVE_TYPED_LOOPS_H_
