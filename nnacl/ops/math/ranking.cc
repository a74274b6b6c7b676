// Finds the largest or smallest elements along an axis.
#include <numeric>

#include "nnacl/ops/common/elementwise.h"
#include "nnacl/ops/common/lines.h"
#include "nnacl/ops/common/sort.h"
#include "nnacl/ops/math/reduce.h"

namespace nnacl {
namespace {

Status InferArgExtreme(const Call& call) {
  call.SetType(DataType_Int64);
  const Tensor& x = call.input(0);
  int axis = 0;
  NNACL_TRY(call.ResolveAxis(call.Get(kAxis), x.rank(), axis));
  if (x.dim(axis) == 0 && Lines(x, axis).count > 0) return call.Fail("axis {} of {} is empty", axis, x);
  Shape shape = ShapeOf(x);
  shape[axis] = 1;
  if (!call.Get(kKeepDims)) shape.erase(axis);
  NNACL_TRY(call.SetShape(shape, 1));
  return call.SetShape(shape);
}

// As in NumPy, a NaN is both the largest element and the smallest.
Status ArgExtreme(const Call& call) {
  const Tensor& x = call.input(0);
  const Lines lines(x, call.Get(kAxis));
  const bool smallest = call.type() == PrimType_ArgMinFusion, last = call.Get(kLastIndex);
  return WithType<kOrdered>(x.dtype(), [&]<typename T>(T) {
    const auto beats = [&](T a, T b) { return !IsNan(b) && (IsNan(a) || (smallest ? a < b : a > b)); };
    for (int64_t line = 0; line < lines.count; ++line) {
      const Line<const T> values = lines.at(x.data<T>(), line);
      int64_t best = 0;
      T extreme = values[0];
      for (int64_t i = 1; i < lines.length; ++i) {
        if (last ? !beats(extreme, values[i]) : beats(values[i], extreme)) [[unlikely]]
          extreme = values[best = i];
      }
      call.output().data<int64_t>()[line] = best;
      if (Tensor* extremes = call.optional_output(1)) extremes->data<T>()[line] = extreme;
    }
    return NNACL_OK;
  });
}

NNACL_OPERATOR(ArgMaxFusion, InferArgExtreme, ArgExtreme, .summary = "The index of the largest element along an axis.",
               .types = kOrdered, .inputs = {{"x"}}, .outputs = {{"indices"}},
               .attributes = {kAxis, kKeepDims, kLastIndex}, .fusion = Fusion::kReduction);
NNACL_OPERATOR(ArgMinFusion, InferArgExtreme, ArgExtreme, .summary = "The index of the smallest element along an axis.",
               .types = kOrdered, .inputs = {{"x"}}, .outputs = {{"indices"}},
               .attributes = {kAxis, kKeepDims, kLastIndex}, .fusion = Fusion::kReduction);

NNACL_OPERATOR(ArgMaxWithValue, InferArgExtreme, ArgExtreme,
               .summary = "The largest element along an axis, with its index.", .types = kOrdered, .inputs = {{"x"}},
               .outputs = {{"indices"}, {"values"}}, .attributes = {kAxis, kKeepDims, kLastIndex},
               .fusion = Fusion::kReduction);

Status InferTopK(const Call& call) {
  call.SetType(DataType_Int64, 1);
  const Tensor& x = call.input(0);
  int axis = 0;
  NNACL_TRY(call.ResolveAxis(call.Get(kAxis), x.rank(), axis));
  if (call.input(1).count() != 1) return call.Fail("k has shape {}, and not one element", call.input(1));
  NNACL_TRY(call.NeedValues({1}));
  Shape shape = ShapeOf(x);
  shape[axis] = IndexAt(call.input(1), 0);
  if (shape[axis] < 0 || shape[axis] > x.dim(axis)) {
    return call.Fail("cannot take {} elements from axis {} of {}", shape[axis], axis, x);
  }
  NNACL_TRY(call.ReserveScratch({x.dim(axis), sizeof(int64_t)}));
  NNACL_TRY(call.SetShape(shape, 0));
  return call.SetShape(shape, 1);
}

Status TopK(const Call& call) {
  const Tensor& x = call.input(0);
  const Lines lines(x, call.Get(kAxis));
  const int64_t k = IndexAt(call.input(1), 0);
  const bool smallest = call.Get(kSmallest);
  int64_t* order = call.scratch<int64_t>();
  // Of two elements, by their offsets. So the sort is compiled once for all types.
  bool (*less)(const Tensor& tensor, int64_t i, int64_t j) = nullptr;
  NNACL_TRY(WithType<kOrdered>(x.dtype(), [&]<typename T>(T) {
    less = [](const Tensor& tensor, int64_t i, int64_t j) {
      const T a = tensor.data<T>()[i], b = tensor.data<T>()[j];
      return a < b || (IsNan(b) && !IsNan(a));
    };
    return NNACL_OK;
  }));
  const size_t size = SizeOf(x.dtype());
  for (int64_t line = 0; line < lines.count && !call.Stopped(lines.length + k * kHeapOperations); ++line) {
    const auto at = [&, first = lines.OffsetOf(line)](int64_t i) { return first + i * lines.step; };
    std::iota(order, order + lines.length, 0);
    PartialSort(call, std::span(order, lines.length), k, [&](int64_t i, int64_t j) {
      if (less(x, at(i), at(j))) return smallest;
      return less(x, at(j), at(i)) ? !smallest : i < j;
    });
    if (call.Stopped(k)) break;
    for (int64_t i = 0, to = lines.OffsetOf(line, k); i < k; ++i, to += lines.step) {
      std::copy_n(x.data<std::byte>() + at(order[i]) * size, size, call.output(0).data<std::byte>() + to * size);
      call.output(1).data<int64_t>()[to] = order[i];
    }
  }
  return NNACL_OK;
}

NNACL_OPERATOR(TopKFusion, InferTopK, TopK,
               .summary = "The k largest elements along an axis, in order. Ties keep their order, and NaN is largest.",
               .types = kOrdered, .inputs = {{"x"}, {"k", kValue, kIndices}}, .outputs = {{"values"}, {"indices"}},
               .attributes = {kAxis, kSmallest}, .cycles = 32);

}  // namespace
}  // namespace nnacl
