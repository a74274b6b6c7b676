// Operators that give the same elements, in the same order, another shape.
#include "nnacl/ops/tensor/reshape.h"

#include "nnacl/core/strided.h"
#include "nnacl/ops/common/attributes.h"
#include "nnacl/ops/common/indices.h"

namespace nnacl {
namespace {

// Strides can express the new shape if each new axis lies within one evenly strided run of the old ones.
bool ViewReshaped(const Call& call, size_t /*output*/, View& view) {
  const Tensor& y = call.output();
  view.strides = StridesOf(y);
  if (IsContiguous(call.input(0))) return true;
  Shape runs = ShapeOf(call.input(0)), steps = StridesOf(call.input(0));
  Coalesce(runs, {&steps, 1});
  int run = runs.size() - 1;
  for (int axis = y.rank() - 1; axis >= 0; --axis) {
    if (runs[run] == 1 && run > 0) --run;
    if (runs[run] % y.dim(axis) != 0) return false;
    view.strides[axis] = steps[run];
    runs[run] /= y.dim(axis);
    steps[run] *= y.dim(axis);
  }
  return true;
}

Status InferReshape(const Call& call) {
  const Tensor& x = call.input(0);
  Shape requested;
  NNACL_TRY(ReadList(call, 1, requested));
  const auto mismatch = [&] { return call.Fail("cannot reshape {} to {}", x, requested); };
  Shape shape = requested;
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] != 0 || call.Get(kAllowZero)) continue;
    if (axis >= x.rank()) return mismatch();
    shape[axis] = x.dim(axis);
  }
  int64_t* inferred = std::ranges::find(shape, -1);
  if (inferred != shape.end()) {
    *inferred = 1;
    NNACL_TRY(call.SetShape(shape));
    if (call.output().count() == 0) return mismatch();
    *inferred = x.count() / call.output().count();
  }
  NNACL_TRY(call.SetShape(shape));
  return call.output().count() == x.count() ? NNACL_OK : mismatch();
}

NNACL_OPERATOR(Reshape, InferReshape, CopyInput, .summary = "Sets the shape; one size may be -1, for what is left.",
               .types = kAnyType, .inputs = {{"x", kStrided}, {"shape", kValue, kIndices}}, .outputs = {{"y"}},
               .attributes = {kAllowZero}, .view = ViewReshaped);

Status InferFlatten(const Call& call) {
  const Tensor& x = call.input(0);
  int axis = x.rank();
  if (call.Get(kAxis) != axis) NNACL_TRY(call.ResolveAxis(call.Get(kAxis), x.rank(), axis));
  return call.SetShape({x.count(0, axis), x.count(axis, x.rank())});
}

NNACL_OPERATOR(Flatten, InferFlatten, CopyInput,
               .summary = "Makes a matrix, whose columns are the axes from the given one on.", .types = kAnyType,
               .inputs = {{"x", kStrided}}, .outputs = {{"y"}}, .attributes = {kAxis}, .view = ViewReshaped);

Status InferSqueeze(const Call& call) {
  const Tensor& x = call.input(0);
  Shape axes, shape;
  NNACL_TRY(ReadList(call, 1, axes));
  NNACL_TRY(ResolveAxes(call, x.rank(), axes));
  for (int axis = 0; axis < x.rank(); ++axis) {
    const bool dropped = call.optional_input(1) ? std::ranges::count(axes, axis) > 0 : x.dim(axis) == 1;
    if (dropped && x.dim(axis) != 1) return call.Fail("cannot squeeze axis {} of {}: its size is not 1", axis, x);
    if (!dropped) shape.push_back(x.dim(axis));
  }
  return call.SetShape(shape);
}

NNACL_OPERATOR(Squeeze, InferSqueeze, CopyInput, .summary = "Drops the given axes of size 1, or all of them.",
               .types = kAnyType, .inputs = {{"x", kStrided}, {"axes", kOptional | kValue, kIndices}},
               .outputs = {{"y"}}, .view = ViewReshaped);

Status InferUnsqueeze(const Call& call) {
  Shape axes, shape = ShapeOf(call.input(0));
  NNACL_TRY(ReadList(call, 1, axes));
  const int rank = shape.size() + axes.size();
  if (rank > kMaxRank) return call.SetShape(Shape::Filled(rank, 1));
  NNACL_TRY(ResolveAxes(call, rank, axes));
  for (int axis = 0; axis < rank; ++axis) {
    if (std::ranges::count(axes, axis) > 0) shape.insert(axis, 1);
  }
  return call.SetShape(shape);
}

NNACL_OPERATOR(Unsqueeze, InferUnsqueeze, CopyInput, .summary = "Adds axes of size 1, at places in the result.",
               .types = kAnyType, .inputs = {{"x", kStrided}, {"axes", kValue, kIndices}}, .outputs = {{"y"}},
               .view = ViewReshaped);

NNACL_OPERATOR(ExpandDims, InferUnsqueeze, CopyInput, .summary = "Adds an axis of size 1, as Unsqueeze does.",
               .types = kAnyType, .inputs = {{"x", kStrided}, {"axis", kValue, kIndices}}, .outputs = {{"y"}},
               .view = ViewReshaped);

}  // namespace
}  // namespace nnacl
