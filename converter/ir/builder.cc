#include "converter/ir/builder.h"

#include "converter/ir/permutation.h"
#include "nnacl/ops/common/attributes.h"
#include "nnacl/ops/math/cast.h"
#include "nnacl/ops/tensor/reshape.h"
#include "nnacl/ops/tensor/shape.h"
#include "nnacl/ops/tensor/transpose.h"

namespace linnet::converter {

IntVector::IntVector(std::initializer_list<Value> pieces) {
  Values vectors;
  for (const Value& piece : pieces) {
    const Value wide = Cast(piece, DataType_Int64);
    vectors.push_back(wide.has_rank() && wide.rank() == 1 ? wide : Reshape(wide, Integers{-1}));
  }
  value = vectors.empty() ? Constant(Integers{}) : Concat(vectors, 0);
}

Value Scalar(DataType dtype, const Value& number) {
  const Value converted = Cast(number, dtype);
  return Constant(dtype, {}, converted.tensor().data_);
}

Value Cast(const Value& x, DataType dtype) {
  return x.dtype() == dtype ? x : Emit(PrimType_Cast, {x}, {{nnacl::kTo, dtype}});
}

Value operator+(const Value& a, const Value& b) { return Emit(PrimType_AddFusion, {a, b}); }
Value operator-(const Value& a, const Value& b) { return Emit(PrimType_SubFusion, {a, b}); }
Value operator*(const Value& a, const Value& b) { return Emit(PrimType_MulFusion, {a, b}); }
Value operator/(const Value& a, const Value& b) { return Emit(PrimType_DivFusion, {a, b}); }
Value operator-(const Value& x) { return Emit(PrimType_Neg, {x}); }
Value Min(const Value& a, const Value& b) { return Emit(PrimType_Minimum, {a, b}); }
Value Max(const Value& a, const Value& b) { return Emit(PrimType_Maximum, {a, b}); }
Value Equal(const Value& a, const Value& b) { return Emit(PrimType_Equal, {a, b}); }
Value Less(const Value& a, const Value& b) { return Emit(PrimType_Less, {a, b}); }
Value Greater(const Value& a, const Value& b) { return Emit(PrimType_Greater, {a, b}); }
Value Not(const Value& x) { return Emit(PrimType_LogicalNot, {x}); }
Value And(const Value& a, const Value& b) { return Emit(PrimType_LogicalAnd, {a, b}); }
Value Or(const Value& a, const Value& b) { return Emit(PrimType_LogicalOr, {a, b}); }
Value Select(const Value& condition, const Value& a, const Value& b) {
  return Emit(PrimType_Select, {condition, a, b});
}
Value Exp(const Value& x) { return Emit(PrimType_ExpFusion, {x}); }
Value Log(const Value& x) { return Emit(PrimType_Log, {x}); }
Value Sqrt(const Value& x) { return Emit(PrimType_Sqrt, {x}); }
Value MatMul(const Value& a, const Value& b) { return Emit(PrimType_MatMulFusion, {a, b}); }

Value ShapeOf(const Value& x) { return Emit(PrimType_Shape, {x}); }

Value ShapeOf(const Value& x, int64_t start, int64_t end) {
  return Emit(PrimType_Shape, {x}, {{nnacl::kStart, start}, {nnacl::kEnd, end}});
}

Value SizeOf(const Value& x, int64_t axis) {
  if (x.has_rank()) axis = x.axis(axis);
  if (axis >= nnacl::kMaxRank) Fail("axis ", axis, " is out of range");
  return ShapeOf(x, axis, axis == -1 ? INT64_MAX : axis + 1);
}

Value Reshape(const Value& x, const IntVector& shape) { return Emit(PrimType_Reshape, {x, shape.value}); }

Value ReshapeExactly(const Value& x, const IntVector& shape) {
  return Emit(PrimType_Reshape, {x, shape.value}, {{nnacl::kAllowZero, true}});
}

Value Squeeze(const Value& x, const IntVector& axes) { return Emit(PrimType_Squeeze, {x, axes.value}); }

Value Unsqueeze(const Value& x, const IntVector& axes) { return Emit(PrimType_Unsqueeze, {x, axes.value}); }

Value Transpose(const Value& x, const Integers& perm) {
  if (!x.has_rank()) return Emit(PrimType_Transpose, {x}, {{nnacl::kPerm, perm}});
  const Integers axes = Iota(x.rank());
  const Integers order = perm.empty() ? Integers(axes.rbegin(), axes.rend()) : perm;
  return order == axes ? x : Emit(PrimType_Transpose, {x}, {{nnacl::kPerm, order}});
}

Value ChannelsLast(const Value& x) { return Transpose(x, MovingLast(x.axis(1), x.rank())); }

Value ChannelsFirst(const Value& x) { return Transpose(x, Inverse(MovingLast(x.axis(1), x.rank()))); }

Value Slice(const Value& x, const IntVector& starts, const IntVector& ends, const IntVector& axes,
            const IntVector& steps) {
  return Emit(PrimType_StridedSlice, {x, starts.value, ends.value, axes.value, steps.value});
}

Value Concat(const Values& pieces, int64_t axis) {
  if (pieces.size() == 1 && pieces[0].has_rank() && pieces[0].axis(axis) >= 0) return pieces[0];
  return Emit(PrimType_Concat, pieces, {{nnacl::kAxis, axis}});
}

Value Gather(const Value& data, const Value& indices, int64_t axis) {
  return Emit(PrimType_Gather, {data, indices}, {{nnacl::kAxis, axis}});
}

Value Expand(const Value& x, const IntVector& shape) { return Emit(PrimType_BroadcastTo, {x, shape.value}); }

Value WithRank(const Value& x, int rank) {
  if (!x.has_rank()) return Reshape(x, Integers(rank, 0));
  if (x.rank() != rank) Fail("an operand has the shape ", ToString(x.shape()), ", but needs ", rank, " axes");
  return x;
}

}  // namespace linnet::converter
