#include "converter/ir/formulas.h"

#include <numeric>

#include "converter/ir/operands.h"
#include "nnacl/ops/common/minifloat.h"

namespace linnet::converter {

Value Widened(const Value& x) { return nnacl::kMinifloats.contains(x.dtype()) ? Cast(x, DataType_Float32) : x; }

Value AsReal(const Value& x) { return IsFloat(x.dtype()) ? Widened(x) : Cast(x, DataType_Float64); }

Value Abs(const Value& x) { return Emit(PrimType_Abs, {x}); }

Value Square(const Value& x) { return Emit(PrimType_Square, {x}); }

Integers AxisRange(int64_t first, int64_t last) {
  Integers axes(std::max<int64_t>(last - first, 0));
  std::iota(axes.begin(), axes.end(), first);
  return axes;
}

Value AlignedAt(const Value& operand, const Value& x, int64_t axis) {
  const int rank = x.rank() - x.axis(axis);
  if (operand.rank() > rank)
    Fail(ToString(operand.type()), " does not fit ", ToString(x.type()), " from axis ", axis, " on");
  return operand.rank() == rank || operand.rank() == 0 ? operand : Unsqueeze(operand, AxisRange(operand.rank(), rank));
}

Value Diagonals(const Value& x) { return IndicesAlong(x, -1) - Unsqueeze(IndicesAlong(x, -2), {1}); }

Value Triangle(const Value& x, const Value& diagonal, bool keeps_upper) {
  const Value k = diagonal ? OnlyElement(diagonal) : Zero(DataType_Int64);
  // Only the comparison has the whole size. No axis is as long as the bound, which keeps the sums from overflowing.
  const bool is_short = x.has_rank() && x.rank() >= 2 &&
                        std::max(x.static_dim(-1).value_or(INT32_MAX), x.static_dim(-2).value_or(INT32_MAX)) < 1 << 29;
  const DataType dtype = is_short ? DataType_Int32 : DataType_Int64;
  const int64_t bound = is_short ? 1 << 29 : nnacl::kMaxElements;
  const Value edges = Unsqueeze(IndicesAlong(x, -2), {1}) + Min(Max(k, -bound), bound);
  return Select((keeps_upper ? Less : Greater)(Cast(IndicesAlong(x, -1), dtype), Cast(edges, dtype)), Zero(x.dtype()),
                x);
}

// The mean of the offsets is what rounding took from the first mean, which matters where that is far from zero.
Moments::Moments(const Value& x, const IntVector& axes) {
  const auto mean_of = [&](const Value& terms) { return Reduce(ReduceMode::kMean, terms, axes, /*keep_dims=*/true); };
  const Value rough = mean_of(x), offsets = x - rough, correction = mean_of(offsets);
  mean = rough + correction;
  variance = mean_of(Square(offsets - correction));
}

Value AlongTrailingAxes(Value (*along)(const Value& x, int64_t axis), const Value& x, int64_t axis) {
  if (axis == -1 || (x.has_rank() && Product(std::span(x.shape()).subspan(x.axis(axis) + 1)) == 1))
    return along(x, axis);
  return ReshapeExactly(along(Emit(PrimType_Flatten, {x}, {{nnacl::kAxis, axis}}), -1), ShapeOf(x));
}

}  // namespace linnet::converter
