// Operators that cut a tensor into parts.
#include "nnacl/ops/tensor/slice.h"

#include <numeric>

#include "nnacl/core/strided.h"
#include "nnacl/ops/common/attributes.h"
#include "nnacl/ops/common/indices.h"

namespace nnacl {
namespace {

Status InferSlice(const Call& call) {
  Shape shape;
  View view;
  NNACL_TRY(DescribeSlice(call, shape, view));
  return call.SetShape(shape);
}

bool ViewSlice(const Call& call, size_t /*output*/, View& view) {
  Shape shape;
  return DescribeSlice(call, shape, view) == NNACL_OK;
}

NNACL_OPERATOR(StridedSlice, InferSlice, CopyViews, .summary = "Keeps a range of some axes, in steps.",
               .types = kAnyType,
               .inputs = {{"x", kStrided},
                          {"starts", kValue, kIndices},
                          {"ends", kValue, kIndices},
                          {"axes", kOptional | kValue, kIndices},
                          {"steps", kOptional | kValue, kIndices}},
               .outputs = {{"y"}}, .view = ViewSlice);

Status InferSplit(const Call& call) {
  const Tensor& x = call.input(0);
  const Tensor* sizes = call.optional_input(1);
  const int64_t parts = std::ssize(call.outputs);
  int axis = 0;
  NNACL_TRY(call.ResolveAxis(call.Get(kAxis), x.rank(), axis));
  if (sizes && sizes->count() != parts) return call.Fail("it has {} sizes for {} outputs", sizes->count(), parts);
  NNACL_TRY(call.NeedValues({1}));
  const auto mismatch = [&] {
    return call.Fail("the sizes {} do not add up to axis {} of {}", IndicesOf(*sizes), axis, x);
  };
  Shape shape = ShapeOf(x);
  int64_t rest = x.dim(axis);
  for (int64_t part = 0; part < parts; ++part) {
    shape[axis] = sizes ? IndexAt(*sizes, part) : std::min(CeilDiv(x.dim(axis), parts), rest);
    if (shape[axis] < 0 || shape[axis] > rest) return mismatch();
    rest -= shape[axis];
    NNACL_TRY(call.SetShape(shape, part));
  }
  return rest == 0 ? NNACL_OK : mismatch();
}

bool ViewSplit(const Call& call, size_t output, View& view) {
  const Tensor& x = call.input(0);
  const auto axis = static_cast<int>(call.Get(kAxis));
  view = {.strides = StridesOf(x)};
  for (const Tensor* before : call.outputs.first(output)) view.offset += before->dim(axis) * x.stride(axis);
  return true;
}

NNACL_OPERATOR(Split, InferSplit, CopyViews,
               .summary = "Cuts an axis into parts of the given sizes, or into equal ones with a shorter end.",
               .types = kAnyType, .inputs = {{"x", kStrided}, {"sizes", kOptional | kValue, kIndices}},
               .outputs = {{"parts", kVariadic}}, .attributes = {kAxis}, .view = ViewSplit);

}  // namespace

Status DescribeSlice(const Call& call, Shape& shape, View& view) {
  const Tensor& x = call.input(0);
  Shape starts, ends;
  NNACL_TRY(ReadList(call, 1, starts));
  NNACL_TRY(ReadList(call, 2, ends));
  Shape axes = starts, steps = Shape::Filled(starts.size(), 1);
  std::iota(axes.begin(), axes.end(), 0);
  NNACL_TRY(ReadList(call, 3, axes));
  NNACL_TRY(ReadList(call, 4, steps));
  if (ends.size() != starts.size() || axes.size() != starts.size() || steps.size() != starts.size()) {
    return call.Fail("starts {}, ends {}, axes {} and steps {} differ in length", starts, ends, axes, steps);
  }
  NNACL_TRY(ResolveAxes(call, x.rank(), axes));
  shape = ShapeOf(x);
  view = {.strides = StridesOf(x)};
  for (int i = 0; i < axes.size(); ++i) {
    const int64_t axis = axes[i];
    if (steps[i] == 0) return call.Fail("the step of axis {} is 0", axis);
    const SliceRange range = ResolveSlice(shape[axis], starts[i], ends[i], steps[i]);
    shape[axis] = range.count;
    view.offset += range.first * view.strides[axis];
    view.strides[axis] *= range.step;
  }
  return NNACL_OK;
}

SliceRange ResolveSlice(int64_t size, int64_t start, int64_t end, int64_t step) {
  if (size == 0) return {};
  // A longer step keeps the same one element, and would overflow a stride.
  step = std::clamp(step, -size, size);
  const int64_t backwards = step < 0 ? 1 : 0;
  start = std::clamp<int64_t>(start < 0 ? start + size : start, 0, size - backwards);
  end = std::clamp(end < 0 ? end + size : end, -backwards, size - backwards);
  const int64_t distance = step < 0 ? start - end : end - start;
  if (distance <= 0) return {};
  const int64_t count = CeilDiv(distance, std::abs(step));
  return {.first = start, .count = count, .step = count > 1 ? step : 1};
}

}  // namespace nnacl
