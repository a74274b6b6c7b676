#include "converter/onnx/formulas.h"

#include <numeric>

#include "nnacl/ops/minifloat.h"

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

Value AlongTrailingAxes(Value (*along)(const Value& x, int64_t axis), const Value& x, int64_t axis) {
  if (axis == -1 || (x.has_rank() && Product(std::span(x.shape()).subspan(x.axis(axis) + 1)) == 1))
    return along(x, axis);
  return ReshapeExactly(along(Emit(PrimType_Flatten, {x}, {{nnacl::kAxis, axis}}), -1), ShapeOf(x));
}

}  // namespace linnet::converter
