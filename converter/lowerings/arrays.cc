// Lowers tensor arrays onto lists. A flow is the list as the writes so far have left it.

#include "converter/ir/lowering.h"
#include "converter/ir/operands.h"
#include "nnacl/ops/control/box.h"

namespace linnet::converter {
namespace {

Value Zeros(const Integers& shape, const Value& count, int64_t dtype) {
  return Emit(PrimType_TensorListReserve, {Constant(shape), count}, {{nnacl::kBoxedType, dtype}});
}

Values LowerArray(const Draft& draft) {
  const std::span shape = draft.Get(nnacl::kElementShape);
  const Value list =
      Zeros(draft.attributes.Has(nnacl::kElementShape) ? Integers(shape.begin(), shape.end()) : Integers{-1},
            draft.input(0), draft.Get(nnacl::kBoxedType));
  return {list, list};
}

Value LowerWrite(const Draft& draft) {
  // The first write's flow may be any tensor, as TensorFlow's is a number.
  const Value flow = draft.input(3), list = flow && flow.dtype() == DataType_Handle ? flow : draft.input(0);
  const Value index = OnlyElement(draft.input(1)), item = draft.input(2);
  const Value room = Zeros({-1}, Max(index + 1 - Emit(PrimType_Size, {list}), 0), item.dtype());
  return Emit(PrimType_TensorListSetItem, {Concat({list, room}, 0), index, item});
}

Value LowerRead(const Draft& draft) {
  return Emit(PrimType_TensorListGetItem, {draft.input(draft.input(2) ? 2 : 0), draft.input(1)}, draft.attributes);
}

const Lowerings kArraysLowerings{
    {PrimType_TensorArray, LowerArray, {PrimType_TensorListReserve}},
    {PrimType_TensorArrayRead, LowerRead, {PrimType_TensorListGetItem}},
    {PrimType_TensorArrayWrite, LowerWrite, {PrimType_TensorListReserve, PrimType_Concat, PrimType_TensorListSetItem}},
};

}  // namespace
}  // namespace linnet::converter
