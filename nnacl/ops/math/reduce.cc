// Reductions over any axes, and running totals along one.
#include "nnacl/ops/math/reduce.h"

#include <cmath>
#include <limits>
#include <utility>

#include "nnacl/core/strided.h"
#include "nnacl/ops/common/elementwise.h"
#include "nnacl/ops/common/lines.h"

namespace nnacl {
namespace {

constexpr Operand kAxes{"axes", kOptional | kValue, kIndices};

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
      case ReduceMode::kSumSquares:
        total_ = static_cast<Wide>(Wrap(total_) + Wrap(value) * Wrap(value));
        break;
      case ReduceMode::kAbsSum:
        total_ = static_cast<Wide>(Wrap(total_) + (value > 0 ? Wrap(value) : -Wrap(value)));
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
  return InferReduced(call);
}

Status Reduce(const Call& call) {
  const ReducedGroups groups(call);
  const ReduceMode mode = call.Get(kReduceMode);
  Tensor& y = call.output();
  return WithType<kOrdered>(y.dtype(), [&]<typename T>(T) {
    const T* x = call.input(0).data<T>();
    for (int64_t i = 0; i < y.count(); ++i) {
      Total<T> total(mode);
      groups.ForEachElement(i, [&](int64_t offset) { total.Add(x[offset]); });
      y.data<T>()[i] = total.result();
    }
    return NNACL_OK;
  });
}

NNACL_OPERATOR(ReduceFusion, InferReduce, Reduce,
               .summary = "Reduces the given axes: all of them if the list is left out, and none if it is empty.",
               .types = kOrdered, .inputs = {{"x"}, kAxes}, .outputs = {{"y"}}, .attributes = {kReduceMode, kKeepDims},
               .fusion = Fusion::kReduction);

Status ReduceFlags(const Call& call) {
  const ReducedGroups groups(call);
  const bool decisive = call.type() == PrimType_Any;
  for (int64_t i = 0; i < call.output().count(); ++i) {
    bool found = false;
    groups.ForEachElement(i,
                          [&](int64_t offset) { found |= (call.input(0).data<uint8_t>()[offset] != 0) == decisive; });
    call.output().data<uint8_t>()[i] = found == decisive ? 1 : 0;
  }
  return NNACL_OK;
}

NNACL_OPERATOR(All, InferReduced, ReduceFlags, .summary = "Whether all elements along the axes are true.",
               .types = DataType_Bool, .inputs = {{"x"}, kAxes}, .outputs = {{"y"}}, .attributes = {kKeepDims},
               .fusion = Fusion::kReduction);
NNACL_OPERATOR(Any, InferReduced, ReduceFlags, .summary = "Whether any element along the axes is true.",
               .types = DataType_Bool, .inputs = {{"x"}, kAxes}, .outputs = {{"y"}}, .attributes = {kKeepDims},
               .fusion = Fusion::kReduction);

NNACL_LOWERED_OPERATOR(EuclideanNorm, InferReduced, .summary = "The root of the sum of squares along the axes.",
                       .types = kFloats, .inputs = {{"x"}, kAxes}, .outputs = {{"y"}}, .attributes = {kKeepDims});
NNACL_LOWERED_OPERATOR(ReduceMeanVariance, InferReduced, .summary = "The mean and the variance along the axes.",
                       .types = kFloats, .inputs = {{"x"}, kAxes}, .outputs = {{"mean"}, {"variance"}},
                       .attributes = {kKeepDims});
NNACL_LOWERED_OPERATOR(ReduceStd, InferReduced, .summary = "The standard deviation and the mean along the axes.",
                       .types = kFloats, .inputs = {{"x"}, kAxes}, .outputs = {{"deviation"}, {"mean", kOptional}},
                       .attributes = {kKeepDims, kUnbiased});
NNACL_LOWERED_OPERATOR(ReduceStdWithMean, InferReduced,
                       .summary = "The standard deviation about a mean, which broadcasts to x or lacks the axes.",
                       .types = kFloats, .inputs = {{"x"}, {"mean"}, kAxes}, .outputs = {{"deviation"}},
                       .attributes = {kKeepDims, kUnbiased, kInvert, kEpsilon});

Status InferCaffeReduction(const Call& call) {
  int axis = 0;
  NNACL_TRY(call.ResolveAxis(call.Get(kFirstReducedAxis), call.input(0).rank(), axis));
  return call.SetShape(ShapeOf(call.input(0)).first(axis));
}

NNACL_LOWERED_OPERATOR(
    Reduction, InferCaffeReduction,
    .summary = "coeff times the sum (1), absolute sum (2), sum of squares (3) or mean (4) of the axes from `axis` on.",
    .types = kFloats, .inputs = {{"x"}}, .outputs = {{"y"}},
    .attributes = {kCaffeReduction, kFirstReducedAxis, kCoefficient});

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
               .inputs = {{"x"}, {"axis", 0, kIndices}}, .outputs = {{"y", kLikeInput}},
               .attributes = {kExclusive, kFromEnd});
NNACL_OPERATOR(CumProd, InferRunningTotal, RunningTotal, .summary = "The running product along an axis.",
               .types = kNumbers, .inputs = {{"x"}, {"axis", 0, kIndices}}, .outputs = {{"y", kLikeInput}},
               .attributes = {kExclusive, kFromEnd});

}  // namespace

Status ReducedAxes(const Call& call, AxisSet& reduced) {
  const size_t index = FindOperator(call.type())->inputs.size() - 1;
  NNACL_TRY(call.NeedValues({index}));
  const Tensor* axes = call.optional_input(index);
  reduced.fill(axes == nullptr);
  for (int64_t i = 0; axes && i < axes->count(); ++i) {
    int axis = 0;
    NNACL_TRY(call.ResolveAxis(IndexAt(*axes, i), call.input(0).rank(), axis));
    reduced[axis] = true;
  }
  return NNACL_OK;
}

Status InferReduced(const Call& call) {
  const Tensor& x = call.input(0);
  AxisSet reduced;
  NNACL_TRY(ReducedAxes(call, reduced));
  Shape shape;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (!reduced[axis] || call.Get(kKeepDims)) shape.push_back(reduced[axis] ? 1 : x.dim(axis));
  }
  for (size_t i = 0; i < call.outputs.size(); ++i) NNACL_TRY(call.SetShape(shape, i));
  return NNACL_OK;
}

ReducedGroups::ReducedGroups(const Call& call)
    : kept_(ShapeOf(call.input(0))), strides_(StridesOf(call.input(0))), rows_(kept_), row_strides_(strides_) {
  AxisSet reduced{};
  ReducedAxes(call, reduced);
  for (int axis = 0; axis < kept_.size(); ++axis) (reduced[axis] ? kept_ : rows_)[axis] = 1;
  Coalesce(rows_, {&row_strides_, 1});
  length_ = std::exchange(rows_.back(), 1);
}

}  // namespace nnacl
