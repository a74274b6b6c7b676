// Functions of float64 elements without branches or calls, so that a loop over them becomes vectors.
#ifndef NNACL_KERNELS_TYPED_FLOAT64_H_
#define NNACL_KERNELS_TYPED_FLOAT64_H_

#include "nnacl/kernels/tier.h"

namespace nnacl::NNACL_TIER {

// The coefficients go from the constant up.
template <typename... Higher>
NNACL_INLINE double Horner(double x, double constant, Higher... higher) {
  if constexpr (sizeof...(higher) == 0) {
    return constant;
  } else {
#if defined(__FMA__) || defined(__aarch64__)
    return __builtin_fma(Horner(x, higher...), x, constant);
#else
    return Horner(x, higher...) * x + constant;
#endif
  }
}

// A sum with this has no bits left for a fraction, and has the whole number in its low bits.
inline constexpr double kRounder = 0x1.8p52;

// For a whole exponent of a normal number.
NNACL_INLINE double PowerOfTwo(double exponent) {
  return __builtin_bit_cast(double, __builtin_bit_cast(uint64_t, exponent + (kRounder + 1023)) << 52);
}

// Taylor's series, within 2 units in the last place. Without kFull it is within 3e-10, and only for float32's range.
template <bool kFull = true>
NNACL_INLINE double Exp64(double x) {
  constexpr double kLimit = kFull ? 750 : 110, kLn2High = 0x1.62e42feep-1, kLn2Low = 0x1.a39ef35793c76p-33;
  x = x < -kLimit ? -kLimit : x;
  x = x > kLimit ? kLimit : x;
  const double exponent = x * 0x1.71547652b82fep0 + kRounder - kRounder,
               r = x - exponent * kLn2High - exponent * kLn2Low;
  const double tail =
      kFull ? Horner(r, 1.0 / 40320, 1.0 / 362880, 1.0 / 3628800, 1.0 / 39916800, 1.0 / 479001600, 1.0 / 6227020800)
            : 1.0 / 40320;
  const double power = Horner(r, 1.0, 1.0, 0.5, 1.0 / 6, 1.0 / 24, 1.0 / 120, 1.0 / 720, 1.0 / 5040, tail);
  if constexpr (!kFull) return power * PowerOfTwo(exponent);
  // In two steps, to reach the subnormal numbers and infinity.
  const double half = exponent * 0.5 + kRounder - kRounder;
  return power * PowerOfTwo(half) * PowerOfTwo(exponent - half);
}

// Of a positive normal number, within 2e-12 of the result.
NNACL_INLINE double Log64(double x) {
  // x = mantissa * 2^exponent, with the mantissa between the roots of 1/2 and 2.
  constexpr uint64_t kRootOfHalf = 0x3FE6'A09E'667F'3BCD, kOne = 0x3FF0'0000'0000'0000,
                     kTwoTo52 = 0x4330'0000'0000'0000;
  const uint64_t bits = __builtin_bit_cast(uint64_t, x) + (kOne - kRootOfHalf);
  const auto mantissa = __builtin_bit_cast(double, (bits << 12 >> 12) + kRootOfHalf);
  const double exponent = __builtin_bit_cast(double, bits >> 52 | kTwoTo52) - (0x1p52 + 1023);
  const double s = (mantissa - 1) / (mantissa + 1);
  return exponent * 0x1.62e42fefa39efp-1 +
         s * Horner(s * s, 2.0, 2.0 / 3, 2.0 / 5, 2.0 / 7, 2.0 / 9, 2.0 / 11, 2.0 / 13);
}

}  // namespace nnacl::NNACL_TIER

#endif  // NNACL_KERNELS_TYPED_FLOAT64_H_
