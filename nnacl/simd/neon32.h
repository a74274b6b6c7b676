// The SIMD layer on Armv7's NEON: 16 registers of 4 lanes. simd.h and lanes.h describe these functions.
#ifndef NNACL_SIMD_NEON32_H_
#define NNACL_SIMD_NEON32_H_

#include <arm_neon.h>

#include "nnacl/simd/four_lanes.h"

// The instruction set takes subnormal numbers as zero, whatever the thread's mode.
#define NNACL_SIMD_FLUSHES_SUBNORMALS

namespace nnacl::NNACL_TIER {

// 4 x 2 sums, 4 runs of inputs and two steps of weights take the 16 registers.
inline constexpr int kTileVectors = 2;
constexpr int TileRows(int /*vectors*/) { return 4; }

// Cortex-A8 and A9 have no fused multiply-add.
inline Vec Fma(Vec a, Vec b, Vec c) { return Vec(vmlaq_f32(float32x4_t(c), float32x4_t(a), float32x4_t(b))); }
#define NNACL_SIMD_MAX_KEEPS_NAN
inline Vec Max(Vec a, Vec b) { return Vec(vmaxq_f32(float32x4_t(a), float32x4_t(b))); }
inline Vec Min(Vec a, Vec b) { return Vec(vminq_f32(float32x4_t(a), float32x4_t(b))); }
inline Vec Sqrt(Vec x) {
  return Vec{__builtin_sqrtf(x[0]), __builtin_sqrtf(x[1]), __builtin_sqrtf(x[2]), __builtin_sqrtf(x[3])};
}
// The sum has no bits left for a fraction.
inline Vec Round(Vec x) { return x + 0x1.8p23F - 0x1.8p23F; }

inline void StoreFloat16(void* to, Vec x) { EncodeFloat16(to, x); }
inline Vec LoadFloat16(const void* from) { return DecodeFloat16(from); }
inline Bits LoadBytes(const uint8_t* from) {
  uint32_t four = 0;
  __builtin_memcpy(&four, from, sizeof four);
  return Bits(vmovl_u16(vget_low_u16(vmovl_u8(vreinterpret_u8_u32(vdup_n_u32(four))))));
}
inline void StoreBytes(uint8_t* to, Bits x) {
  const uint16x4_t shorts = vmovn_u32(uint32x4_t(x));
  const uint32_t four = vget_lane_u32(vreinterpret_u32_u8(vmovn_u16(vcombine_u16(shorts, shorts))), 0);
  __builtin_memcpy(to, &four, sizeof four);
}
inline Bits PickBytes(const uint8_t* sixteen, Bits indices) {
  const uint8x8x2_t table{{vld1_u8(sixteen), vld1_u8(sixteen + 8)}};
  return Bits(vcombine_u8(vtbl2_u8(table, vget_low_u8(uint8x16_t(indices))),
                          vtbl2_u8(table, vget_high_u8(uint8x16_t(indices)))));
}
inline void AddShortProducts(Bits& sum, Bits a, Bits b) {
  asm volatile("vpadal.s16 %q0, %q1" : "+w"(sum) : "w"(vmulq_s16(int16x8_t(a), int16x8_t(b))));
}

#define NNACL_SIMD_HAS_LANE_FMA
inline void ReadsMemory() {}

template <int kLane>
[[gnu::always_inline]] inline void AccumulateLane(Vec& sum, Vec a, Vec lanes) {
  const float32x2_t pair = kLane < 2 ? vget_low_f32(float32x4_t(lanes)) : vget_high_f32(float32x4_t(lanes));
  sum = Vec(vmlaq_lane_f32(float32x4_t(sum), float32x4_t(a), pair, kLane % 2));
}

template <int kCount>
[[gnu::always_inline]] inline Vec LoadLanes(const void* base, intptr_t offset) {
  const auto* from = reinterpret_cast<const float*>(static_cast<const char*>(base) + offset);
  return Vec(kCount == 1 ? vld1q_dup_f32(from) : vld1q_f32(from));
}

template <int kOffset>
[[gnu::always_inline]] inline Vec LoadAgain(const void* base) {
  return LoadLanes<kLanes>(base, kOffset);
}

inline Vec CopyOf(Vec x) { return x; }
inline void AccumulateInOrder(Vec& sum, Vec a, Vec b) { sum = Fma(a, b, sum); }

template <int kCount>
[[gnu::always_inline]] inline void LoadRow(Vec (&row)[kCount], const float* from) {
  for (int v = 0; v < kCount; ++v) row[v] = Vec(vld1q_f32(from + v * kLanes));
}

template <int kCount>
[[gnu::always_inline]] inline void StoreRow(float* to, const Vec (&row)[kCount]) {
  for (int v = 0; v < kCount; ++v) vst1q_f32(to + v * kLanes, float32x4_t(row[v]));
}

// Adds runs of 4 steps to a whole tile, whose rows are contiguous, and moves the pointers on. Compilers use neither the
// loads of two vectors nor the pointers' write-back, and so need a third more instructions.
#define NNACL_SIMD_HAS_WHOLE_TILE
[[gnu::always_inline]] inline void AddContiguousRuns(Vec (&sums)[4][2], const float* (&a)[4], const float*& b,
                                                     intptr_t b_stride, intptr_t runs) {
#define NNACL_ROW(low, high, left, right, x) \
  "vmla.f32 %q" #low ", " left ", " x "\n vmla.f32 %q" #high ", " right ", " x "\n"
#define NNACL_STEP(left, right, x0, x1, x2, x3) \
  NNACL_ROW(0, 1, left, right, x0)              \
  NNACL_ROW(2, 3, left, right, x1) NNACL_ROW(4, 5, left, right, x2) NNACL_ROW(6, 7, left, right, x3)
  // clang-format off
  asm volatile(
      "1:\n"
      "vld1.32 {d8-d11}, [%12], %14\n"
      "vld1.32 {d0-d1}, [%8]!\n vld1.32 {d2-d3}, [%9]!\n vld1.32 {d4-d5}, [%10]!\n vld1.32 {d6-d7}, [%11]!\n"
      "vld1.32 {d12-d15}, [%12], %14\n"
      NNACL_STEP("q4", "q5", "d0[0]", "d2[0]", "d4[0]", "d6[0]")
      "vld1.32 {d8-d11}, [%12], %14\n"
      NNACL_STEP("q6", "q7", "d0[1]", "d2[1]", "d4[1]", "d6[1]")
      "vld1.32 {d12-d15}, [%12], %14\n"
      NNACL_STEP("q4", "q5", "d1[0]", "d3[0]", "d5[0]", "d7[0]")
      "subs %13, %13, #1\n"
      NNACL_STEP("q6", "q7", "d1[1]", "d3[1]", "d5[1]", "d7[1]")
      "bne 1b"
      : "+w"(sums[0][0]), "+w"(sums[0][1]), "+w"(sums[1][0]), "+w"(sums[1][1]),
        "+w"(sums[2][0]), "+w"(sums[2][1]), "+w"(sums[3][0]), "+w"(sums[3][1]),
        "+r"(a[0]), "+r"(a[1]), "+r"(a[2]), "+r"(a[3]), "+r"(b), "+r"(runs)
      : "r"(b_stride * sizeof(float))
      : "d0", "d1", "d2", "d3", "d4", "d5", "d6", "d7", "d8", "d9", "d10", "d11", "d12", "d13", "d14", "d15", "cc", "memory");
  // clang-format on
#undef NNACL_STEP
#undef NNACL_ROW
}

}  // namespace nnacl::NNACL_TIER

#endif  // NNACL_SIMD_NEON32_H_
