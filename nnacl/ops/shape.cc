// Operators that measure a tensor, or count.
#include "nnacl/ops/shape.h"

#include <cmath>

#include "nnacl/operator.h"

namespace nnacl {
namespace {

Dims ReportedDims(const Call& call) {
  const Dims dims = ShapeOf(call.input(0));
  const int64_t rank = std::ssize(dims);
  const auto resolve = [&](int64_t bound) { return std::clamp<int64_t>(bound < 0 ? bound + rank : bound, 0, rank); };
  const int64_t start = resolve(call.Get(kStart));
  return dims.subspan(start, std::max(resolve(call.Get(kEnd)), start) - start);
}

Status InferShapeOf(const Call& call) {
  call.SetType(DataType_Int64);
  return call.SetShape({std::ssize(ReportedDims(call))});
}

Status WriteShape(const Call& call) {
  std::ranges::copy(ReportedDims(call), call.output().data<int64_t>());
  return NNACL_OK;
}

NNACL_OPERATOR(Shape, InferShapeOf, WriteShape, .summary = "Gives the sizes of a range of axes.", .types = kAnyType,
               .inputs = {{"x", kShapeOnly | kStrided}}, .outputs = {{"shape"}}, .attributes = {kStart, kEnd});

Status InferSize(const Call& call) {
  call.SetType(DataType_Int64);
  return call.SetShape({});
}

Status WriteSize(const Call& call) {
  *call.output().data<int64_t>() = call.input(0).count();
  return NNACL_OK;
}

NNACL_OPERATOR(Size, InferSize, WriteSize, .summary = "Gives the number of elements.", .types = kAnyType,
               .inputs = {{"x", kShapeOnly | kStrided}}, .outputs = {{"size"}});

// As a double, which holds every valid length exactly, and NaN or infinity for the others.
template <typename T>
double RangeLength(T start, T limit, T delta) {
  if constexpr (std::is_floating_point_v<T>) {
    return std::max(std::ceil(static_cast<double>(limit - start) / delta), 0.0);
  } else {
    if (delta > 0 ? limit <= start : limit >= start) return 0;
    // The distance may not fit a signed integer.
    const uint64_t distance = static_cast<uint64_t>(std::max(start, limit)) - std::min(start, limit);
    const uint64_t step = delta > 0 ? delta : -static_cast<uint64_t>(delta);
    const uint64_t length = (distance - 1) / step + 1;
    return static_cast<double>(length);
  }
}

Status InferRange(const Call& call) {
  for (const Tensor* bound : call.inputs) {
    if (bound->count() != 1) return call.Fail("start, limit and delta must be scalars, but one has shape {}", *bound);
  }
  NNACL_TRY(call.NeedValues({0, 1, 2}));
  return WithType<kNumbers>(call.input(0).dtype(), [&]<typename T>(T) {
    const T start = *call.input(0).data<T>(), limit = *call.input(1).data<T>(), delta = *call.input(2).data<T>();
    if (delta == 0) return call.Fail("delta is 0");
    const double length = RangeLength(start, limit, delta);
    if (length <= kMaxElements) return call.SetShape({static_cast<int64_t>(length)});
    return call.Fail("the range from {} to {} in steps of {} is too long", start, limit, delta);
  });
}

Status WriteRange(const Call& call) {
  return WithType<kNumbers>(call.input(0).dtype(), [&]<typename T>(T) {
    // Unsigned, because i * delta may overflow on the way to a result that fits.
    using Wide = std::conditional_t<std::is_integral_v<T>, uint64_t, double>;
    const auto start = static_cast<Wide>(*call.input(0).data<T>()), delta = static_cast<Wide>(*call.input(2).data<T>());
    Tensor& y = call.output();
    for (int64_t i = 0; i < y.dim(0); ++i) y.data<T>()[i] = static_cast<T>(start + static_cast<Wide>(i) * delta);
    return NNACL_OK;
  });
}

NNACL_OPERATOR(Range, InferRange, WriteRange, .summary = "Counts from a start up to a limit, which it leaves out.",
               .types = kNumbers, .inputs = {{"start", kValue}, {"limit", kValue}, {"delta", kValue}},
               .outputs = {{"y"}});

}  // namespace
}  // namespace nnacl
