// The SIMD layer on AArch64: 32 registers of 4 lanes. simd.h describes these functions.
#ifndef NNACL_SIMD_NEON_H_
#define NNACL_SIMD_NEON_H_

#include <arm_neon.h>

#include "nnacl/simd/four_lanes.h"
#include "nnacl/simd/lanes.h"

namespace nnacl::NNACL_TIER {

#define NNACL_SIMD_MAX_KEEPS_NAN

inline Vec Fma(Vec a, Vec b, Vec c) { return vfmaq_f32(c, a, b); }
inline Vec Max(Vec a, Vec b) { return vmaxq_f32(a, b); }
inline Vec Min(Vec a, Vec b) { return vminq_f32(a, b); }
inline Vec Sqrt(Vec x) { return vsqrtq_f32(x); }
inline Vec Round(Vec x) { return vrndnq_f32(x); }

#define NNACL_SIMD_HAS_NONZERO_BITS
inline uint32_t NonZeroBits(const Bits (&x)[4]) {
  // A saturated lane is not 0 unless it was.
  const auto flags = [](Bits low, Bits high) {
    const uint16x8_t halves = vqmovn_high_u32(vqmovn_u32(low), high);
    return vtstq_u16(halves, halves);
  };
  constexpr uint16x8_t kLow{1, 2, 4, 8, 16, 32, 64, 128};
  return vaddvq_u16(vsliq_n_u16(flags(x[0], x[1]) & kLow, flags(x[2], x[3]) & kLow, 8));
}

#define NNACL_SIMD_HAS_FLOAT64_FMA
using Doubles = double __attribute__((vector_size(16)));
inline Doubles Fma(Doubles a, Doubles b, Doubles c) { return vfmaq_f64(c, a, b); }

inline Vec LoadFloat16(const void* from) { return vcvt_f32_f16(vld1_f16(static_cast<const float16_t*>(from))); }

inline Bits LoadBytes(const uint8_t* from) {
  uint32_t four = 0;
  __builtin_memcpy(&four, from, sizeof four);
  return vmovl_u16(vget_low_u16(vmovl_u8(vreinterpret_u8_u32(vdup_n_u32(four)))));
}
inline void StoreBytes(uint8_t* to, Bits x) {
  const uint32_t four = Bits(vqtbl1q_u8(uint8x16_t(x), uint8x16_t{0, 4, 8, 12}))[0];
  __builtin_memcpy(to, &four, sizeof four);
}

inline Bits PickBytes(const uint8_t* sixteen, Bits indices) {
  return Bits(vqtbl1q_u8(vld1q_u8(sixteen), uint8x16_t(indices)));
}

#define NNACL_SIMD_HAS_BYTE_TABLE
class ByteTable {
 public:
  explicit ByteTable(const uint8_t* entries)
      : first_(vld1q_u8_x4(entries)),
        second_(vld1q_u8_x4(entries + 64)),
        third_(vld1q_u8_x4(entries + 128)),
        fourth_(vld1q_u8_x4(entries + 192)) {}

  // A lookup gives 0 beyond its quarter.
  Bits operator[](Bits bytes) const {
    const auto indices = uint8x16_t(bytes);
    return Bits(vqtbl4q_u8(first_, indices) | vqtbl4q_u8(second_, indices - 64) | vqtbl4q_u8(third_, indices - 128) |
                vqtbl4q_u8(fourth_, indices - 192));
  }

 private:
  uint8x16x4_t first_, second_, third_, fourth_;
};

inline void AddShortProducts(Bits& sum, Bits a, Bits b) {
  // With the intrinsic, the compiler makes all the products of a tile first, and spills them.
  asm volatile("sadalp %0.4s, %1.8h" : "+w"(sum) : "w"(vmulq_s16(int16x8_t(a), int16x8_t(b))));
}
#define NNACL_SIMD_HAS_PACKED_BYTES
[[gnu::noinline]] inline void StoreFewPacked(uint8_t* to, uint8x16_t bytes, int64_t count) {
  for (int i = 0; i < count; ++i) to[i] = bytes[i];
}
[[gnu::always_inline]] inline void StoreRounded(uint8_t* to, const Vec (&x)[kTileVectors], int32_t offset,
                                                int64_t count) {
  // The sum has no bits left for a fraction.
  const auto pair = [](Vec a, Vec b) {
    return uint8x16_t(vuzp1q_u16(uint16x8_t(a + 0x1.8p23F), uint16x8_t(b + 0x1.8p23F)));
  };
  const uint8x16_t low = pair(x[0], x[1]),
                   bytes = vuzp1q_u8(low, count > 8 ? pair(x[2], x[3]) : low) + vdupq_n_u8(offset);
  if (count == 16) return vst1q_u8(to, bytes);
  count == 8 ? vst1_u8(to, vget_low_u8(bytes)) : StoreFewPacked(to, bytes, count);
}

#ifdef __ARM_FEATURE_DOTPROD
#define NNACL_SIMD_HAS_INT8_DOT
#define NNACL_SIMD_HAS_INT8_LANES
// A sum below 2^22 that starts from these bits reads as a float, without the slow conversion.
inline constexpr float kSumOrigin = 0x1.8p23F;
// Adds the products of each lane's four signed bytes with those of one lane.
template <int kLane>
[[gnu::always_inline]] inline void AddSignedDotByLane(Bits& sum, Bits s, Bits lanes) {
  asm volatile("sdot %0.4s, %1.16b, %2.4b[%c3]" : "+w"(sum) : "w"(s), "w"(lanes), "i"(kLane));
}
template <int kLane>
[[gnu::always_inline]] inline void SubtractProductByLane(Bits& sum, Bits a, Bits lanes) {
  asm("mls %0.4s, %1.4s, %2.s[%c3]" : "+w"(sum) : "w"(a), "w"(lanes), "i"(kLane));
}
inline void AddSignedDot(Bits& sum, Bits a, Bits b) { asm("sdot %0.4s, %1.16b, %2.16b" : "+w"(sum) : "w"(a), "w"(b)); }

#ifdef __ARM_FEATURE_MATMUL_INT8
inline void AddInt8Dot(Bits& sum, Bits u, Bits s) { asm("usdot %0.4s, %1.16b, %2.16b" : "+w"(sum) : "w"(u), "w"(s)); }
// By one lane of the unsigned operand, and of the signed one.
template <int kLane>
[[gnu::always_inline]] inline void AddDotByUnsignedLane(Bits& sum, Bits s, Bits lanes) {
  asm volatile("sudot %0.4s, %1.16b, %2.4b[%c3]" : "+w"(sum) : "w"(s), "w"(lanes), "i"(kLane));
}
template <int kLane>
[[gnu::always_inline]] inline void AddDotBySignedLane(Bits& sum, Bits u, Bits lanes) {
  asm volatile("usdot %0.4s, %1.16b, %2.4b[%c3]" : "+w"(sum) : "w"(u), "w"(lanes), "i"(kLane));
}
#define NNACL_SIMD_HAS_INT8_MATRICES
[[gnu::always_inline]] inline void AddInt8Matrices(Bits& sum, Bits u, Bits s) {
  asm volatile("usmmla %0.4s, %1.16b, %2.16b" : "+w"(sum) : "w"(u), "w"(s));
}
#else
#define NNACL_SIMD_INT8_DOT_IS_SIGNED
inline void AddInt8Dot(Bits& sum, Bits u, Bits s) { AddSignedDot(sum, u, s); }
template <int kLane>
[[gnu::always_inline]] inline void AddDotByUnsignedLane(Bits& sum, Bits s, Bits lanes) {
  AddSignedDotByLane<kLane>(sum, s, lanes);
}
template <int kLane>
[[gnu::always_inline]] inline void AddDotBySignedLane(Bits& sum, Bits u, Bits lanes) {
  AddSignedDotByLane<kLane>(sum, u, lanes);
}
#endif
#endif  // __ARM_FEATURE_DOTPROD

// Kernels on float16 that compute in float32 convert as they load and store.
#define NNACL_SIMD_CONVERTS_FLOAT16
inline void StoreFloat16(void* to, Vec x) { vst1_f16(static_cast<float16_t*>(to), vcvt_f16_f32(x)); }
inline Vec Load(const __fp16* from, Part part) {
  if (part.lanes >= kLanes) [[likely]]
    return LoadFloat16(from);
  return Vec{from[0], part.lanes > 1 ? float{from[1]} : 0, part.lanes > 2 ? float{from[2]} : 0, 0};
}
inline void Store(__fp16* to, Vec x, Part part) {
  if (part.lanes >= kLanes) [[likely]]
    return StoreFloat16(to, x);
  for (int lane = 0; lane < part.lanes; ++lane) to[lane] = static_cast<__fp16>(x[lane]);
}

}  // namespace nnacl::NNACL_TIER

#endif  // NNACL_SIMD_NEON_H_
