// Operators that put tensors side by side, or repeat one.
#include "nnacl/ops/tensor/concat.h"

#include <cstring>

#include "nnacl/core/strided.h"
#include "nnacl/ops/common/attributes.h"
#include "nnacl/ops/common/indices.h"
#include "nnacl/ops/tensor/parts.h"

namespace nnacl {

Status InferConcat(const Call& call) {
  // Exporters start a concatenation from a tensor of shape [0], whatever the rank of the others.
  const auto counts = [](const Tensor* x) { return x->rank() != 1 || x->dim(0) != 0; };
  const auto found = std::ranges::find_if(call.inputs, counts);
  const Tensor& first = found == call.inputs.end() ? call.input(0) : **found;
  int axis = 0;
  NNACL_TRY(call.ResolveAxis(call.Get(kAxis), first.rank(), axis));
  Shape shape = ShapeOf(first);
  int64_t total = 0;
  for (const Tensor* x : call.inputs) {
    if (!counts(x)) continue;
    if (x->rank() == first.rank()) shape[axis] = x->dim(axis);
    if (shape != ShapeOf(*x)) return call.Fail("cannot join {} and {} along axis {}", first, *x, axis);
    total = std::min(total + shape[axis], kMaxElements + 1);
  }
  shape[axis] = total;
  return call.SetShape(shape);
}

Status Concatenate(const Call& call) {
  Tensor& y = call.output();
  int axis = 0;
  NNACL_TRY(call.ResolveAxis(call.Get(kAxis), y.rank(), axis));
  const int64_t rows = y.count(0, axis);
  const size_t step = y.stride(axis) * SizeOf(y.dtype()), pitch = y.dim(axis) * step;
  auto* target = y.data<std::byte>();
  for (const Tensor* x : call.inputs) {
    if (x->count() == 0) continue;
    const size_t run = x->dim(axis) * step;
    // Short runs are quicker element by element than through calls of memcpy.
    if (IsContiguous(*x) && (rows == 1 || run > sizeof(int64_t))) {
      for (int64_t row = 0; row < rows; ++row) std::memcpy(target + row * pitch, x->data<std::byte>() + row * run, run);
    } else {
      CopyStrided(y.dtype(), ShapeOf(*x), x->data_, StridesOf(*x), target, StridesOf(y));
    }
    target += run;
  }
  return NNACL_OK;
}

namespace {

NNACL_OPERATOR(Concat, InferConcat, Concatenate, .summary = "Joins tensors along an axis.", .types = kAnyType,
               .inputs = {{"parts", kVariadic | kStrided}}, .outputs = {{"y"}}, .attributes = {kAxis});

Status InferStack(const Call& call) {
  const Tensor& first = call.input(0);
  for (const Tensor* x : call.inputs) {
    if (!SameShape(*x, first)) return call.Fail("cannot stack {} and {}", first, *x);
  }
  int axis = 0;
  NNACL_TRY(call.ResolveAxis(call.Get(kFirstAxis), first.rank() + 1, axis));
  Shape shape = ShapeOf(first);
  shape.insert(axis, std::ssize(call.inputs));
  return call.SetShape(shape);
}

Status Stack(const Call& call) {
  Tensor& y = call.output();
  int axis = 0;
  NNACL_TRY(call.ResolveAxis(call.Get(kFirstAxis), y.rank(), axis));
  Shape strides = StridesOf(y);
  strides.erase(axis);
  auto* target = y.data<std::byte>();
  for (const Tensor* x : call.inputs) {
    CopyStrided(y.dtype(), ShapeOf(*x), x->data_, StridesOf(*x), target, strides);
    target += y.stride(axis) * SizeOf(y.dtype());
  }
  return NNACL_OK;
}

NNACL_OPERATOR(Stack, InferStack, Stack, .summary = "Joins tensors of one shape along a new axis.", .types = kAnyType,
               .inputs = {{"parts", kVariadic | kStrided}}, .outputs = {{"y"}}, .attributes = {kFirstAxis});

Status InferBroadcastTo(const Call& call) {
  Shape requested, shape = ShapeOf(call.input(0));
  NNACL_TRY(ReadList(call, 1, requested));
  if (!BroadcastWith(shape, requested)) return call.Fail("cannot expand {} to {}", call.input(0), requested);
  return call.SetShape(shape);
}

bool ViewBroadcast(const Call& call, size_t /*output*/, View& view) {
  view.strides = BroadcastStrides(call.input(0), call.output().rank());
  return true;
}

NNACL_OPERATOR(BroadcastTo, InferBroadcastTo, CopyViews,
               .summary = "Broadcasts a tensor with a shape, either of which may have the 1s.", .types = kAnyType,
               .inputs = {{"x", kStrided}, {"shape", kValue, kIndices}}, .outputs = {{"y"}}, .view = ViewBroadcast);

Status InferTile(const Call& call) {
  const Tensor& x = call.input(0);
  Shape repeats, shape = ShapeOf(x);
  NNACL_TRY(ReadList(call, 1, repeats));
  bool valid = repeats.size() == x.rank();
  for (int axis = 0; valid && axis < x.rank(); ++axis) {
    valid = repeats[axis] >= 0 && !__builtin_mul_overflow(shape[axis], repeats[axis], &shape[axis]);
  }
  return valid ? call.SetShape(shape) : call.Fail("cannot repeat {} by {}", x, repeats);
}

// Each axis of the result is a pair: the repeat, which stands still in the input, and the input's own axis.
Status Tile(const Call& call) {
  const Tensor& x = call.input(0);
  Tensor& y = call.output();
  Shape shape, from, to;
  for (int axis = 0; axis < x.rank(); ++axis) {
    shape.append(Shape{y.dim(axis) / x.dim(axis), x.dim(axis)});
    from.append(Shape{0, x.stride(axis)});
    to.append(Shape{x.dim(axis) * y.stride(axis), y.stride(axis)});
  }
  CopyStrided(x.dtype(), shape, x.data_, from, y.data_, to);
  return NNACL_OK;
}

NNACL_OPERATOR(TileFusion, InferTile, Tile, .summary = "Repeats a tensor along each axis.", .types = kAnyType,
               .inputs = {{"x", kStrided}, {"repeats", kValue, kIndices}}, .outputs = {{"y"}});

}  // namespace
}  // namespace nnacl
