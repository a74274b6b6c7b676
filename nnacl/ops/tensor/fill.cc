// Operators that make a tensor from a shape and a few values.

#include <cmath>

#include "nnacl/core/strided.h"
#include "nnacl/ops/common/indices.h"
#include "nnacl/ops/common/lines.h"
#include "nnacl/ops/common/number.h"
#include "nnacl/ops/math/cast.h"

namespace nnacl {
namespace {

// Copies the first element over all the others.
Status RepeatFirst(Tensor& y) {
  WithElementSize(y.dtype(),
                  [&]<typename T>(T) { std::fill(y.data<T>() + 1, y.data<T>() + y.count(), T(*y.data<T>())); });
  return NNACL_OK;
}

Status FillWithNumber(Tensor& y, double value) {
  StoreNumber(y, 0, value);
  return RepeatFirst(y);
}

Status FillWithElement(Tensor& y, const Tensor& value) {
  std::copy_n(value.data<std::byte>(), SizeOf(y.dtype()), y.data<std::byte>());
  return RepeatFirst(y);
}

Status ShapeFromInput(const Call& call, size_t index) {
  Shape shape;
  NNACL_TRY(ReadList(call, index, shape));
  return call.SetShape(shape);
}

Status FillZeros(const Call& call) { return FillWithNumber(call.output(), 0); }
Status FillOnes(const Call& call) { return FillWithNumber(call.output(), 1); }

NNACL_OPERATOR(ZerosLike, InferLikeInput, FillZeros, .summary = "Zeros of the shape and type of x.", .types = kNumeric,
               .inputs = {{"x", kShapeOnly}}, .outputs = {{"y", kLikeInput}});
NNACL_OPERATOR(OnesLike, InferLikeInput, FillOnes, .summary = "Ones of the shape and type of x.", .types = kNumeric,
               .inputs = {{"x", kShapeOnly}}, .outputs = {{"y", kLikeInput}});

Status InferFill(const Call& call) {
  NNACL_TRY(CheckSingle(call, {0}));
  return ShapeFromInput(call, 1);
}

Status Fill(const Call& call) { return FillWithElement(call.output(), call.input(0)); }

NNACL_OPERATOR(Fill, InferFill, Fill, .summary = "Repeats one value over a shape.", .types = kAnyType,
               .inputs = {{"value"}, {"shape", kValue, kIndices}}, .outputs = {{"y"}});

constexpr Float kFillValue{"value", 0};

Status InferConstant(const Call& call) {
  NNACL_TRY(SetTargetType(call, kNumeric));
  return ShapeFromInput(call, 0);
}

Status FillConstant(const Call& call) { return FillWithNumber(call.output(), call.Get(kFillValue)); }

NNACL_OPERATOR(ConstantOfShape, InferConstant, FillConstant,
               .summary = "Repeats a number over a shape, in the type `to`.", .types = kIndices,
               .inputs = {{"shape", kValue}}, .outputs = {{"y"}}, .attributes = {kTo, kFillValue});

constexpr Int kClassAxis{"axis", -1};

Status InferOneHot(const Call& call) {
  NNACL_TRY(CheckSingle(call, {1, 2, 3}));
  NNACL_TRY(call.NeedValues({1}));
  Shape shape = ShapeOf(call.input(0));
  int axis = 0;
  NNACL_TRY(call.ResolveAxis(call.Get(kClassAxis), shape.size() + 1, axis));
  shape.insert(axis, IndexAt(call.input(1), 0));
  return call.SetShape(shape);
}

Status OneHot(const Call& call) {
  Tensor& y = call.output();
  NNACL_TRY(FillWithElement(y, call.input(3)));
  const Lines lines(y, call.Get(kClassAxis));
  WithElementSize(y.dtype(), [&]<typename T>(T) {
    for (int64_t line = 0; line < lines.count; ++line) {
      const int64_t index = IndexAt(call.input(0), line);
      if (index >= 0 && index < lines.length) lines.at(y.data<T>(), line)[index] = *call.input(2).data<T>();
    }
  });
  return NNACL_OK;
}

NNACL_OPERATOR(
    OneHot, InferOneHot, OneHot,
    .summary = "`on` at each index along a new axis, and `off` elsewhere. An index out of range sets nothing.",
    .types = kAnyType, .inputs = {{"indices", 0, kIndices}, {"depth", kValue, kIndices}, {"on"}, {"off"}},
    .outputs = {{"y"}}, .attributes = {kClassAxis});

Status InferLinSpace(const Call& call) {
  NNACL_TRY(CheckSingle(call, {0, 1, 2}));
  NNACL_TRY(call.NeedValues({2}));
  return call.SetShape({IndexAt(call.input(2), 0)});
}

Status LinSpace(const Call& call) {
  Tensor& y = call.output();
  const double start = LoadReal(call.input(0), 0), stop = LoadReal(call.input(1), 0);
  const auto steps = static_cast<double>(std::max<int64_t>(y.count() - 1, 1));
  for (int64_t i = 0; i < y.count(); ++i) StoreNumber(y, i, std::lerp(start, stop, static_cast<double>(i) / steps));
  return NNACL_OK;
}

NNACL_OPERATOR(LinSpace, InferLinSpace, LinSpace, .summary = "Evenly spaced numbers from start to stop, both included.",
               .types = kFloats, .inputs = {{"start"}, {"stop"}, {"count", kValue, kIndices}}, .outputs = {{"y"}});

Status InferSparse(const Call& call) {
  NNACL_TRY(CheckSingle(call, {3}));
  NNACL_TRY(ShapeFromInput(call, 1));
  const Tensor &indices = call.input(0), &values = call.input(2);
  const int64_t points = indices.rank() > 0 ? indices.dim(0) : 1, rank = indices.rank() == 2 ? indices.dim(1) : 1;
  if (indices.rank() <= 2 && rank == call.output().rank() && (values.count() == 1 || values.count() == points))
    return NNACL_OK;
  return call.Fail("the indices {} and the values {} do not describe a tensor of shape {}", indices, values,
                   call.output());
}

Status SparseToDense(const Call& call) {
  const Tensor &indices = call.input(0), &values = call.input(2);
  Tensor& y = call.output();
  NNACL_TRY(FillWithElement(y, call.input(3)));
  const size_t size = SizeOf(y.dtype());
  for (int64_t point = 0; point < (indices.rank() > 0 ? indices.dim(0) : 1); ++point) {
    int64_t offset = 0, index = 0;
    for (int axis = 0; axis < y.rank(); ++axis) {
      NNACL_TRY(ResolveIndex(call, indices, point * y.rank() + axis, y, axis, index));
      offset += index * y.stride(axis);
    }
    std::copy_n(values.data<std::byte>() + point % values.count() * size, size, y.data<std::byte>() + offset * size);
  }
  return NNACL_OK;
}

NNACL_OPERATOR(SparseToDense, InferSparse, SparseToDense,
               .summary = "Puts values at the coordinates [count, rank], and the default elsewhere.", .types = kAnyType,
               .inputs = {{"indices", 0, kIndices}, {"shape", kValue, kIndices}, {"values"}, {"default"}},
               .outputs = {{"y"}});

}  // namespace
}  // namespace nnacl
