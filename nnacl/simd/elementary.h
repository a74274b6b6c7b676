// The elementary functions as primitives give them: over all of float32, subnormal numbers and signed zeros included.
// Each declaration states its error. math.h has the quicker forms that activations need. The polynomials are minimax
// fits.
#ifndef NNACL_SIMD_ELEMENTARY_H_
#define NNACL_SIMD_ELEMENTARY_H_

#include <math.h>

#include "nnacl/simd/math.h"

namespace nnacl::NNACL_TIER {

inline constexpr float kHalfPi = 1.57079637F, kNan = __builtin_nanf("");

NNACL_INLINE Vec Sign(Vec x) { return x > 0 ? Splat(1) : x < 0 ? Splat(-1) : x; }

// From 2^23 on, every float is whole.
NNACL_INLINE Vec RoundToEven(Vec x) { return Abs(x) < 0x1p23F ? WithSignOf(Abs(x) + 0x1p23F - 0x1p23F, x) : x; }

NNACL_INLINE Vec Floor(Vec x) {
  const Vec nearest = RoundToEven(x);
  return nearest > x ? nearest - 1 : nearest;
}

NNACL_INLINE Vec Ceil(Vec x) { return -Floor(-x); }
NNACL_INLINE Vec Trunc(Vec x) { return WithSignOf(Floor(Abs(x)), x); }

// Scale, for exponents down to -158. It rounds once.
NNACL_INLINE Vec ScaleGradually(Vec x, Vec exponent) {
  return Scale(x, exponent < 0 ? exponent + 32 : exponent) * (exponent < 0 ? Splat(0x1p-32F) : Splat(1));
}

// Masks are far below zero, and are kept from the slow way to it through the subnormal numbers.
NNACL_INLINE Vec GradualExp(Vec x) {
  const auto vanishes = x < -104;
  const Exponential e(vanishes ? Vec{} : Min(Splat(89), x));
  return vanishes ? Vec{} : ScaleGradually(e.fraction + 1, e.exponent);
}

NNACL_INLINE Vec WideExpm1(Vec x) {
  const Exponential e(Clamp(x, -20, 89));
  return x > 20 ? Scale(e.fraction + 1, e.exponent) : WithSignOf(Abs(e.MinusOne()), x);
}

// The second term puts back what rounding 1 + x has lost.
NNACL_INLINE Vec Log1p(Vec x) {
  const Vec sum = 1 + x, logarithm = Log(sum);
  return sum == 1 ? x : Abs(logarithm) < 32 ? logarithm + (x - (sum - 1)) / sum : logarithm;
}

NNACL_INLINE Vec Sinh(Vec x) {
  const Exponential e(Min(Splat(90), Abs(x)));
  const Vec less_one = e.MinusOne();
  return WithSignOf(Abs(x) > 20 ? Scale(e.fraction + 1, e.exponent - 1) : (less_one + less_one / (less_one + 1)) * 0.5F,
                    x);
}

NNACL_INLINE Vec Cosh(Vec x) {
  const Exponential e(Min(Splat(90), Abs(x)));
  const Vec half = Scale(e.fraction + 1, e.exponent - 1);
  return half + 0.25F / Min(Splat(0x1p30F), half);
}

// log1p(near), or where x is too large for that formula, log(2x).
NNACL_INLINE Vec AreaFunction(Vec x, Vec near) {
  const auto is_far = x > 0x1p30F;
  return Log1p(is_far ? x : near) + (is_far ? Splat(0.693147182F) : Vec{});
}

NNACL_INLINE Vec Asinh(Vec x) {
  const Vec t = Abs(x);
  return WithSignOf(AreaFunction(t, t + t * t / (1 + Sqrt(Fma(t, t, Splat(1))))), x);
}

NNACL_INLINE Vec Acosh(Vec x) { return x < 1 ? Splat(kNan) : AreaFunction(x, x - 1 + Sqrt((x - 1) * (x + 1))); }

NNACL_INLINE Vec Atanh(Vec x) {
  const Vec t = Abs(x);
  return WithSignOf(Abs(0.5F * Log1p((t + t) / (1 - t))), x);
}

// An angle that is not negative, as a number of quarter turns and a rest of at most 0.81.
struct Quarters {
  // Up to here, the count is exact in the product with the first part of pi / 2.
  static constexpr float kMaxAngle = 0x1p17F;

  NNACL_INLINE explicit Quarters(Vec angle) {
    // The rest can be 2^-45 of the angle, so it is found in float64.
    using Wide = double __attribute__((vector_size(2 * sizeof(Vec))));
    const Vec shifted = Fma(angle, Splat(1 / kHalfPi), Splat(0x1.8p23F));
    const Wide turns = __builtin_convertvector(shifted - 0x1.8p23F, Wide);
    const Vec rest = __builtin_convertvector(
        __builtin_convertvector(angle, Wide) - turns * 0x1.921fb544p0 - turns * 0x1.0b4611a626331p-34, Vec);
    const Vec square = rest * rest;
    count = BitsOf(shifted);
    sine = Fma(rest * square, Polynomial(square, -0.166666523F, 0.00833201036F, -0.00019494773F), rest);
    cosine = Polynomial(square, 1.0F, -0.5F, 0.0416666418F, -0.00138871197F, 2.44100593e-05F);
  }

  NNACL_INLINE Vec SineAfter(uint32_t more_turns) const {
    const Bits turns = count + more_turns;
    return FromBits(BitsOf((turns & 1) != 0 ? cosine : sine) ^ (turns & 2) << 30);
  }

  // In the low bits.
  Bits count;
  // Of the rest.
  Vec sine, cosine;
};

[[gnu::noinline]] inline Vec WithLargeAngles(Vec x, Vec y, double (*function)(double)) {
  for (int lane = 0; lane < kLanes; ++lane) {
    if (__builtin_fabsf(x[lane]) > Quarters::kMaxAngle) y[lane] = static_cast<float>(function(x[lane]));
  }
  return y;
}

// `y` holds the results for ordinary angles. The C library does the others.
NNACL_INLINE Vec ForAllAngles(Vec x, Vec y, double (*function)(double)) {
  if (SumOfLanes(Abs(x) > Quarters::kMaxAngle ? Splat(1) : Vec{})[0] == 0) [[likely]]
    return y;
  return WithLargeAngles(x, y, function);
}

NNACL_INLINE Vec TimesSignOf(Vec y, Vec x) { return FromBits(BitsOf(y) ^ (BitsOf(x) & 0x8000'0000U)); }

NNACL_INLINE Vec Sin(Vec x) { return ForAllAngles(x, TimesSignOf(Quarters(Abs(x)).SineAfter(0), x), sin); }
NNACL_INLINE Vec Cos(Vec x) { return ForAllAngles(x, Quarters(Abs(x)).SineAfter(1), cos); }

NNACL_INLINE Vec Tan(Vec x) {
  const Quarters angle(Abs(x));
  return ForAllAngles(x, TimesSignOf(angle.SineAfter(0) / angle.SineAfter(1), x), tan);
}

// asin(t) up to a half, and beyond that acos(t) / 2.
NNACL_INLINE Vec SmallArc(Vec t) {
  const Vec square = t > 0.5F ? (1 - t) * 0.5F : t * t, sine = t > 0.5F ? Sqrt(square) : t;
  return Fma(sine * square,
             Polynomial(square, 0.166667536F, 0.0749525204F, 0.0454760417F, 0.0241520926F, 0.0422117971F), sine);
}

NNACL_INLINE Vec Asin(Vec x) {
  const Vec arc = SmallArc(Abs(x));
  return TimesSignOf(Abs(x) > 0.5F ? kHalfPi - (arc + arc) : arc, x);
}

NNACL_INLINE Vec Acos(Vec x) {
  const Vec arc = TimesSignOf(SmallArc(Abs(x)), x);
  return x > 0.5F ? arc + arc : x < -0.5F ? 2 * kHalfPi + (arc + arc) : kHalfPi - arc;
}

NNACL_INLINE Vec Atan(Vec x) {
  const auto is_steep = Abs(x) > 1;
  const Vec t = is_steep ? 1 / Abs(x) : Abs(x), square = t * t;
  const Vec arc = Fma(t * square,
                      Polynomial(square, -0.333331674F, 0.199941471F, -0.142142847F, 0.106792226F, -0.0758115426F,
                                 0.0435600914F, -0.0165850837F, 0.00297553698F),
                      t);
  return WithSignOf(is_steep ? kHalfPi - arc : arc, x);
}

NNACL_INLINE Vec Erfc(Vec x) {
  // The square of the first 12 bits is exact.
  const Vec t = Min(Splat(10.1F), Abs(x)), high = FromBits(BitsOf(t) & 0xFFFF'F000U);
  const Exponential e(-high * high, (high - t) * (high + t));
  const Vec factor =
      Polynomial((t - 2) / (t + 2), 1.27697837F, -0.0927639157F, -0.166030958F, 0.164054587F, -0.0542075075F,
                 -0.00805790257F, 0.00864046253F, 0.0013140497F, -0.00123831606F, -0.000404749095F) /
      Fma(t, Splat(2), Splat(1));
  const Vec tail = ScaleGradually(Fma(factor, e.fraction, factor), e.exponent);
  return x < 0 ? 2 - tail : tail;
}

// Times sqrt(t + 4), these two are smooth in t / (t + 4).
NNACL_INLINE Vec BesselI0e(Vec x) {
  const Vec t = Abs(x);
  return Polynomial(1 - 8 / (t + 4), 0.585489869F, -0.346504092F, 0.330005378F, -0.357141554F, 0.340884F, -0.181235686F,
                    -0.0683778673F, 0.146529108F, 0.025796989F, -0.110958852F, -0.0396050103F, 0.082308732F,
                    0.0512057282F, -0.0493300557F, -0.0400979742F, 0.0193632152F, 0.0173713509F, -0.00355971605F,
                    -0.00320129539F) /
         Sqrt(t + 4);
}

NNACL_INLINE Vec BesselI1e(Vec x) {
  const Vec t = Min(Splat(0x1p60F), Abs(x)), inverse = 1 / (t + 4);
  return WithSignOf(
      t * (inverse *
           Polynomial(Fma(inverse, Splat(-8), Splat(1)), 1.01116741F, -1.24942052F, 1.14038384F, -0.727207005F,
                      0.145584598F, 0.248689786F, -0.165708333F, -0.129176319F, 0.107814662F, 0.11579328F,
                      -0.0554958023F, -0.111595221F, 0.0181650687F, 0.0818553045F, -0.00246725138F, -0.0369214565F,
                      0.00030460002F, 0.00745337829F, -0.000277717249F) /
           Sqrt(Abs(x) + 4)),
      x);
}

}  // namespace nnacl::NNACL_TIER

#endif  // NNACL_SIMD_ELEMENTARY_H_
