#include "converter/ir/gradient_shapes.h"

#include "converter/ir/builder.h"
#include "converter/ir/failure.h"
#include "converter/ir/formulas.h"
#include "converter/ir/operands.h"
#include "converter/ir/permutation.h"
#include "converter/ir/shorthand.h"
#include "nnacl/ops/common/attributes.h"

namespace linnet::converter {
namespace {

// For an axis of which only a run tells whether it was broadcast from 1 to its present size.
Value SumDownTo(const Value& gradient, int axis, const Value& size) {
  const Value repeats = Select(Equal(size, 1), SizeOf(gradient, axis), 1);
  const Value split =
      ReshapeExactly(gradient, {ShapeOf(gradient, 0, axis), repeats, size, ShapeOf(gradient, axis + 1)});
  return Reduce(ReduceMode::kSum, split, {axis});
}

}  // namespace

Value ZerosLike(const Value& x) {
  return Expand(Zero(x.dtype() == DataType_Float64 ? DataType_Float64 : DataType_Float32), ShapeOf(x));
}

const Value& ShapeLike(const Value& value, const Value& other) {
  if (!other.has_rank() || value.static_shape()) return value;
  Sizes shape = other.shape();
  for (int axis = 0; value.has_rank() && value.rank() == other.rank() && axis < value.rank(); ++axis) {
    if (value.static_dim(axis)) shape[axis] = value.dim(axis);
  }
  value->type.shape = std::move(shape);
  return value;
}

Value ReshapedLike(const Value& gradient, const Value& x) { return ReshapeExactly(gradient, ShapeOf(x)); }

Value Unbroadcast(Value gradient, const Value& x) {
  if (gradient.shape() == x.shape()) return gradient;
  const int leading = gradient.rank() - x.rank();
  if (leading < 0) Fail(ToString(x.shape()), " does not broadcast to ", ToString(gradient.shape()));
  Integers axes = Iota(leading), doubtful;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (x.dim(axis) == gradient.dim(leading + axis)) continue;
    if (x.dim(axis) == 1) axes.push_back(leading + axis);
    if (!x.static_dim(axis)) doubtful.push_back(axis);
  }
  if (!axes.empty()) gradient = Reduce(ReduceMode::kSum, gradient, axes, /*keep_dims=*/true);
  if (leading > 0) gradient = Squeeze(gradient, Iota(leading));
  for (const int64_t axis : doubtful) gradient = SumDownTo(gradient, static_cast<int>(axis), SizeOf(x, axis));
  return gradient;
}

Value AsRows(const Value& x) { return Emit(PrimType_Flatten, {x}, {{nnacl::kAxis, x.rank() - 1}}); }

}  // namespace linnet::converter
