#include "converter/check/compare.h"

#include <cmath>
#include <cstring>

#include "nnacl/ops/common/number.h"

namespace linnet::converter {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kSpreadFactor = 4;
// A tensor of smaller elements is measured against this size, since functions such as GELU have an absolute error.
constexpr double kMinScale = 0.01;

using Tensors = std::vector<const nnacl::Tensor*>;

bool SameElement(const nnacl::Tensor& a, const nnacl::Tensor& b, int64_t index) {
  if (a.dtype() == DataType_String) {
    const NnaclString x = a.data<NnaclString>()[index], y = b.data<NnaclString>()[index];
    return std::string_view(x.data, x.size) == std::string_view(y.data, y.size);
  }
  const size_t size = nnacl::SizeOf(a.dtype());
  return std::memcmp(a.data<std::byte>() + index * size, b.data<std::byte>() + index * size, size) == 0;
}

double ExactError(const nnacl::Tensor& got, const nnacl::Tensor& want, const Tensors& perturbed) {
  for (int64_t i = 0; i < want.count(); ++i) {
    const auto is_steady = [&](const nnacl::Tensor* other) { return SameElement(*other, want, i); };
    if (!SameElement(got, want, i) && std::ranges::all_of(perturbed, is_steady)) return kInfinity;
  }
  return 0;
}

double At(const nnacl::Tensor& tensor, int64_t index) {
  return tensor.dtype() == DataType_Float32 ? tensor.data<float>()[index] : nnacl::LoadReal(tensor, index);
}

double Distance(double a, double b) { return a == b ? 0 : std::isfinite(a - b) ? std::abs(a - b) : kInfinity; }

double FloatError(const nnacl::Tensor& got, const nnacl::Tensor& want, const Tensors& perturbed) {
  const int64_t count = want.count();
  double error = 0, norm = 0;
  for (int64_t i = 0; i < count; ++i) {
    const double expected = At(want, i);
    if (std::isnan(expected)) continue;
    double allowed = 0;
    for (const nnacl::Tensor* other : perturbed)
      allowed = std::max(allowed, kSpreadFactor * Distance(At(*other, i), expected));
    if (const double distance = Distance(At(got, i), expected); distance > allowed)
      error += (distance - allowed) * (distance - allowed);
    if (std::isfinite(expected)) norm += expected * expected;
  }
  if (error == 0 || std::isinf(error)) return error;
  return std::sqrt(error / std::max(norm, kMinScale * kMinScale * count));
}

}  // namespace

bool SameShapes(const Arrays& a, const Arrays& b) {
  return std::ranges::equal(a, b, [](const Array& x, const Array& y) {
    return x.tensor.dtype() == y.tensor.dtype() && nnacl::SameShape(x.tensor, y.tensor);
  });
}

double Expectation::ErrorOf(const Arrays& results) const {
  if (!SameShapes(results, plain)) return kInfinity;
  double worst = 0;
  for (size_t i = 0; i < plain.size(); ++i) {
    Tensors others;
    for (const Arrays& trial : perturbed) others.push_back(&trial[i].tensor);
    const auto measure = IsFloat(plain[i].tensor.dtype()) ? FloatError : ExactError;
    worst = std::max(worst, measure(results[i].tensor, plain[i].tensor, others));
  }
  return worst;
}

}  // namespace linnet::converter
