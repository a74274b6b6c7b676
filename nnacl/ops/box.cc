// The two operators that know handles. Lists and optionals are vectors of handles, so ordinary operators do the rest.
#include "nnacl/ops/box.h"

#include "nnacl/operator.h"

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

Status Unbox(const Call& call) {
  const Tensor& list = call.input(0);
  if (list.count() != 1) return call.Fail("it needs one element, but is given {}", list.count());
  const Tensor* boxed = call.context->unbox_(call.context, *list.data<int64_t>());
  if (!boxed) return call.Fail("the handle refers to no tensor");
  Tensor& y = call.output();
  if (boxed->dtype() != y.dtype()) return call.Fail("the element is {}, not {}", boxed->dtype(), y.dtype());
  NNACL_TRY(call.AllocateOutput(ShapeOf(*boxed)));
  std::copy_n(boxed->data<std::byte>(), ByteSize(y), y.data<std::byte>());
  return NNACL_OK;
}

NNACL_OPERATOR(Unbox, InferUnbox, Unbox, .summary = "Gives the tensor in a list of one.", .types = DataType_Handle,
               .inputs = {{"list"}}, .outputs = {{"y"}}, .attributes = {kBoxedType}, .data_dependent_shape = true,
               .impure = true);

}  // namespace
}  // namespace nnacl
