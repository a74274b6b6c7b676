// The functions that are computed element by element.
#ifndef NNACL_KERNELS_FUNCTIONS_H_
#define NNACL_KERNELS_FUNCTIONS_H_

#include <cstdint>

namespace nnacl {

// Each primitive of one element, with its formula over the SIMD layer.
// clang-format off
#define NNACL_EACH_UNARY_FUNCTION(X) \
  X(Abs,        Abs(x)) \
  X(Neg,        -x) \
  X(Square,     x * x) \
  X(Sqrt,       Sqrt(x)) \
  X(Rsqrt,      1 / Sqrt(x)) \
  X(Reciprocal, 1 / x) \
  X(Sign,       Sign(x)) \
  X(Floor,      Floor(x)) \
  X(Ceil,       Ceil(x)) \
  X(Trunc,      Trunc(x)) \
  X(Round,      RoundToEven(x)) \
  X(ExpFusion,  GradualExp(x)) \
  X(Expm1,      WideExpm1(x)) \
  X(Log,        Log(x)) \
  X(Log1p,      Log1p(x)) \
  X(Sin,        Sin(x)) \
  X(Cos,        Cos(x)) \
  X(Tan,        Tan(x)) \
  X(Asin,       Asin(x)) \
  X(Acos,       Acos(x)) \
  X(Atan,       Atan(x)) \
  X(Sinh,       Sinh(x)) \
  X(Cosh,       Cosh(x)) \
  X(Asinh,      Asinh(x)) \
  X(Acosh,      Acosh(x)) \
  X(Atanh,      Atanh(x)) \
  X(Erf,        Erf(x)) \
  X(Erfc,       Erfc(x)) \
  X(BesselI0e,  BesselI0e(x)) \
  X(BesselI1e,  BesselI1e(x))
// clang-format on

enum class Function : uint8_t {
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kMaximum,
  kMinimum,
  kPRelu,
  // y + a * b
  kAccumulate,
#define NNACL_NAME_FUNCTION(name, formula) k##name,
  NNACL_EACH_UNARY_FUNCTION(NNACL_NAME_FUNCTION)
#undef NNACL_NAME_FUNCTION
};

}  // namespace nnacl

#endif  // NNACL_KERNELS_FUNCTIONS_H_
