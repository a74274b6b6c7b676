// Operators that combine or reorder the rows of a tensor by a list of indices.
#include <limits>

#include "nnacl/core/strided.h"
#include "nnacl/ops/common/elementwise.h"
#include "nnacl/ops/common/indices.h"

namespace nnacl {
namespace {

// Combines each row of `rows` into the row of the output that its index names.
template <typename Combine>
Status CombineRows(const Call& call, const Tensor& rows, bool skips_negative, Combine combine) {
  Tensor& y = call.output();
  const Tensor& indices = call.input(1);
  const int64_t width = y.count(1, y.rank());
  return WithType<kNumbers>(y.dtype(), [&]<typename T>(T) {
    for (int64_t row = 0, target = 0; row < indices.count(); ++row) {
      if (skips_negative && IndexAt(indices, row) < 0) continue;
      NNACL_TRY(ResolveIndex(call, indices, row, y, 0, target));
      T* totals = y.data<T>() + target * width;
      std::transform(totals, totals + width, rows.data<T>() + row * width, totals, combine);
    }
    return NNACL_OK;
  });
}

constexpr auto kPlus = [](auto a, auto b) { return Wrap(a) + Wrap(b); };

Status InferSegments(const Call& call) {
  const Tensor &x = call.input(0), &ids = call.input(1);
  if (ids.rank() > x.rank() || Shape(ShapeOf(x).first(ids.rank())) != ShapeOf(ids))
    return call.Fail("the ids {} do not match the first axes of {}", ids, x);
  NNACL_TRY(CheckSingle(call, {2}));
  NNACL_TRY(call.NeedValues({2}));
  Shape shape = ShapeOf(x).subspan(ids.rank());
  shape.insert(0, IndexAt(call.input(2), 0));
  return call.SetShape(shape);
}

Status ReduceSegments(const Call& call) {
  Tensor& y = call.output();
  const bool sums = call.type() == PrimType_UnsortedSegmentSum;
  WithType<kNumbers>(y.dtype(), [&]<typename T>(T) {
    std::fill_n(y.data<T>(), y.count(), sums ? 0 : std::numeric_limits<T>::max());
    return NNACL_OK;
  });
  if (sums) return CombineRows(call, call.input(0), true, kPlus);
  return CombineRows(call, call.input(0), true, [](auto a, auto b) { return Smaller(a, b); });
}

#define NNACL_SEGMENTS(name, sentence)                                                          \
  NNACL_OPERATOR(name, InferSegments, ReduceSegments, .summary = (sentence), .types = kNumbers, \
                 .inputs = {{"x"}, {"ids", 0, kIndices}, {"count", kValue, kIndices}}, .outputs = {{"y"}})

NNACL_SEGMENTS(UnsortedSegmentSum, "Sums the rows that share an id. Those with a negative id are left out.");
NNACL_SEGMENTS(UnsortedSegmentMin, "The same with the minimum, which for no rows is the type's largest number.");

Status InferRowUpdate(const Call& call) {
  const Tensor &x = call.input(0), &indices = call.input(1), &rows = call.input(2);
  Shape expected = ShapeOf(x);
  if (x.rank() > 0) expected[0] = indices.count();
  if (x.rank() == 0 || indices.rank() > 1 || expected != ShapeOf(rows))
    return call.Fail("the indices {} and the rows {} do not fit {}", indices, rows, x);
  return InferLikeInput(call);
}

Status UpdateRows(const Call& call) {
  NNACL_TRY(CopyInput(call));
  if (call.type() == PrimType_InplaceAdd) return CombineRows(call, call.input(2), false, kPlus);
  return CombineRows(call, call.input(2), false, [](auto a, auto b) { return Wrap(a) - Wrap(b); });
}

#define NNACL_ROW_UPDATE(name, sentence)                                                     \
  NNACL_OPERATOR(name, InferRowUpdate, UpdateRows, .summary = (sentence), .types = kNumbers, \
                 .inputs = {{"x"}, {"indices", 0, kIndices}, {"rows"}}, .outputs = {{"y", kLikeInput}})

NNACL_ROW_UPDATE(InplaceAdd, "x, with a row added at each index of its first axis.");
NNACL_ROW_UPDATE(InplaceSub, "x, with a row subtracted at each index of its first axis.");

Status InferInverse(const Call& call) {
  return call.input(0).rank() == 1 ? InferLikeInput(call) : call.Fail("{} is no vector", call.input(0));
}

Status InvertPermutation(const Call& call) {
  const int64_t count = call.input(0).count();
  return WithType<kIndices>(call.input(0).dtype(), [&]<typename T>(T) {
    T* inverse = call.output().data<T>();
    std::fill_n(inverse, count, -1);
    for (int64_t i = 0; i < count; ++i) {
      const T place = call.input(0).data<T>()[i];
      if (place < 0 || place >= count || inverse[place] >= 0)
        return call.Fail("{} is out of range, or occurs twice", place);
      inverse[place] = static_cast<T>(i);
    }
    return NNACL_OK;
  });
}

NNACL_OPERATOR(InvertPermutation, InferInverse, InvertPermutation, .summary = "The y for which y[x[i]] is i.",
               .types = kIndices, .inputs = {{"x"}}, .outputs = {{"y", kLikeInput}});

}  // namespace
}  // namespace nnacl
