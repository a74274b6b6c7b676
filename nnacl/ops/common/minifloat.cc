#include "nnacl/ops/common/minifloat.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace nnacl {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
constexpr int kDoubleMantissaBits = 52, kDoubleBias = 1023;

struct Layout {
  uint32_t sign;
  int mantissa_bits;
  int bias;
  // The codes of magnitudes. Where `nan` is the sign bit, it stands in place of -0.
  uint32_t largest, overflow, nan;
};

constexpr Layout LayoutOf(DataType dtype) {
  switch (dtype) {
    case DataType_Float16:
      return {0x8000, 10, 15, 0x7BFF, 0x7C00, 0x7E00};
    case DataType_BFloat16:
      return {0x8000, 7, 127, 0x7F7F, 0x7F80, 0x7FC0};
    case DataType_Float8E4M3FN:
      return {0x80, 3, 7, 0x7E, 0x7F, 0x7F};
    case DataType_Float8E4M3FNUZ:
      return {0x80, 3, 8, 0x7F, 0x80, 0x80};
    case DataType_Float8E5M2:
      return {0x80, 2, 15, 0x7B, 0x7C, 0x7E};
    case DataType_Float8E5M2FNUZ:
      return {0x80, 2, 16, 0x7F, 0x80, 0x80};
    default:  // float4_e2m1fn has neither infinity nor NaN.
      return {0x8, 1, 1, 0x7, 0x7, 0};
  }
}

// float8_e8m0fnu is an exponent alone.
constexpr int kExponentBias = 127;
constexpr uint32_t kExponentNan = 0xFF;

double PowerOfTwo(int exponent) {
  return std::bit_cast<double>(static_cast<uint64_t>(exponent + kDoubleBias) << kDoubleMantissaBits);
}

int ExponentOf(double magnitude) {
  return static_cast<int>(std::bit_cast<uint64_t>(magnitude) >> kDoubleMantissaBits) - kDoubleBias;
}

uint32_t EncodeExponent(double magnitude, Narrowing narrowing) {
  const double in_range = std::clamp(magnitude, PowerOfTwo(-kExponentBias), PowerOfTwo(kExponentBias));
  if (std::isnan(magnitude) || (in_range != magnitude && !narrowing.saturate)) return kExponentNan;
  const int exponent = ExponentOf(in_range);
  const double significand = in_range / PowerOfTwo(exponent);
  const bool up = (narrowing.exponent_rounding == ExponentRounding::kUp && significand > 1) ||
                  (narrowing.exponent_rounding == ExponentRounding::kNearest && significand >= 1.5);
  return exponent + kExponentBias + (up ? 1 : 0);
}

}  // namespace

double DecodeMinifloat(DataType dtype, uint32_t bits) {
  if (dtype == DataType_Float8E8M0)
    return bits == kExponentNan ? kNan : PowerOfTwo(static_cast<int>(bits) - kExponentBias);
  const Layout layout = LayoutOf(dtype);
  if (bits == layout.sign && layout.nan == layout.sign) return kNan;
  const double sign = (bits & layout.sign) ? -1 : 1;
  const uint32_t code = bits & (layout.sign - 1);
  if (code > layout.largest)
    return std::copysign(code == layout.overflow && code != layout.nan ? kInfinity : kNan, sign);
  // Subnormal numbers share the first exponent, and lack only the leading one.
  const int exponent = std::max(static_cast<int>(code >> layout.mantissa_bits), 1);
  const uint32_t significand = code - ((exponent - 1) << layout.mantissa_bits);
  return sign * significand * PowerOfTwo(exponent - layout.bias - layout.mantissa_bits);
}

uint32_t EncodeMinifloat(DataType dtype, double value, Narrowing narrowing) {
  if (dtype == DataType_Float8E8M0) return EncodeExponent(std::abs(value), narrowing);
  const Layout layout = LayoutOf(dtype);
  const uint32_t sign = std::signbit(value) ? layout.sign : 0;
  if (std::isnan(value)) return sign | layout.nan;
  const double magnitude = std::min(std::abs(value), 0x1p200);  // Beyond every range, and yet finite.
  const int exponent = std::max(ExponentOf(magnitude) + layout.bias, 1);
  const double significand = std::rint(magnitude * PowerOfTwo(layout.mantissa_bits + layout.bias - exponent));
  // A significand that rounds up to a power of two carries into the exponent by itself.
  const uint32_t code = ((exponent - 1) << layout.mantissa_bits) + static_cast<uint32_t>(significand);
  if (code > layout.largest)
    return sign | (narrowing.saturate && kFloat8s.contains(dtype) ? layout.largest : layout.overflow);
  return code == 0 && layout.nan == layout.sign ? 0 : sign | code;
}

}  // namespace nnacl
