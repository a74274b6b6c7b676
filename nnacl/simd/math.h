// The functions of vectors that activations and softmax are made of. The polynomials are minimax fits. Each function is
// within 8 units in the last place unless it says otherwise, and keeps NaN.
#ifndef NNACL_SIMD_MATH_H_
#define NNACL_SIMD_MATH_H_

#include "nnacl/simd/simd.h"

namespace nnacl::NNACL_TIER {

inline constexpr float kLog2E = 1.44269504F;
// The first part of ln 2 is short enough that its product with an exponent is exact.
inline constexpr float kLn2High = 0.693359375F, kLn2Low = -2.12194440e-4F;

// The coefficients go from the constant up.
template <typename... Higher>
NNACL_INLINE Vec Polynomial(Vec x, float constant, Higher... higher) {
  if constexpr (sizeof...(higher) == 0) {
    return Splat(constant);
  } else {
    return Fma(Polynomial(x, higher...), x, Splat(constant));
  }
}

// For the functions that models spend time in.
struct Coefficient {
  // NOLINTNEXTLINE(google-explicit-constructor): a table is a list of numbers.
  constexpr Coefficient(float value) {
    for (float& lane : lanes) lane = value;
  }
#ifdef __aarch64__
  alignas(Vec) float lanes[kLanes]{};
#else
  float lanes[1]{};
#endif
};

// The terms from kAt on, over x^kAt. A multiply-add of AArch64 overwrites its addend. A copy of a coefficient would
// take as long as the product, but a load goes beside it. And those cores look too few instructions ahead to overlap
// neighbouring vectors, so the terms go in pairs, which wait half as long for each other and round a little more.
template <int kAt = 0, int kCount>
NNACL_INLINE Vec Polynomial(Vec x, const Coefficient (&table)[kCount]) {
  if constexpr (kAt + 1 == kCount) {
    return Splat(table[kAt].lanes[0]);
  } else {
#ifdef __aarch64__
    const Vec own = LoadAgain<kAt * sizeof(Vec)>(table);
    if constexpr (kAt % 2 == 1 && kAt + 2 < kCount)
      return Fma(Polynomial<kAt + 2>(x, table), x * x, Fma(Splat(table[kAt + 1].lanes[0]), x, own));
#else
    const Vec own = Splat(table[kAt].lanes[0]);
#endif
    return Fma(Polynomial<kAt + 1>(x, table), x, own);
  }
}

// 2^x, for x from -125 to 129, is the product of two factors.
struct Factors {
  Vec first, second;
};
NNACL_INLINE Factors FactorsOfExp2(Vec x) {
#ifdef NNACL_SIMD_HAS_SCALE
  static constexpr float kRoots[32]{
      1.0F,        1.02189715F, 1.04427378F, 1.0671404F,  1.09050773F, 1.11438674F, 1.13878863F, 1.16372486F,
      1.18920712F, 1.21524736F, 1.24185781F, 1.26905096F, 1.29683955F, 1.32523664F, 1.35425555F, 1.38390988F,
      1.41421356F, 1.44518081F, 1.47682615F, 1.50916443F, 1.54221083F, 1.57598085F, 1.61049033F, 1.64575548F,
      1.68179283F, 1.7186193F,  1.75625216F, 1.79470908F, 1.83400809F, 1.87416763F, 1.91520656F, 1.95714412F};
  // The sum has five bits left for a fraction, which name one of those 32nd roots of 2. Scale drops that fraction.
  constexpr float kRounder = 0x1.8p18F;
  const Vec rounded = x + kRounder, near = rounded - kRounder;
  return {Scale(LookUp(kRoots, BitsOf(rounded)), near), Polynomial(x - near, 1.0F, 0.693157344F, 0.240226507F)};
#else
  // So that the power of two, which is half as large, stays finite.
  constexpr float kGain = 2;
  static constexpr Coefficient kFit[]{kGain,
                                      kGain * 0.693147004F,
                                      kGain * 0.240222424F,
                                      kGain * 0.0555073358F,
                                      kGain * 0.00967151299F,
                                      kGain * 0.00132647273F};
  // The sum has no bits left for a fraction, and its lowest ones are a biased exponent.
  constexpr float kRounder = 0x1.8p23F + 126;
  const Vec rounded = x + kRounder;
  return {Polynomial(x - (rounded - kRounder), kFit), FromBits(BitsOf(rounded) << 23)};
#endif
}
NNACL_INLINE Vec Exp2(Vec x) {
  const auto [first, second] = FactorsOfExp2(x);
  return first * second;
}

// exp(x) is (1 + fraction) * 2^exponent.
struct Exponential {
  NNACL_INLINE explicit Exponential(Vec x) : exponent(Round(x * kLog2E)), fraction(Fraction(Rest(x))) {}
  // Of x + tail, a sum that is too long for one float.
  NNACL_INLINE Exponential(Vec x, Vec tail)
      : exponent(Round((x + tail) * kLog2E)), fraction(Fraction(Rest(x) + tail)) {}

  NNACL_INLINE Vec Rest(Vec x) const { return Fma(exponent, Splat(-kLn2Low), Fma(exponent, Splat(-kLn2High), x)); }
  NNACL_INLINE static Vec Fraction(Vec r) {
    return Fma(r * r, Polynomial(r, 0.49999997F, 0.166665435F, 0.0416672006F, 0.00836658012F, 0.00138825097F), r);
  }
  // For x from -80 to 88.
  NNACL_INLINE Vec MinusOne() const {
    const Vec power = Scale(Splat(1), exponent);
    return Fma(fraction, power, power - 1);
  }

  Vec exponent, fraction;
};

// Results below 2^-125 become zero, since subnormal numbers slow some cores a hundredfold.
inline constexpr float kMinExponent = -86.6F;

NNACL_INLINE Vec Exp(Vec x) {
  const Exponential e(Clamp(x, kMinExponent, 89));
  return x < kMinExponent ? Vec{} : Scale(e.fraction + 1, e.exponent);
}

// exp(x) - 1, for x up to 88.
NNACL_INLINE Vec Expm1(Vec x) { return Exponential(Max(Splat(-20), x)).MinusOne(); }

// exp(x) for x up to 0, to 2e-7 of its largest value. That is all that a softmax needs.
NNACL_INLINE Vec Decay(Vec x) { return x < kMinExponent ? Vec{} : Exp2(x * kLog2E); }

NNACL_INLINE Vec Log(Vec x) {
  const auto is_tiny = x < 0x1p-126F;
  // x = mantissa * 2^exponent, with the mantissa between the roots of 1/2 and 2.
  const Bits bits = BitsOf(is_tiny ? x * 0x1p23F : x) + (0x3F80'0000U - 0x3F35'04F3U);
  const Vec mantissa = FromBits((bits & 0x007F'FFFFU) + 0x3F35'04F3U);
  const Vec exponent = FromBits(bits >> 23 | 0x4B00'0000U) - (is_tiny ? Splat(0x1p23F + 150) : Splat(0x1p23F + 127));
  const Vec s = (mantissa - 1) / (mantissa + 1);
  const Vec series = s * Polynomial(s * s, 2.0F, 0.666667759F, 0.399774432F, 0.29874596F);
  const Vec result = Fma(exponent, Splat(kLn2High), Fma(exponent, Splat(kLn2Low), series));
  return x > 0 ? (x < kInfinity ? result : x) : (x == 0 ? Splat(-kInfinity) : Splat(__builtin_nanf("")));
}

// factor * sigmoid(x ln 2). Its error grows with -x, to 1e-5 of the result where that is about to vanish.
NNACL_INLINE Vec TimesSigmoid(Vec factor, Vec x) {
  // For float16 the result vanishes long before, and an overflow on the way would pass for one of the model's.
  constexpr float kMaxExponent = sizeof(NNACL_ELEMENT) == 2 ? 100 : 129;
  const auto [first, second] = FactorsOfExp2(Clamp(-x, -125, kMaxExponent));
  return factor / Fma(first, second, Splat(1));
}
NNACL_INLINE Vec Sigmoid(Vec x) { return TimesSigmoid(Splat(1), x * kLog2E); }

NNACL_INLINE Vec Tanh(Vec x) {
  const Vec e = Expm1(Min(Splat(20), x + x));
  return e / (e + 2);
}

NNACL_INLINE Vec Erf(Vec x) {
  const Vec t = Min(Splat(4), Abs(x));
  const Vec log_erfc = t * Polynomial(t, -1.12837923F, -0.636616468F, -0.102814503F, 0.0193221271F, -0.000206496115F,
                                      -0.00125103199F, 0.000380691694F, -4.06576146e-05F);
  return WithSignOf(Abs(Expm1(log_erfc)), x);
}

// x P(X < x) for a standard normal X. Below zero it is within 1e-7 in absolute terms.
NNACL_INLINE Vec Gelu(Vec x) {
  static constexpr Coefficient kLogOfTail[]{-0.999999881F,    -1.15111101F,    -0.459156007F,
                                            -0.0526675396F,   0.00732761715F,  -0.000348920323F,
                                            -9.55837822e-05F, 1.99416008e-05F, -1.19867946e-06F};
  // From 6 on, the tail is too small to show.
  const Vec t = Abs(x) < 6 ? Abs(x) : Vec{}, tail = Exp2(Polynomial(t, kLogOfTail));
  // This is max(x, 0), except that minus infinity gives NaN, as it does in the formula.
  return Fma(-t, tail, Fma(Abs(x), Splat(0.5F), x * 0.5F));
}

// (1 + tanh(u)) / 2 is sigmoid(2u), here with u = sqrt(2 / pi) (x + 0.044715 x^3).
NNACL_INLINE Vec GeluTanh(Vec x) {
  constexpr float kGain = 1.59576912F * kLog2E;
  return TimesSigmoid(x, x * Polynomial(x * x, kGain, 0.044715F * kGain));
}

// tanh(log(1 + e)) is n / (n + 2), with n = e (e + 2).
NNACL_INLINE Vec Mish(Vec x) {
  const Vec e = Exp(Min(Splat(20), x)), n = e * (e + 2);
  return x * (n / (n + 2));
}

NNACL_INLINE Vec Softplus(Vec x) {
  // The last term puts back what rounding 1 + e has lost.
  const Vec e = Exp(-Abs(x)), sum = 1 + e;
  return Max(Vec{}, x) + (Log(sum) + (e - (sum - 1)) / sum);
}

}  // namespace nnacl::NNACL_TIER

#endif  // NNACL_SIMD_MATH_H_
