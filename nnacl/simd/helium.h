// int8 on Helium, as on Cortex-M55, which adds 16 products to one register. micro.h describes these functions.
#ifndef NNACL_SIMD_HELIUM_H_
#define NNACL_SIMD_HELIUM_H_

#include <arm_mve.h>

#include "nnacl/simd/one_lane.h"

#if !defined(__clang__) && __GNUC__ < 14
// g++ 12 counts a load of a vector constant as half its length, so its shortest branches can miss their reach. These
// are the forms that it uses for longer ones.
asm(".ifndef .Lnnacl_long_branches\n .set .Lnnacl_long_branches, 1\n"
    ".macro cbz value, target\n cmp \\value, #0\n beq \\target\n .endm\n"
    ".macro cbnz value, target\n cmp \\value, #0\n bne \\target\n .endm\n .endif");
#endif

namespace nnacl::NNACL_TIER {

// Both operands of a product have one sign.
inline constexpr int32_t kInputOrigin = 128;

inline void CopySixteen(uint8_t* to, const uint8_t* from) { vstrbq_u8(to, vldrbq_u8(from)); }

NNACL_INLINE void CopyRun(const uint8_t* x, int length, void* to) {
  const uint8x16_t flip = vdupq_n_u8(kInputOrigin);
  asm volatile(
      "dlstp.8 lr, %[length]\n"
      "1: vldrb.u8 q0, [%[x]], #16\n"
      "veor q0, q0, %q[flip]\n"
      "vstrb.8 q0, [%[to]], #16\n"
      "letp lr, 1b"
      : [x] "+r"(x), [to] "+r"(to)
      : [length] "r"(length), [flip] "w"(flip)
      : "lr", "q0", "memory");
}

// The rows of a tile follow one another.
NNACL_INLINE void PackRun(const uint8_t* x, int length, void* packed, int row, int k, int depth) {
  CopyRun(x, length, static_cast<uint8_t*>(packed) + row * depth + k);
}

// The addresses of 16 elements of a column's depth, which a gather first moves on by 16.
NNACL_INLINE uint32x4_t BeforeColumn(const int8_t* weights) {
  static constexpr uint32_t kOffsets[]{-4U * kPanelStep, -3U * kPanelStep, -2U * kPanelStep, -1U * kPanelStep};
  return vaddq_n_u32(vldrwq_u32(kOffsets), reinterpret_cast<uintptr_t>(weights));
}

// The loop's predicate leaves out the lanes beyond the depth, in the loads and in the products.
NNACL_INLINE void DotRows(const void* packed, const int8_t* weights, int depth, int32_t* sums) {
  int32_t first = 0, second = 0, third = 0, fourth = 0;
  const auto *a = static_cast<const int8_t*>(packed), *b = a + depth, *c = b + depth, *d = c + depth;
  uint32x4_t column = BeforeColumn(weights);
  asm volatile(
      "dlstp.8 lr, %[depth]\n"
      "1: vldrw.u32 q0, [%q[column], #256]!\n"
      "vldrb.s8 q1, [%[a]], #16\n"
      "vmladava.s8 %[first], q0, q1\n"
      "vldrb.s8 q1, [%[b]], #16\n"
      "vmladava.s8 %[second], q0, q1\n"
      "vldrb.s8 q1, [%[c]], #16\n"
      "vmladava.s8 %[third], q0, q1\n"
      "vldrb.s8 q1, [%[d]], #16\n"
      "vmladava.s8 %[fourth], q0, q1\n"
      "letp lr, 1b"
      : [first] "+Te"(first), [second] "+Te"(second), [third] "+Te"(third), [fourth] "+Te"(fourth), [a] "+r"(a),
        [b] "+r"(b), [c] "+r"(c), [d] "+r"(d), [column] "+w"(column)
      : [depth] "r"(depth)
      : "lr", "q0", "q1", "memory");
  sums[0] = first;
  sums[16] = second;
  sums[32] = third;
  sums[48] = fourth;
}

// Products add up in even registers only.
NNACL_INLINE void DotColumns(const void* row, const int8_t* weights, int depth, int32_t*& sums) {
  static constexpr int32_t kZeros[4]{};
  uint32x4_t column = BeforeColumn(weights);
  asm volatile(
      "ldm %[zeros], {r0, r2, r4, r6}\n"
      "dlstp.8 lr, %[depth]\n"
      "1: vldrb.s8 q1, [%[x]], #16\n"
      "vldrw.u32 q0, [%q[column], #256]!\n"
      "vmladava.s8 r0, q0, q1\n"
      "vldrw.u32 q0, [%q[column], #4]\n"
      "vmladava.s8 r2, q0, q1\n"
      "vldrw.u32 q0, [%q[column], #8]\n"
      "vmladava.s8 r4, q0, q1\n"
      "vldrw.u32 q0, [%q[column], #12]\n"
      "vmladava.s8 r6, q0, q1\n"
      "letp lr, 1b\n"
      "stm %[sums]!, {r0, r2, r4, r6}"
      : [x] "+&r"(row), [column] "+w"(column), [sums] "+&r"(sums)
      : [depth] "r"(depth), [zeros] "r"(kZeros)
      : "r0", "r2", "r4", "r6", "lr", "q0", "q1", "memory");
}

inline constexpr int kChannels = 8;
using Tap = int16x8_t;
// The even channels, and the odd ones.
using ChannelSums = int32x4x2_t;

NNACL_INLINE Tap LoadTap(const int8_t* weights, const int8_t* zero_points) {
  const Tap tap = vldrbq_gather_offset_s16(weights, vidupq_n_u16(0, 4));
  return zero_points ? tap - vldrbq_s16(zero_points) : tap;
}

NNACL_INLINE void AddTap(ChannelSums& sums, const uint8_t* x, int32_t zero_point, const Tap& tap) {
  const int16x8_t inputs = vsubq_n_s16(vreinterpretq_s16_u16(vldrbq_u16(x)), static_cast<int16_t>(zero_point));
  sums.val[0] += vmullbq_int_s16(inputs, tap);
  sums.val[1] += vmulltq_int_s16(inputs, tap);
}

NNACL_INLINE void StoreSums(int32_t* to, const ChannelSums& sums) {
  const uint32x4_t every_other = vidupq_n_u32(0, 2);
  vstrwq_scatter_shifted_offset_s32(to, every_other, sums.val[0]);
  vstrwq_scatter_shifted_offset_s32(to + 1, every_other, sums.val[1]);
}

// As OneLane.
struct WidestLanes {
  static constexpr int kWidth = 4;
  using Floats = float32x4_t;
  using Integers = int32x4_t;

  static Floats Load(const float* from) { return vldrwq_f32(from); }
  static Integers Load(const int32_t* from) { return vldrwq_s32(from); }
  static Integers Load(const uint8_t* from) { return vreinterpretq_s32_u32(vldrbq_u32(from)); }
  static void Store(uint8_t* to, Integers x) { vstrbq_u32(to, vreinterpretq_u32_s32(x)); }
  static Floats ToFloats(Integers x) { return vcvtq_f32_s32(x); }
  static Integers Clamp(Integers x, Integers low, Integers high) { return vminq_s32(vmaxq_s32(x, low), high); }
  static Integers Round(Floats x) { return vcvtnq_s32_f32(x); }
};

}  // namespace nnacl::NNACL_TIER

#endif  // NNACL_SIMD_HELIUM_H_
