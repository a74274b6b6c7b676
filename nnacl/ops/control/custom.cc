// Hands a node to the application's own rule and kernel.
#include "nnacl/ops/control/custom.h"

#include "nnacl/core/operator.h"
#include "nnacl/custom_register.h"

namespace nnacl {
namespace {

template <typename Function>
Status Delegate(const Call& call, const Function& function) {
  const std::string_view name = call.Get(kCustomName);
  const NnaclCustomOperator* op = NnaclFindCustom(name.data(), name.size());
  if (!op) return call.Fail("the custom operator {} is not registered", name);
  char* const message = call.parameter->message_;
  if (message) message[0] = '\0';
  call.parameter->user_data_ = op->user_data_;
  const int status = function(*op, const_cast<Tensor**>(call.outputs.data()));
  if (status == NNACL_OK || status == NNACL_OUT_OF_MEMORY || (status == NNACL_INFER_INVALID && !call.context)) {
    return static_cast<Status>(status);
  }
  return message && message[0] != '\0' ? NNACL_ERR : call.Fail("{} failed with status {}", name, status);
}

Status InferCustom(const Call& call) {
  NNACL_TRY(Delegate(call, [&](const NnaclCustomOperator& op, Tensor** outputs) {
    return op.infer_(call.inputs.data(), call.inputs.size(), outputs, call.outputs.size(), call.parameter);
  }));
  for (size_t i = 0; i < call.outputs.size(); ++i) {
    if (call.output(i).shape_size_ > kMaxRank) return call.SetShape(Shape::Filled(kMaxRank + 1, 1));
    NNACL_TRY(call.SetShape(Shape(ShapeOf(call.output(i))), i));
  }
  return NNACL_OK;
}

Status RunCustom(const Call& call) {
  NNACL_TRY(Delegate(call, [&](const NnaclCustomOperator& op, Tensor** outputs) {
    return op.kernel_(call.inputs.data(), call.inputs.size(), outputs, call.outputs.size(), call.parameter,
                      call.context);
  }));
  const bool has_memory = std::ranges::all_of(call.outputs, &Tensor::data_);
  return has_memory ? NNACL_OK : call.Fail("{} did not call allocate_output_ for each output", call.Get(kCustomName));
}

NNACL_OPERATOR(Custom, InferCustom, RunCustom, .summary = "Runs a [custom operator](custom-operators.md).",
               .types = kAnyType, .inputs = {{"inputs", kOptional | kVariadic, kAnyType}},
               .outputs = {{"outputs", kVariadic}}, .attributes = {kCustomName}, .data_dependent_shape = true,
               .impure = true);

}  // namespace
}  // namespace nnacl
