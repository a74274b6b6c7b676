// The SIMD layer in WebAssembly. simd.h describes these functions.
#ifndef NNACL_SIMD_SIMD128_H_
#define NNACL_SIMD_SIMD128_H_

#include <wasm_simd128.h>

#include "nnacl/simd/four_lanes.h"

namespace nnacl::NNACL_TIER {

// An engine on x86 has 16 registers, and keeps one for itself. Two hold weights, and one an input.
inline constexpr int kTileVectors = 2;
#ifdef __wasm_relaxed_simd__
constexpr int TileRows(int /*vectors*/) { return 6; }
// The engine fuses it if the CPU can.
inline Vec Fma(Vec a, Vec b, Vec c) { return __builtin_wasm_relaxed_madd_f32x4(a, b, c); }
#else
// The products need registers too.
constexpr int TileRows(int /*vectors*/) { return 5; }
inline Vec Fma(Vec a, Vec b, Vec c) { return a * b + c; }
#endif
// The forms that keep NaN from either side take several instructions on x86.
inline Vec Max(Vec a, Vec b) { return Vec(wasm_f32x4_pmax(v128_t(b), v128_t(a))); }
inline Vec Min(Vec a, Vec b) { return Vec(wasm_f32x4_pmin(v128_t(b), v128_t(a))); }
inline Vec Sqrt(Vec x) { return Vec(wasm_f32x4_sqrt(v128_t(x))); }
inline Vec Round(Vec x) { return Vec(wasm_f32x4_nearest(v128_t(x))); }

inline void StoreFloat16(void* to, Vec x) { EncodeFloat16(to, x); }
inline Vec LoadFloat16(const void* from) { return DecodeFloat16(from); }

inline Bits LoadBytes(const uint8_t* from) {
  return Bits(wasm_u32x4_extend_low_u16x8(wasm_u16x8_extend_low_u8x16(wasm_v128_load32_zero(from))));
}
inline void StoreBytes(uint8_t* to, Bits x) {
  wasm_v128_store32_lane(to, wasm_i8x16_swizzle(v128_t(x), wasm_i32x4_splat(0x0C08'0400)), 0);
}

inline Bits PickBytes(const uint8_t* sixteen, Bits indices) {
  return Bits(wasm_i8x16_swizzle(wasm_v128_load(sixteen), v128_t(indices)));
}

inline void AddShortProducts(Bits& sum, Bits a, Bits b) { sum += Bits(wasm_i32x4_dot_i16x8(v128_t(a), v128_t(b))); }

}  // namespace nnacl::NNACL_TIER

#endif  // NNACL_SIMD_SIMD128_H_
