// How standalone code calls a reference kernel.
#ifndef NNACL_STANDALONE_REFERENCE_H_
#define NNACL_STANDALONE_REFERENCE_H_

#include "nnacl/core/operator.h"

namespace nnacl::drivers {

struct Reference {
  NnaclKernel kernel;
  OpParameter parameter;
  // The inputs, and then the outputs. One without a type is left out.
  const Tensor* tensors;
  size_t input_count;
};

// `random_state` is for the random operators.
template <size_t kOperands>
[[gnu::noinline]] int RunReference(const Reference& call, const void* const (&operands)[kOperands], void* scratch,
                                   void* random_state = nullptr) {
  Tensor tensors[kOperands], *pointers[kOperands];
  for (size_t i = 0; i < kOperands; ++i) {
    tensors[i] = call.tensors[i];
    tensors[i].data_ = const_cast<void*>(operands[i]);
    pointers[i] = tensors[i].dtype() == DataType_Undefined ? nullptr : &tensors[i];
  }
  OpParameter parameter = call.parameter;
  NnaclContext context{.scratch_ = scratch};
  auto* state = static_cast<uint64_t*>(random_state);
  if (state) context.random_state_ = *state;
  const int status = call.kernel(pointers, call.input_count, pointers + call.input_count, kOperands - call.input_count,
                                 &parameter, &context);
  if (state) *state = context.random_state_;
  return status;
}

}  // namespace nnacl::drivers

#endif  // NNACL_STANDALONE_REFERENCE_H_
