// The operators that know handles. Lists and optionals are vectors of handles, so ordinary operators do the rest.
#include "nnacl/ops/control/box.h"

#include "nnacl/core/strided.h"
#include "nnacl/ops/common/indices.h"
#include "nnacl/ops/tensor/concat.h"
#include "nnacl/ops/tensor/parts.h"

namespace nnacl {
namespace {

// TensorFlow gives its list operators the shape of an item, with -1 for what it does not know.
constexpr Operand kShapeHint{"element_shape", kOptional, kIndices};

Status ReadItemShape(const Call& call, size_t input, Shape& shape) {
  NNACL_TRY(ReadList(call, input, shape));
  std::ranges::replace(shape, -1, 0);
  return IsValidShape(shape) ? NNACL_OK : call.Fail("an item cannot have the shape {}", shape);
}

Status InferBox(const Call& call) {
  call.SetType(DataType_Handle);
  return call.SetShape({1});
}

Status BoxAt(const Call& call, const Tensor& tensor, int64_t index) {
  return call.context->box_(call.context, &tensor, call.output().data<int64_t>() + index) ? NNACL_OK
                                                                                          : NNACL_OUT_OF_MEMORY;
}

Status Box(const Call& call) { return BoxAt(call, call.input(0), 0); }

NNACL_OPERATOR(Box, InferBox, Box, .summary = "Makes a list of one tensor.", .types = kAnyType, .inputs = {{"x"}},
               .outputs = {{"list"}}, .impure = true);

Status ReadBoxedType(const Call& call, DataType& dtype) {
  const int64_t number = call.Get(kBoxedType);
  if (number < 0 || number >= DataType_END || !kAnyType.contains(static_cast<DataType>(number)))
    return call.Fail("{} is not a type", number);
  dtype = static_cast<DataType>(number);
  return NNACL_OK;
}

Status InferUnbox(const Call& call) {
  NNACL_TRY(ReadBoxedType(call, call.output().data_type_));
  return NNACL_INFER_INVALID;
}

Status FindElement(const Call& call, int64_t index, Tensor& element) {
  const Tensor* boxed = call.context->unbox_(call.context, call.input(0).data<int64_t>()[index]);
  if (!boxed) return call.Fail("the handle refers to no tensor");
  element = *boxed;
  const DataType dtype = call.output().dtype();
  return element.dtype() == dtype ? NNACL_OK : call.Fail("the element is {}, not {}", element.dtype(), dtype);
}

Status CopyElement(const Call& call, int64_t index) {
  Tensor element;
  NNACL_TRY(FindElement(call, index, element));
  NNACL_TRY(call.AllocateOutput(ShapeOf(element)));
  std::copy_n(element.data<std::byte>(), ByteSize(element), call.output().data<std::byte>());
  return NNACL_OK;
}

Status Unbox(const Call& call) {
  const int64_t count = call.input(0).count();
  return count == 1 ? CopyElement(call, 0) : call.Fail("it needs one element, but is given {}", count);
}

NNACL_OPERATOR(Unbox, InferUnbox, Unbox, .summary = "Gives the tensor in a list of one.", .types = DataType_Handle,
               .inputs = {{"list"}}, .outputs = {{"y"}}, .attributes = {kBoxedType}, .data_dependent_shape = true,
               .impure = true);

Status InferStack(const Call& call) {
  const Status status = InferUnbox(call);
  NNACL_TRY(call.ReserveScratch({call.input(0).count(), sizeof(Tensor) + sizeof(void*)}));
  return status;
}

Status StackNothing(const Call& call) {
  if (!call.optional_input(1) || !call.Get(kNewAxis)) return call.Fail("the list is empty");
  Shape shape;
  int axis = 0;
  NNACL_TRY(ReadItemShape(call, 1, shape));
  NNACL_TRY(call.ResolveAxis(call.Get(kFirstAxis), shape.size() + 1, axis));
  shape.insert(axis, 0);
  return call.AllocateOutput(shape);
}

Status Stack(const Call& call) {
  const std::span parts(call.scratch<Tensor>(), call.input(0).count());
  const std::span pointers(reinterpret_cast<const Tensor**>(parts.data() + parts.size()), parts.size());
  if (parts.empty()) return StackNothing(call);
  for (int64_t i = 0; i < std::ssize(parts); ++i) {
    NNACL_TRY(FindElement(call, i, parts[i]));
    pointers[i] = &parts[i];
    if (!call.Get(kNewAxis)) continue;
    int axis = 0;
    NNACL_TRY(call.ResolveAxis(call.Get(kFirstAxis), parts[i].rank() + 1, axis));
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

NNACL_OPERATOR(TensorListStack, InferStack, Stack,
               .summary = "Joins the tensors of a list along an axis. Only an empty list needs their shape.",
               .types = DataType_Handle, .inputs = {{"list"}, kShapeHint}, .outputs = {{"y"}},
               .attributes = {kBoxedType, kFirstAxis, kNewAxis}, .data_dependent_shape = true, .impure = true);

Status CheckItemIndex(const Call& call) {
  return call.input(0).rank() == 1 ? CheckSingle(call, {1})
                                   : call.Fail("a list has one axis, not the shape {}", call.input(0));
}

Status InferGetItem(const Call& call) {
  const Status status = InferUnbox(call);
  NNACL_TRY(CheckItemIndex(call));
  return status;
}

Status GetItem(const Call& call) {
  int64_t index = 0;
  NNACL_TRY(ResolveIndex(call, call.input(1), 0, call.input(0), 0, index));
  return CopyElement(call, index);
}

NNACL_OPERATOR(TensorListGetItem, InferGetItem, GetItem, .summary = "Gives the tensor at an index of a list.",
               .types = DataType_Handle, .inputs = {{"list"}, {"index", 0, kIndices}, kShapeHint},
               .outputs = {{"item"}}, .attributes = {kBoxedType}, .data_dependent_shape = true, .impure = true);

Status InferSetItem(const Call& call) {
  NNACL_TRY(CheckItemIndex(call));
  return InferLikeInput(call);
}

Status SetItem(const Call& call) {
  int64_t index = 0;
  NNACL_TRY(ResolveIndex(call, call.input(1), 0, call.input(0), 0, index));
  NNACL_TRY(CopyInput(call));
  return BoxAt(call, call.input(2), index);
}

NNACL_OPERATOR(TensorListSetItem, InferSetItem, SetItem, .summary = "Gives a list with another tensor at an index.",
               .types = DataType_Handle, .inputs = {{"list"}, {"index", 0, kIndices}, {"item", 0, kAnyType}},
               .outputs = {{"list", kLikeInput}}, .impure = true);

Status InferFromTensor(const Call& call) {
  call.SetType(DataType_Handle);
  return call.input(0).rank() > 0 ? call.SetShape({call.input(0).dim(0)}) : call.Fail("a scalar has no rows");
}

Status FromTensor(const Call& call) {
  const Tensor& x = call.input(0);
  Tensor row = MakeTensor(x.dtype(), ShapeOf(x).subspan(1));
  for (int64_t i = 0; i < x.dim(0); ++i) {
    row.data_ = static_cast<std::byte*>(x.data_) + i * ByteSize(row);
    NNACL_TRY(BoxAt(call, row, i));
  }
  return NNACL_OK;
}

NNACL_OPERATOR(TensorListFromTensor, InferFromTensor, FromTensor, .summary = "Makes a list of the rows of a tensor.",
               .types = kAnyType, .inputs = {{"x"}, kShapeHint}, .outputs = {{"list"}}, .impure = true);

Status DescribeZeros(const Call& call, Tensor& zeros) {
  DataType dtype = DataType_Undefined;
  Shape shape;
  NNACL_TRY(ReadBoxedType(call, dtype));
  NNACL_TRY(ReadItemShape(call, 0, shape));
  zeros = MakeTensor(dtype, shape);
  return NNACL_OK;
}

Status InferReserve(const Call& call) {
  call.SetType(DataType_Handle);
  NNACL_TRY(CheckSingle(call, {1}));
  NNACL_TRY(call.NeedValues({1}));
  Tensor zeros;
  NNACL_TRY(DescribeZeros(call, zeros));
  NNACL_TRY(call.ReserveScratch({zeros.count(), static_cast<int64_t>(SizeOf(zeros.dtype()))}));
  return call.SetShape({IndexAt(call.input(1), 0)});
}

Status Reserve(const Call& call) {
  Tensor zeros;
  NNACL_TRY(DescribeZeros(call, zeros));
  zeros.data_ = call.scratch<std::byte>();
  std::fill_n(zeros.data<std::byte>(), ByteSize(zeros), std::byte{0});
  const std::span handles(call.output().data<int64_t>(), call.output().count());
  if (handles.empty()) return NNACL_OK;
  NNACL_TRY(BoxAt(call, zeros, 0));
  std::ranges::fill(handles, int64_t{handles[0]});
  return NNACL_OK;
}

NNACL_OPERATOR(TensorListReserve, InferReserve, Reserve,
               .summary = "Makes a list of zeros of one shape, in which a size of -1 counts as 0.",
               .types = DataType_Handle, .inputs = {{"element_shape", kValue, kIndices}, {"count", kValue, kIndices}},
               .outputs = {{"list"}}, .attributes = {kBoxedType}, .impure = true);

// An array is a list, and its flow is that list as the writes so far have left it.
Status InferArray(const Call& call) {
  for (size_t i = 0; i < call.outputs.size(); ++i) call.SetType(DataType_Handle, i);
  NNACL_TRY(CheckSingle(call, {call.type() == PrimType_TensorArray ? 0U : 1U}));
  return NNACL_INFER_INVALID;
}

NNACL_LOWERED_OPERATOR(TensorArray, InferArray, .summary = "Makes an array of zeros, and its first flow.",
                       .types = kIndices, .inputs = {{"size"}}, .outputs = {{"handle"}, {"flow", kOptional}},
                       .attributes = {kBoxedType, kElementShape});
NNACL_LOWERED_OPERATOR(
    TensorArrayWrite, InferArray,
    .summary = "Writes an item after the writes of `flow`. A write past the end lengthens the array.",
    .types = kAnyType,
    .inputs = {{"handle", 0, DataType_Handle}, {"index", 0, kIndices}, {"value"}, {"flow", kOptional, kAnyType}},
    .outputs = {{"flow"}});
NNACL_LOWERED_OPERATOR(TensorArrayRead, InferGetItem, .summary = "Reads an item after the writes of `flow`.",
                       .types = DataType_Handle, .inputs = {{"handle"}, {"index", 0, kIndices}, {"flow", kOptional}},
                       .outputs = {{"value"}}, .attributes = {kBoxedType});

}  // namespace
}  // namespace nnacl
