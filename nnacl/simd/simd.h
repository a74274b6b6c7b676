// What microkernels are written against. Everything lives in the namespace of the tier that is being compiled, and uses
// no function of the standard library: the linker would keep one copy of that, perhaps with another tier's
// instructions.
//
// An instruction set's header gives:
//   Vec, kLanes                a vector of floats, with the compiler's arithmetic, comparisons and ?:
//   Bits                       the same lanes as unsigned integers
//   kTileVectors, TileRows     the shape of the GEMM tile
//   Fma(a, b, c)               a * b + c
//   Max(a, b), Min(a, b)       NaN if b is
//   Sqrt(x), Round(x)          to the nearest integer, for |x| < 2^22
//   Part(lanes)                the first lanes of a vector: at least one, and all from kLanes up
//   Load, Store with a Part    touch no memory beyond it; the other lanes load as zero
//   NonZeroBits(vectors)       if it can: a bit for each of 16 lanes that is not 0
// lanes.h lists what AArch64 adds for its GEMM tiles, and int8.h what a header gives for integers.
#ifndef NNACL_SIMD_SIMD_H_
#define NNACL_SIMD_SIMD_H_

#include <type_traits>
#include <utility>

#ifndef NNACL_ELEMENT
#define NNACL_ELEMENT float
#endif

#if defined(NNACL_PORTABLE)
#include "nnacl/simd/portable.h"
#elif defined(__AVX512F__)
#include "nnacl/simd/avx512.h"
#elif defined(__AVX2__)
#include "nnacl/simd/avx2.h"
#elif defined(__wasm_simd128__)
#include "nnacl/simd/simd128.h"
#elif defined(__arm__)
#include "nnacl/simd/neon32.h"
#elif defined(NNACL_FLOAT16)
#include "nnacl/simd/neon_fp16.h"
#else
#include "nnacl/simd/neon.h"
#endif

// Arrays of vectors stay in registers only if every loop over them is unrolled.
#define NNACL_UNROLL _Pragma("GCC unroll 36")
#define NNACL_INLINE [[gnu::always_inline]] inline

// For a scalar loop that is to become vectors. An output may be an input, but only element for element.
#ifdef __clang__
#define NNACL_VECTORIZE _Pragma("clang loop vectorize(assume_safety)")
#else
#define NNACL_VECTORIZE _Pragma("GCC ivdep")
#endif

namespace nnacl::NNACL_TIER {

inline constexpr float kInfinity = __builtin_inff();

inline int64_t Min(int64_t a, int64_t b) { return a < b ? a : b; }
inline int64_t Max(int64_t a, int64_t b) { return a > b ? a : b; }

// One lane of each. A lane is float32, unless the tier computes in float16.
using Lane = std::remove_cvref_t<decltype(Vec{}[0])>;
using LaneBits = std::remove_cvref_t<decltype(Bits{}[0])>;

#ifdef NNACL_FLOAT16
inline Vec Splat(float x) { return vdupq_n_f16(static_cast<Lane>(x)); }
// A bound that float16 cannot pass is none, and must not count as an overflow. `side` is 1 for an upper one, or -1.
inline Vec SplatBound(float x, float side) { return Splat(x * side > 65504 ? side * kInfinity : x); }
#else
inline Vec Splat(float x) { return x - Vec{}; }
inline Vec SplatBound(float x, float /*side*/) { return Splat(x); }
#endif
inline Bits BitsOf(Vec x) { return __builtin_bit_cast(Bits, x); }
inline Vec FromBits(Bits bits) { return __builtin_bit_cast(Vec, bits); }

// Stands in for a Part where a vector is known to be whole.
struct Whole {
  Whole() = default;
  explicit Whole(int64_t /*lanes*/) {}
};

inline Vec Load(const Lane* from, Whole /*all*/ = {}) {
  Vec x;
  __builtin_memcpy(&x, from, sizeof x);
  return x;
}
inline void Store(Lane* to, Vec x, Whole /*all*/ = {}) { __builtin_memcpy(to, &x, sizeof x); }

#ifdef NNACL_SIMD_CONVERTS_FLOAT16
inline Vec Load(const __fp16* from, Whole /*all*/ = {}) { return LoadFloat16(from); }
inline void Store(__fp16* to, Vec x, Whole /*all*/ = {}) { StoreFloat16(to, x); }
#endif

// Calls `visit.template operator()<i>()` for each i below kCount, where an instruction needs the index as a constant.
template <int kCount, int kIndex = 0, typename Visit>
NNACL_INLINE void Unrolled(const Visit& visit) {
  if constexpr (kIndex < kCount) {
    visit.template operator()<kIndex>();
    Unrolled<kCount, kIndex + 1>(visit);
  }
}
#define NNACL_WITH_INDEX(name) [&]<int name>() __attribute__((always_inline))

// Calls `visit(index, part)` for each vector of `count` floats.
template <typename Visit>
NNACL_INLINE void ForEachVector(int64_t count, const Visit& visit) {
  int64_t index = 0;
  for (; index + kLanes <= count; index += kLanes) visit(index, Whole{});
  if (index < count) visit(index, Part(count - index));
}

inline constexpr LaneBits kSignBit = LaneBits{1} << (8 * sizeof(Lane) - 1);

inline Vec Abs(Vec x) { return FromBits(BitsOf(x) & LaneBits{kSignBit - 1}); }
// For a magnitude that is not negative.
inline Vec WithSignOf(Vec magnitude, Vec sign) { return FromBits(BitsOf(magnitude) | (BitsOf(sign) & kSignBit)); }
// NaN stays NaN.
inline Vec Clamp(Vec x, Vec low, Vec high) { return Min(high, Max(low, x)); }
inline Vec Clamp(Vec x, float low, float high) { return Clamp(x, Splat(low), Splat(high)); }
// NaN if either is.
#ifdef NNACL_SIMD_MAX_KEEPS_NAN
inline Vec Larger(Vec a, Vec b) { return Max(a, b); }
inline Vec Smaller(Vec a, Vec b) { return Min(a, b); }
#else
inline Vec Larger(Vec a, Vec b) { return a >= -kInfinity ? Max(a, b) : a; }
inline Vec Smaller(Vec a, Vec b) { return a >= -kInfinity ? Min(a, b) : a; }
#endif

#ifndef NNACL_SIMD_HAS_ACCUMULATE
inline void Accumulate(Vec& sum, Vec a, Vec b) { sum = Fma(a, b, sum); }
#endif

#if !defined(NNACL_SIMD_HAS_SCALE) && !defined(NNACL_FLOAT16)
// x * 2^exponent, for a whole exponent from -126 to 129. At -126 it may give zero.
inline Vec Scale(Vec x, Vec exponent) { return (x + x) * FromBits(BitsOf(exponent + (0x1.8p23F + 126)) << 23); }
#endif

// `x` within the part, and `other` beyond it.
inline Vec Keep(Vec x, Part part, Vec other) {
  static constexpr Lane kOnes[]{1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
  return Load(kOnes, part) > Vec{} ? x : other;
}

inline constexpr auto kEachLane = std::make_integer_sequence<int, kLanes>();

template <int kDistance, int... kLane>
NNACL_INLINE Vec SwapLanes(Vec x, std::integer_sequence<int, kLane...> /*lanes*/) {
  return __builtin_shufflevector(x, x, (kLane ^ kDistance)...);
}

// Combines all the lanes, and leaves the result in each.
template <int kDistance = kLanes / 2, typename Combine>
NNACL_INLINE Vec AcrossLanes(Vec x, const Combine& combine) {
  x = combine(x, SwapLanes<kDistance>(x, kEachLane));
  if constexpr (kDistance > 1) return AcrossLanes<kDistance / 2>(x, combine);
  return x;
}

inline Vec SumOfLanes(Vec x) {
  return AcrossLanes(x, [](Vec a, Vec b) { return a + b; });
}

// Bit i is set if a comparison holds in lane i.
template <int... kLane>
NNACL_INLINE uint32_t MaskOfLanes(auto holds, std::integer_sequence<int, kLane...> /*lanes*/) {
  const Vec bits = FromBits(Bits(holds) & Bits{LaneBits{1} << kLane...});
  return BitsOf(AcrossLanes(bits, [](Vec a, Vec b) { return FromBits(BitsOf(a) | BitsOf(b)); }))[0];
}

// Each run of kGroup lanes is filled with its lane kMember.
template <int kGroup, int kMember, int... kLane>
NNACL_INLINE Vec RepeatWithinGroups(Vec x, std::integer_sequence<int, kLane...> /*lanes*/) {
  return __builtin_shufflevector(x, x, (kLane / kGroup * kGroup + kMember)...);
}

template <int kDistance, int... kLane>
NNACL_INLINE void SwapCorners(Vec& upper, Vec& lower, std::integer_sequence<int, kLane...> /*lanes*/) {
  const Vec a = upper, b = lower;
  upper = __builtin_shufflevector(a, b, (kLane & kDistance ? kLanes + kLane - kDistance : kLane)...);
  lower = __builtin_shufflevector(a, b, (kLane & kDistance ? kLanes + kLane : kLane + kDistance)...);
}

// Swaps the corners off the diagonal of ever smaller squares.
template <int kDistance = kLanes / 2>
NNACL_INLINE void Transpose(Vec (&rows)[kLanes]) {
  NNACL_UNROLL for (int i = 0; i < kLanes; ++i) {
    if ((i & kDistance) == 0) SwapCorners<kDistance>(rows[i], rows[i | kDistance], kEachLane);
  }
  if constexpr (kDistance > 1) Transpose<kDistance / 2>(rows);
}

}  // namespace nnacl::NNACL_TIER

#endif  // NNACL_SIMD_SIMD_H_
