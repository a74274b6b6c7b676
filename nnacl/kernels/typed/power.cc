// Powers and remainders of float32, and quotients of integers, by way of float64. Scalar code does the few elements
// that a formula cannot.
#include <math.h>

#include "nnacl/kernels/typed/float64.h"
#include "nnacl/kernels/typed/loop.h"

namespace nnacl::NNACL_TIER {
namespace {

struct Power {
  NNACL_INLINE static bool IsOrdinary(float a, float b) {
    return (a > 0) & (a < kInfinity) & (__builtin_fabsf(b) < kInfinity);
  }
  NNACL_INLINE static float Ordinary(float a, float b) { return static_cast<float>(Exp64<false>(Log64(a) * b)); }
  static float Any(float a, float b) { return static_cast<float>(pow(double{a}, double{b})); }
};

template <bool kFloors>
struct Remainder {
  // Then the quotient's whole part is exact, and so is its product.
  NNACL_INLINE static bool IsOrdinary(float a, float b) {
    return (__builtin_fabsf(a) * 0x1p-24F < __builtin_fabsf(b)) & (__builtin_fabsf(b) < kInfinity);
  }
  NNACL_INLINE static float Ordinary(float a, float b) {
    const double x = __builtin_fabs(a), divisor = __builtin_fabs(b), quotient = x / divisor,
                 nearest = quotient + kRounder - kRounder;
    return Signed(
        __builtin_copysignf(static_cast<float>(x - (nearest > quotient ? nearest - 1 : nearest) * divisor), a), b);
  }
  static float Any(float a, float b) { return Signed(fmodf(a, b), b); }
  NNACL_INLINE static float Signed(float rest, float b) {
    return (kFloors & (rest != 0) & ((rest > 0) != (b > 0))) ? rest + b : rest;
  }
};

template <typename T, bool kFloors, bool kGivesRest>
struct Division {
  using U = Wrapping<T>;

  // Then a quotient is too far from the next integer to be rounded to it, and is within the type.
  NNACL_INLINE static bool IsOrdinary(T a, T b) {
    constexpr T kLimit = sizeof(T) == 4 ? INT32_MAX : static_cast<T>(0x1p52);
    return (b != 0) & (a >= -kLimit) & (a <= kLimit);
  }
  NNACL_INLINE static T Ordinary(T a, T b) {
    const bool is_ordinary = IsOrdinary(a, b);
    return From(a, b,
                static_cast<T>(static_cast<double>(is_ordinary ? a : 0) / static_cast<double>(is_ordinary ? b : 1)));
  }
  static T Any(T a, T b) { return b == 0 ? 0 : From(a, b, b == -1 ? T(-U(a)) : a / b); }
  NNACL_INLINE static T From(T a, T b, T quotient) {
    const auto rest = T(U(a) - U(quotient) * U(b));
    const bool steps_down = kFloors & (rest != 0) & ((rest ^ b) < 0);
    return kGivesRest ? T(U(rest) + U(steps_down ? b : 0)) : T(U(quotient) - steps_down);
  }
};

template <typename T, typename Function>
void MostlyOrdinaryLoop(const Chunks& chunks) {
  ForEachChunk<T, T, T>(chunks, [](const T* a, const T* b, const T* /*c*/, T* y) {
    T results[kChunk];
    int32_t all = 1;
    for (int i = 0; i < kChunk; ++i) results[i] = Function::Ordinary(a[i], b[i]);
    for (int i = 0; i < kChunk; ++i) all &= int32_t{Function::IsOrdinary(a[i], b[i])};
    for (int i = 0; all == 0 && i < kChunk; ++i) {
      if (!Function::IsOrdinary(a[i], b[i])) results[i] = Function::Any(a[i], b[i]);
    }
    __builtin_memcpy(y, results, sizeof results);
  });
}

template <PrimType kType, bool kFloors, bool kGivesRest>
void FindDivision(PrimType type, DataType dtype, ElementLoop& loop) {
  if (!Enabled(kType) || type != kType) return;
  if (kGivesRest && dtype == DataType_Float32) loop = MostlyOrdinaryLoop<float, Remainder<kFloors>>;
  WithType<kIndices>(dtype, [&]<typename T>(T) {
    loop = MostlyOrdinaryLoop<T, Division<T, kFloors, kGivesRest>>;
    return NNACL_OK;
  });
}

}  // namespace

ElementLoop PowerOrQuotientLoop(PrimType type, DataType dtype) {
  if (kAnyEnabled<PrimType_PowFusion, PrimType_LRN> && type == PrimType_PowFusion)
    return MostlyOrdinaryLoop<float, Power>;
  ElementLoop loop = nullptr;
  FindDivision<PrimType_DivFusion, false, false>(type, dtype, loop);
  FindDivision<PrimType_FloorDiv, true, false>(type, dtype, loop);
  FindDivision<PrimType_Mod, false, true>(type, dtype, loop);
  FindDivision<PrimType_FloorMod, true, true>(type, dtype, loop);
  return loop;
}

}  // namespace nnacl::NNACL_TIER
