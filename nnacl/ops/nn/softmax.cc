// Softmax and its logarithm.
#include <cmath>

#include "nnacl/ops/common/attributes.h"
#include "nnacl/ops/common/elementwise.h"
#include "nnacl/ops/common/lines.h"

namespace nnacl {
namespace {

Status InferSoftmax(const Call& call) {
  int axis = 0;
  NNACL_TRY(call.ResolveAxis(call.Get(kAxis), call.input(0).rank(), axis));
  return InferLikeInput(call);
}

// Subtracting the largest element keeps the exponentials from overflowing.
template <typename T>
void SoftmaxOf(Line<const T> x, Line<T> y, int64_t length, bool logarithm) {
  double largest = x[0], sum = 0;
  for (int64_t i = 1; i < length; ++i) largest = Larger<double>(largest, x[i]);
  for (int64_t i = 0; i < length; ++i) sum += std::exp(x[i] - largest);
  const double log_sum = std::log(sum);
  for (int64_t i = 0; i < length; ++i) {
    y[i] = static_cast<T>(logarithm ? x[i] - largest - log_sum : std::exp(x[i] - largest) / sum);
  }
}

Status Softmax(const Call& call) {
  const Tensor& x = call.input(0);
  const Lines lines(x, call.Get(kAxis));
  return WithType<kFloats>(x.dtype(), [&]<typename T>(T) {
    for (int64_t line = 0; line < lines.count; ++line) {
      SoftmaxOf(lines.at(x.data<T>(), line), lines.at(call.output().data<T>(), line), lines.length,
                call.type() == PrimType_LogSoftmax);
    }
    return NNACL_OK;
  });
}

NNACL_OPERATOR(Softmax, InferSoftmax, Softmax, .summary = "exp(x), divided by its sum along an axis.", .types = kFloats,
               .inputs = {{"x"}}, .outputs = {{"y", kLikeInput}}, .attributes = {kAxis}, .cycles = 12);
NNACL_OPERATOR(LogSoftmax, InferSoftmax, Softmax, .summary = "The logarithm of Softmax.", .types = kFloats,
               .inputs = {{"x"}}, .outputs = {{"y", kLikeInput}}, .attributes = {kAxis}, .cycles = 12);

}  // namespace
}  // namespace nnacl
