// The SIMD layer on any CPU, through the compiler's vector extensions alone. simd.h describes these functions.
#ifndef NNACL_SIMD_PORTABLE_H_
#define NNACL_SIMD_PORTABLE_H_

#include "nnacl/simd/four_lanes.h"

namespace nnacl::NNACL_TIER {

// Without fused multiply-add, products need registers too. This fits SSE2's 16.
inline constexpr int kTileVectors = 2;
constexpr int TileRows(int /*vectors*/) { return 4; }

inline Vec Fma(Vec a, Vec b, Vec c) { return a * b + c; }
inline Vec Max(Vec a, Vec b) { return a > b ? a : b; }
inline Vec Min(Vec a, Vec b) { return a < b ? a : b; }
inline Vec Sqrt(Vec x) {
  return Vec{__builtin_sqrtf(x[0]), __builtin_sqrtf(x[1]), __builtin_sqrtf(x[2]), __builtin_sqrtf(x[3])};
}
// The sum has no bits left for a fraction.
inline Vec Round(Vec x) { return x + 0x1.8p23F - 0x1.8p23F; }

inline void StoreFloat16(void* to, Vec x) { EncodeFloat16(to, x); }
inline Vec LoadFloat16(const void* from) { return DecodeFloat16(from); }

inline Bits LoadBytes(const uint8_t* from) { return Bits{from[0], from[1], from[2], from[3]}; }
inline void StoreBytes(uint8_t* to, Bits x) {
  for (int lane = 0; lane < kLanes; ++lane) to[lane] = x[lane];
}

// A product of two bytes fits in 16 bits.
inline void AddShortProducts(Bits& sum, Bits a, Bits b) {
  using Shorts = uint16_t __attribute__((vector_size(16)));
  using Signed = int32_t __attribute__((vector_size(16)));
  const Bits products = Bits(Shorts(a) * Shorts(b));
  sum += Bits((Signed(products << 16) >> 16) + (Signed(products) >> 16));
}

}  // namespace nnacl::NNACL_TIER

#endif  // NNACL_SIMD_PORTABLE_H_
