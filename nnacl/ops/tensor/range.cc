// Operators that count in steps.
#include <cmath>

#include "nnacl/ops/common/elementwise.h"
#include "nnacl/ops/common/indices.h"

namespace nnacl {
namespace {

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

// The inputs are starts, limits and deltas. One element serves every row.
Status MeasureRow(const Call& call, int64_t row, int64_t& count) {
  return WithType<kNumbers>(call.input(0).dtype(), [&]<typename T>(T) {
    const auto bound = [&](size_t input) { return call.input(input).data<T>()[row % call.input(input).count()]; };
    if (bound(2) == 0) return call.Fail("delta is 0");
    const double length = RangeLength(bound(0), bound(1), bound(2));
    if (!(length <= kMaxElements))
      return call.Fail("the range from {} to {} in steps of {} is too long", bound(0), bound(1), bound(2));
    count = static_cast<int64_t>(length);
    return NNACL_OK;
  });
}

Status WriteRow(const Call& call, int64_t row, Tensor& y, int64_t first, int64_t count) {
  return WithType<kNumbers>(y.dtype(), [&]<typename T>(T) {
    // Unsigned, because i * delta may overflow on the way to a result that fits.
    using Wide = std::conditional_t<std::is_integral_v<T>, uint64_t, double>;
    const auto bound = [&](size_t input) {
      return static_cast<Wide>(call.input(input).data<T>()[row % call.input(input).count()]);
    };
    const Wide start = bound(0), delta = bound(2);
    for (int64_t i = 0; i < count; ++i) y.data<T>()[first + i] = static_cast<T>(start + static_cast<Wide>(i) * delta);
    return NNACL_OK;
  });
}

Status InferRange(const Call& call) {
  NNACL_TRY(CheckSingle(call, {0, 1, 2}));
  NNACL_TRY(call.NeedValues({0, 1, 2}));
  int64_t count = 0;
  NNACL_TRY(MeasureRow(call, 0, count));
  return call.SetShape({count});
}

Status WriteRange(const Call& call) { return WriteRow(call, 0, call.output(), 0, call.output().count()); }

NNACL_OPERATOR(Range, InferRange, WriteRange, .summary = "Counts from a start up to a limit, which it leaves out.",
               .types = kNumbers, .inputs = {{"start", kValue}, {"limit", kValue}, {"delta", kValue}},
               .outputs = {{"y"}});

Status InferRaggedRange(const Call& call) {
  call.SetType(DataType_Int64);
  NNACL_TRY(InferBroadcast(call));
  if (call.output().rank() > 1) return call.Fail("starts, limits and deltas must be scalars or vectors");
  NNACL_TRY(call.NeedValues({0, 1, 2}));
  const int64_t rows = call.output().count();
  int64_t total = 0;
  for (int64_t row = 0, count = 0; row < rows && total <= kMaxElements; ++row, total += count)
    NNACL_TRY(MeasureRow(call, row, count));
  NNACL_TRY(call.SetShape({rows + 1}));
  return call.SetShape({total}, 1);
}

Status WriteRaggedRange(const Call& call) {
  auto* splits = call.output().data<int64_t>();
  splits[0] = 0;
  for (int64_t row = 0, count = 0; row + 1 < call.output().count(); ++row) {
    NNACL_TRY(MeasureRow(call, row, count));
    NNACL_TRY(WriteRow(call, row, call.output(1), splits[row], count));
    splits[row + 1] = splits[row] + count;
  }
  return NNACL_OK;
}

NNACL_OPERATOR(RaggedRange, InferRaggedRange, WriteRaggedRange,
               .summary = "Joins several ranges, and tells where each begins and the last ends.", .types = kNumbers,
               .inputs = {{"starts", kValue}, {"limits", kValue}, {"deltas", kValue}},
               .outputs = {{"splits"}, {"values"}});

}  // namespace
}  // namespace nnacl
