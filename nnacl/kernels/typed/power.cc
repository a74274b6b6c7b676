// Powers and remainders of float32, by way of float64. The C library does the few elements that a formula cannot.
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

template <typename Function>
void MostlyOrdinaryLoop(const Chunks& chunks) {
  ForEachChunk<float, float, float>(chunks, [](const float* a, const float* b, const float* /*c*/, float* y) {
    float results[kChunk];
    int32_t all = 1;
    for (int i = 0; i < kChunk; ++i) results[i] = Function::Ordinary(a[i], b[i]);
    for (int i = 0; i < kChunk; ++i) all &= int32_t{Function::IsOrdinary(a[i], b[i])};
    for (int i = 0; all == 0 && i < kChunk; ++i) {
      if (!Function::IsOrdinary(a[i], b[i])) results[i] = Function::Any(a[i], b[i]);
    }
    __builtin_memcpy(y, results, sizeof results);
  });
}

}  // namespace

ElementLoop PowerOrRemainderLoop(PrimType type) {
  if (kAnyEnabled<PrimType_PowFusion, PrimType_LRN> && type == PrimType_PowFusion) return MostlyOrdinaryLoop<Power>;
  if (Enabled(PrimType_Mod) && type == PrimType_Mod) return MostlyOrdinaryLoop<Remainder<false>>;
  return Enabled(PrimType_FloorMod) && type == PrimType_FloorMod ? MostlyOrdinaryLoop<Remainder<true>> : nullptr;
}

}  // namespace nnacl::NNACL_TIER
