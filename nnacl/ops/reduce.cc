// Reductions over any axes, and running totals along one.
#include "nnacl/ops/reduce.h"

#include <cmath>
#include <limits>

#include "nnacl/ops/elementwise.h"
#include "nnacl/ops/lines.h"
#include "nnacl/strided.h"

namespace nnacl {
namespace {

double LogAddExp(double a, double b) {
  const double larger = Larger(a, b);
  return std::isinf(larger) ? larger : larger + std::log1p(std::exp(-std::abs(a - b)));
}

// Floats add up in double and integers in 64 bits, so that a mean is right even where its sum does not fit in T.
template <typename T>
class Total {
 public:
  explicit Total(ReduceMode mode) : mode_(mode) {
    using Limits = std::numeric_limits<T>;
    if (mode == ReduceMode::kProd) total_ = 1;
    if (mode == ReduceMode::kMin) total_ = Limits::has_infinity ? Limits::infinity() : Limits::max();
    if (mode == ReduceMode::kMax || mode == ReduceMode::kLogSumExp) {
      total_ = Limits::has_infinity ? -Limits::infinity() : Limits::lowest();
    }
  }

  void Add(T element) {
    const Wide value = element;
    ++count_;
    switch (mode_) {
      case ReduceMode::kSum:
      case ReduceMode::kMean:
        total_ = static_cast<Wide>(Wrap(total_) + Wrap(value));
        break;
      case ReduceMode::kProd:
        total_ = static_cast<Wide>(Wrap(total_) * Wrap(value));
        break;
      case ReduceMode::kMax:
        total_ = Larger(total_, value);
        break;
      case ReduceMode::kMin:
        total_ = Smaller(total_, value);
        break;
      case ReduceMode::kLogSumExp:
        if constexpr (kIsFloat) total_ = LogAddExp(total_, value);
        break;
    }
  }

  // The mean of nothing is NaN, or 0 for integers.
  T result() const {
    return static_cast<T>(mode_ == ReduceMode::kMean && (kIsFloat || count_ != 0) ? total_ / count_ : total_);
  }

 private:
  static constexpr bool kIsFloat = std::is_floating_point_v<T>;
  using Wide = std::conditional_t<kIsFloat, double, std::conditional_t<std::is_signed_v<T>, int64_t, uint64_t>>;

  ReduceMode mode_;
  Wide total_ = 0, count_ = 0;
};

Status InferReduce(const Call& call) {
  const Tensor& x = call.input(0);
  if (call.Get(kReduceMode) == ReduceMode::kLogSumExp && !kFloats.contains(x.dtype())) {
    return call.Fail("log_sum_exp cannot be applied to {}", x.dtype());
  }
  NNACL_TRY(call.NeedValues({1}));
  AxisSet reduced;
  NNACL_TRY(ReducedAxes(call, reduced));
  Shape shape;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (!reduced[axis] || call.Get(kKeepDims)) shape.push_back(reduced[axis] ? 1 : x.dim(axis));
  }
  return call.SetShape(shape);
}

Status Reduce(const Call& call) {
  const Tensor& x = call.input(0);
  AxisSet reduced;
  NNACL_TRY(ReducedAxes(call, reduced));
  Shape kept = ShapeOf(x), rows = ShapeOf(x), row_strides = StridesOf(x);
  for (int axis = 0; axis < x.rank(); ++axis) (reduced[axis] ? kept : rows)[axis] = 1;
  Coalesce(rows, {&row_strides, 1});
  const int64_t length = rows.back(), step = row_strides.back();
  rows.back() = 1;

  const ReduceMode mode = call.Get(kReduceMode);
  return WithType<kOrdered>(x.dtype(), [&]<typename T>(T) {
    T* y = call.output().data<T>();
    ForEachIndex(kept, [&](const Shape& place) {
      Total<T> total(mode);
      ForEachIndex(rows, [&](const Shape& row) {
        const int64_t start = OffsetOf(place, StridesOf(x)) + OffsetOf(row, row_strides);
        for (int64_t i = 0; i < length; ++i) total.Add(x.data<T>()[start + i * step]);
      });
      *y++ = total.result();
    });
    return NNACL_OK;
  });
}

NNACL_OPERATOR(ReduceFusion, InferReduce, Reduce,
               .summary = "Reduces the given axes: all of them if the list is left out, and none if it is empty.",
               .types = kOrdered, .inputs = {{"x"}, {"axes", kOptional | kValue, kIndices}}, .outputs = {{"y"}},
               .attributes = {kReduceMode, kKeepDims}, .fusion = Fusion::kReduction);

Status InferRunningTotal(const Call& call) {
  if (call.input(1).count() != 1) return call.Fail("the axis has shape {}, and not one element", call.input(1));
  return InferLikeInput(call);
}

Status RunningTotal(const Call& call) {
  const Tensor& x = call.input(0);
  int axis = 0;
  NNACL_TRY(call.ResolveAxis(IndexAt(call.input(1), 0), x.rank(), axis));
  const Lines lines(x, axis);
  const bool exclusive = call.Get(kExclusive), from_end = call.Get(kFromEnd);
  return WithType<kNumbers>(x.dtype(), [&]<typename T>(T) {
    for (int64_t line = 0; line < lines.count; ++line) {
      const Line<const T> from = lines.at(x.data<T>(), line);
      const Line<T> to = lines.at(call.output().data<T>(), line);
      Total<T> total(call.type() == PrimType_CumProd ? ReduceMode::kProd : ReduceMode::kSum);
      for (int64_t done = 0; done < lines.length; ++done) {
        const int64_t i = from_end ? lines.length - 1 - done : done;
        const T before = total.result();
        total.Add(from[i]);
        to[i] = exclusive ? before : total.result();
      }
    }
    return NNACL_OK;
  });
}

NNACL_OPERATOR(CumSum, InferRunningTotal, RunningTotal, .summary = "The running sum along an axis.", .types = kNumbers,
               .inputs = {{"x"}, {"axis", 0, kIndices}}, .outputs = {{"y"}}, .attributes = {kExclusive, kFromEnd});
NNACL_OPERATOR(CumProd, InferRunningTotal, RunningTotal, .summary = "The running product along an axis.",
               .types = kNumbers, .inputs = {{"x"}, {"axis", 0, kIndices}}, .outputs = {{"y"}},
               .attributes = {kExclusive, kFromEnd});

}  // namespace

Status ReducedAxes(const Call& call, AxisSet& reduced) {
  const Tensor* axes = call.optional_input(1);
  reduced.fill(axes == nullptr);
  for (int64_t i = 0; axes && i < axes->count(); ++i) {
    int axis = 0;
    NNACL_TRY(call.ResolveAxis(IndexAt(*axes, i), call.input(0).rank(), axis));
    reduced[axis] = true;
  }
  return NNACL_OK;
}

}  // namespace nnacl
