#include "nnacl/core/call.h"

#include "nnacl/core/operator.h"

namespace nnacl {

Status Call::SetShape(Dims shape, size_t output) const {
  if (shape.size() > kMaxRank) return Fail("the result would have more than {} axes", kMaxRank);
  if (!IsValidShape(shape)) return Fail("the result would have shape {}, which is negative or too large", shape);
  if (Tensor* tensor = optional_output(output)) AssignShape(*tensor, shape);
  return NNACL_OK;
}

void Call::SetType(DataType dtype, size_t output) const {
  if (Tensor* tensor = optional_output(output)) tensor->data_type_ = dtype;
}

Status Call::NeedValues(std::initializer_list<size_t> indices) const {
  for (const size_t index : indices) {
    const Tensor* tensor = optional_input(index);
    if (tensor && !tensor->data_ && tensor->count() > 0) return NNACL_INFER_INVALID;
  }
  return NNACL_OK;
}

Status Call::ResolveAxis(int64_t axis, int rank, int& resolved) const {
  if (axis < -rank || axis >= rank) {
    const Status status = Fail("axis {} is out of range for rank {}", axis, rank);
    AppendDeclaration(parameter->message_, *FindOperator(type()));
    return status;
  }
  resolved = static_cast<int>(axis < 0 ? axis + rank : axis);
  return NNACL_OK;
}

Status Call::ReserveScratch(std::initializer_list<int64_t> factors) const {
  if (!IsValidShape({factors.begin(), factors.size()})) return Fail("it would need too much scratch memory");
  parameter->scratch_size_ = 1;
  for (const int64_t factor : factors) parameter->scratch_size_ *= static_cast<size_t>(factor);
  return NNACL_OK;
}

Status Call::AllocateOutput(Dims shape, size_t output) const {
  NNACL_TRY(SetShape(shape, output));
  if (!optional_output(output)) return NNACL_OK;
  return context->allocate_output_(context, output) ? NNACL_OK : NNACL_OUT_OF_MEMORY;
}

Status Call::AllocateBytes(size_t size, char*& bytes) const {
  bytes = static_cast<char*>(context->allocate_(context, size + 1));
  return bytes ? NNACL_OK : NNACL_OUT_OF_MEMORY;
}

Status Call::FailWith(const char* format, std::initializer_list<Printable> arguments) const {
  if (parameter->message_) {
    parameter->message_[0] = '\0';
    AppendMessage(parameter->message_, format, arguments);
  }
  return NNACL_ERR;
}

}  // namespace nnacl
