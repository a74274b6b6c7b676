#include "converter/ir/operands.h"

#include <numeric>

#include "converter/ir/shorthand.h"
#include "nnacl/ops/common/attributes.h"
#include "nnacl/ops/control/effects.h"

namespace linnet::converter {

Value OnlyElement(const Value& x, DataType dtype) {
  return Cast(x.has_rank() && x.rank() == 0 ? x : Reshape(x, Integers{}), dtype);
}

Value RankOf(const Value& x) {
  return x.has_rank() ? Scalar(DataType_Int64, x.rank()) : Emit(PrimType_Size, {ShapeOf(x)});
}

Value IndicesAlong(const Value& x, int64_t axis) { return Range(0, OnlyElement(SizeOf(x, axis))); }

Value Zero(DataType dtype) { return Value(Array::Allocate(dtype, {})); }

// The scatter is on positions alone. So it folds when the axes are constant, and symbolic values pass the Gather.
Value WithEntries(const Value& defaults, const Value& axes, const Value& values) {
  const Value places =
      Emit(PrimType_ScatterElements, {IndicesAlong(defaults, 0), axes, IndicesAlong(values, 0) + SizeOf(defaults, 0)},
           {{nnacl::kAxis, 0}});
  return Gather(Concat({defaults, values}, 0), places);
}

Value MoveAxis(const Value& x, int64_t from, int64_t to) {
  if (from == to) return x;
  Integers perm(x.rank());
  std::iota(perm.begin(), perm.end(), 0);
  perm.erase(perm.begin() + x.axis(from));
  perm.insert(perm.begin() + x.axis(to), x.axis(from));
  return Transpose(x, perm);
}

Value Reversed(const Value& x) { return Slice(x, {-1}, {INT64_MIN}, {0}, {-1}); }

Value TruePositions(const Value& mask) { return Squeeze(Emit(PrimType_NonZero, {WithRank(mask, 1)}), {0}); }

void Require(const Value& condition, const std::string& problem) {
  if (condition.scalar() == 0) Fail(problem);
  if (!condition.is_constant()) Emit(PrimType_Assert, {condition}, {{nnacl::kMessage, problem}});
}

}  // namespace linnet::converter
