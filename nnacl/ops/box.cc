// The operators that know handles. Lists and optionals are vectors of handles, so ordinary operators do the rest.
#include "nnacl/ops/box.h"

#include "nnacl/operator.h"
#include "nnacl/ops/attributes.h"
#include "nnacl/ops/concat.h"

namespace nnacl {
namespace {

Status InferBox(const Call& call) {
  call.SetType(DataType_Handle);
  return call.SetShape({1});
}

Status Box(const Call& call) {
  const Tensor* copy = call.context->box_(call.context, &call.input(0), call.output().data<int64_t>());
  return copy ? NNACL_OK : NNACL_OUT_OF_MEMORY;
}

NNACL_OPERATOR(Box, InferBox, Box, .summary = "Makes a list of one tensor.", .types = kAnyType, .inputs = {{"x"}},
               .outputs = {{"list"}}, .impure = true);

Status InferUnbox(const Call& call) {
  const int64_t dtype = call.Get(kBoxedType);
  if (dtype < 0 || dtype >= DataType_END || !kAnyType.contains(static_cast<DataType>(dtype))) {
    return call.Fail("{} is not a type", dtype);
  }
  call.SetType(static_cast<DataType>(dtype));
  return NNACL_INFER_INVALID;
}

Status FindElement(const Call& call, int64_t index, Tensor& element) {
  const Tensor* boxed = call.context->unbox_(call.context, call.input(0).data<int64_t>()[index]);
  if (!boxed) return call.Fail("the handle refers to no tensor");
  element = *boxed;
  const DataType dtype = call.output().dtype();
  return element.dtype() == dtype ? NNACL_OK : call.Fail("the element is {}, not {}", element.dtype(), dtype);
}

Status Unbox(const Call& call) {
  const Tensor& list = call.input(0);
  if (list.count() != 1) return call.Fail("it needs one element, but is given {}", list.count());
  Tensor element;
  NNACL_TRY(FindElement(call, 0, element));
  NNACL_TRY(call.AllocateOutput(ShapeOf(element)));
  std::copy_n(element.data<std::byte>(), ByteSize(element), call.output().data<std::byte>());
  return NNACL_OK;
}

NNACL_OPERATOR(Unbox, InferUnbox, Unbox, .summary = "Gives the tensor in a list of one.", .types = DataType_Handle,
               .inputs = {{"list"}}, .outputs = {{"y"}}, .attributes = {kBoxedType}, .data_dependent_shape = true,
               .impure = true);

Status InferStack(const Call& call) {
  const Status status = InferUnbox(call);
  NNACL_TRY(call.ReserveScratch({call.input(0).count(), sizeof(Tensor) + sizeof(void*)}));
  return status;
}

Status Stack(const Call& call) {
  const std::span parts(call.scratch<Tensor>(), call.input(0).count());
  const std::span pointers(reinterpret_cast<const Tensor**>(parts.data() + parts.size()), parts.size());
  if (parts.empty()) return call.Fail("the list is empty");
  for (int64_t i = 0; i < std::ssize(parts); ++i) {
    NNACL_TRY(FindElement(call, i, parts[i]));
    pointers[i] = &parts[i];
    if (!call.Get(kNewAxis)) continue;
    int axis = 0;
    NNACL_TRY(call.ResolveAxis(call.Get(kAxis), parts[i].rank() + 1, axis));
    Shape shape = ShapeOf(parts[i]);
    shape.insert(axis, 1);
    NNACL_TRY(call.SetShape(shape));
    AssignShape(parts[i], shape);
  }
  Call concat = call;
  concat.inputs = pointers;
  NNACL_TRY(InferConcat(concat));
  NNACL_TRY(call.AllocateOutput(ShapeOf(call.output())));
  return Concatenate(concat);
}

NNACL_OPERATOR(TensorListStack, InferStack, Stack, .summary = "Joins the tensors of a list along an axis.",
               .types = DataType_Handle, .inputs = {{"list"}}, .outputs = {{"y"}},
               .attributes = {kBoxedType, kAxis, kNewAxis}, .data_dependent_shape = true, .impure = true);

}  // namespace
}  // namespace nnacl
