// Functions of one element.
#include <cmath>
#include <numbers>

#include "nnacl/ops/common/elementwise.h"

namespace nnacl {
namespace {

// Computing in double makes a float32 result as good as correctly rounded.
Status MapFloats(const Call& call, double (*function)(double)) {
  const Tensor& x = call.input(0);
  return WithType<kFloats>(x.dtype(), [&]<typename T>(T) {
    std::transform(x.data<T>(), x.data<T>() + x.count(), call.output().data<T>(), function);
    return NNACL_OK;
  });
}

template <TypeSet kTypes, typename Function>
Status MapNumbers(const Call& call, Function function) {
  const Tensor& x = call.input(0);
  return WithType<kTypes>(x.dtype(), [&]<typename T>(T) {
    std::transform(x.data<T>(), x.data<T>() + x.count(), call.output().data<T>(), function);
    return NNACL_OK;
  });
}

template <typename T>
T Magnitude(T x) {
  if constexpr (std::is_floating_point_v<T>) return std::abs(x);
  return x > 0 ? x : static_cast<T>(-Wrap(x));
}

template <typename T>
T SignOf(T x) {
  if (x == 0 || IsNan(x)) return x;
  return static_cast<T>(x > 0 ? 1 : -1);
}

// The modified Bessel function of the first kind, of order 0 or 1, times exp(-|x|).
double ScaledBessel(int order, double x) {
  const double t = std::abs(x);
  // The terms of the asymptotic series shrink to exp(-2t) before they grow.
  const bool is_far = !(t < 20);
  double sum = 0, term = is_far ? 1 / std::sqrt(2 * std::numbers::pi * t) : std::exp(-t) * (order == 0 ? 1 : t / 2);
  for (int k = 1; k < (is_far ? 40 : 60); ++k) {
    sum += term;
    term *= is_far ? ((2 * k - 1) * (2 * k - 1) - 4 * order) / (8 * k * t) : t * t / (4 * k * (k + order));
  }
  return order == 0 ? sum : std::copysign(sum, x);
}

#define NNACL_UNARY(name, type_set, sentence, cost, ulps, ...)                                                     \
  NNACL_OPERATOR(name, InferLikeInput, Apply##name, .summary = (sentence), .types = (type_set), .inputs = {{"x"}}, \
                 .outputs = {{"y"}}, .fusion = Fusion::kElementwise, .cycles = (cost), .max_ulps = (ulps),         \
                 __VA_ARGS__)

#define NNACL_FUNCTION(name, formula, sentence, cost, ulps, ...) \
  Status Apply##name(const Call& call) {                         \
    return MapFloats(call, [](double x) { return formula; });    \
  }                                                              \
  NNACL_UNARY(name, kFloats, sentence, cost, ulps, __VA_ARGS__)

#define NNACL_EXACT_FUNCTION(name, type_set, formula, sentence)        \
  Status Apply##name(const Call& call) {                               \
    return MapNumbers<type_set>(call, [](auto x) { return formula; }); \
  }                                                                    \
  NNACL_UNARY(name, type_set, sentence, 1.5F, 0)

NNACL_EXACT_FUNCTION(Abs, kOrdered, Magnitude(x), "The absolute value.");
NNACL_EXACT_FUNCTION(Neg, kNumbers, -Wrap(x), "-x.");
NNACL_EXACT_FUNCTION(Sign, kOrdered, SignOf(x), "-1, 0 or 1, as x is negative, zero or positive.");
NNACL_EXACT_FUNCTION(Square, kNumbers, Wrap(x) * Wrap(x), "x * x.");
NNACL_EXACT_FUNCTION(LogicalNot, TypeSet(DataType_Bool), !x, "Not x.");

// The costs are function_benchmark's on AVX2.
NNACL_FUNCTION(Floor, std::floor(x), "Rounds down.", 4, 0);
NNACL_FUNCTION(Ceil, std::ceil(x), "Rounds up.", 4, 0);
NNACL_FUNCTION(Trunc, std::trunc(x), "Rounds towards zero.", 4, 0);
NNACL_FUNCTION(Round, std::nearbyint(x), "Rounds to the nearest integer, with ties to even.", 3, 0);
NNACL_FUNCTION(Reciprocal, 1 / x, "1 / x.", 4, 0, .is_singular = true);
NNACL_FUNCTION(Sqrt, std::sqrt(x), "The square root.", 5, 0);
NNACL_FUNCTION(Rsqrt, 1 / std::sqrt(x), "1 / sqrt(x).", 9, 2, .is_singular = true);
NNACL_FUNCTION(ExpFusion, std::exp(x), "e to the power of x.", 13, 2);
NNACL_FUNCTION(Expm1, std::expm1(x), "exp(x) - 1, accurate near 0.", 13, 3);
NNACL_FUNCTION(Log, std::log(x), "The natural logarithm.", 14, 4, .is_singular = true);
NNACL_FUNCTION(Log1p, std::log1p(x), "log(1 + x), accurate near 0.", 20, 4);
NNACL_FUNCTION(Sin, std::sin(x), "The sine.", 26, 3);
NNACL_FUNCTION(Cos, std::cos(x), "The cosine.", 26, 3);
NNACL_FUNCTION(Tan, std::tan(x), "The tangent.", 35, 4);
NNACL_FUNCTION(Asin, std::asin(x), "The inverse sine.", 10, 3);
NNACL_FUNCTION(Acos, std::acos(x), "The inverse cosine.", 12, 2);
NNACL_FUNCTION(Atan, std::atan(x), "The inverse tangent.", 11, 3);
NNACL_FUNCTION(Sinh, std::sinh(x), "The hyperbolic sine.", 18, 3);
NNACL_FUNCTION(Cosh, std::cosh(x), "The hyperbolic cosine.", 13, 3);
NNACL_FUNCTION(Asinh, std::asinh(x), "The inverse hyperbolic sine.", 38, 5);
NNACL_FUNCTION(Acosh, std::acosh(x), "The inverse hyperbolic cosine.", 33, 4);
NNACL_FUNCTION(Atanh, std::atanh(x), "The inverse hyperbolic tangent.", 31, 5);
NNACL_FUNCTION(Erf, std::erf(x), "The error function.", 20, 4);
NNACL_FUNCTION(Erfc, std::erfc(x), "1 - erf(x), accurate for large x.", 30, 5);

NNACL_FUNCTION(BesselI0e, ScaledBessel(0, x), "The modified Bessel function of order 0, times exp(-abs(x)).", 22, 9);
NNACL_FUNCTION(BesselI1e, ScaledBessel(1, x), "The modified Bessel function of order 1, times exp(-abs(x)).", 28, 10);

Status InferTest(const Call& call) {
  call.SetType(DataType_Bool);
  return InferLikeInput(call);
}

Status IsFinite(const Call& call) {
  const Tensor& x = call.input(0);
  return WithType<kFloats>(x.dtype(), [&]<typename T>(T) {
    std::transform(x.data<T>(), x.data<T>() + x.count(), call.output().data<uint8_t>(),
                   [](T value) { return std::isfinite(value); });
    return NNACL_OK;
  });
}

NNACL_OPERATOR(IsFinite, InferTest, IsFinite, .summary = "Whether x is neither infinite nor NaN.", .types = kFloats,
               .inputs = {{"x"}}, .outputs = {{"y"}}, .fusion = Fusion::kElementwise);

}  // namespace
}  // namespace nnacl
