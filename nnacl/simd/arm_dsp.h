// int8 on Arm's DSP extension, as on Cortex-M4 and M7, which multiplies two pairs of int16 at once. micro.h describes
// these functions.
#ifndef NNACL_SIMD_ARM_DSP_H_
#define NNACL_SIMD_ARM_DSP_H_

#include <arm_acle.h>

#include "nnacl/simd/words.h"

namespace nnacl::NNACL_TIER {

// The even and the odd bytes of a word, each as two int16.
struct Pairs {
  int32_t even, odd;
};

// g++ does not fold a rotation into this instruction.
NNACL_INLINE Pairs WidenUnsigned(const void* from) {
  const uint32_t word = LoadFour(from);
  Pairs pairs{static_cast<int32_t>(__uxtb16(word)), 0};
  asm("uxtb16 %0, %1, ror #8" : "=r"(pairs.odd) : "r"(word));
  return pairs;
}

// The rows of a tile take turns, four elements at a time, and are widened once for all columns.
NNACL_INLINE void PackRun(const uint8_t* x, int length, void* packed, int row, int k, int /*depth*/) {
  Pairs* to = static_cast<Pairs*>(packed) + k + row;
  for (const uint8_t* end = x + length; x != end; x += 4, to += kPackedRows) *to = WidenUnsigned(x);
}

// 15 instructions for 16 products. A compiler would load the inputs one or two at a time.
NNACL_INLINE void DotRows(const void* packed, const int8_t* weights, int depth, int32_t* sums) {
  int32_t first = 0, second = 0, third = 0, fourth = 0, even = 0, odd = 0;
  asm volatile(
      "1: ldr %[odd], [%[weights]], #64\n"
      "ldm %[x]!, {r2, r3, r4, r5}\n"
      "sxtb16 %[even], %[odd]\n"
      "sxtb16 %[odd], %[odd], ror #8\n"
      "smlad %[first], r2, %[even], %[first]\n"
      "smlad %[first], r3, %[odd], %[first]\n"
      "smlad %[second], r4, %[even], %[second]\n"
      "smlad %[second], r5, %[odd], %[second]\n"
      "ldm %[x]!, {r2, r3, r4, r5}\n"
      "smlad %[third], r2, %[even], %[third]\n"
      "smlad %[third], r3, %[odd], %[third]\n"
      "smlad %[fourth], r4, %[even], %[fourth]\n"
      "smlad %[fourth], r5, %[odd], %[fourth]\n"
      "subs %[depth], %[depth], #4\n"
      "bne 1b"
      : [first] "+r"(first), [second] "+r"(second), [third] "+r"(third), [fourth] "+r"(fourth), [even] "=&r"(even),
        [odd] "=&r"(odd), [x] "+r"(packed), [weights] "+r"(weights), [depth] "+r"(depth)
      :
      : "r2", "r3", "r4", "r5", "cc", "memory");
  sums[0] = first;
  sums[16] = second;
  sums[32] = third;
  sums[48] = fourth;
}

// Adds to a sum the products with the four weights in a register.
#define NNACL_ADD_DOT(sum, word)                                \
  "sxtb16 r4, " word "\n smlad %[" sum "], r4, %[even], %[" sum \
  "]\n"                                                         \
  "sxtb16 r4, " word ", ror #8\n smlad %[" sum "], r4, %[odd], %[" sum "]\n"

NNACL_INLINE void DotColumns(const void* row, const int8_t* weights, int depth, int32_t*& sums) {
  int32_t first = 0, second = 0, third = 0, fourth = 0, even = 0, odd = 0;
  // clang-format off
  asm volatile(
      "1: ldr %[odd], [%[x]], #4\n"
      "uxtb16 %[even], %[odd]\n"
      "uxtb16 %[odd], %[odd], ror #8\n"
      "ldrd r2, r3, [%[weights], #8]\n"
      NNACL_ADD_DOT("third", "r2")
      NNACL_ADD_DOT("fourth", "r3")
      "ldrd r2, r3, [%[weights]], #64\n"
      NNACL_ADD_DOT("first", "r2")
      NNACL_ADD_DOT("second", "r3")
      "subs %[depth], %[depth], #4\n"
      "bne 1b"
      // clang-format on
      : [first] "+r"(first), [second] "+r"(second), [third] "+r"(third), [fourth] "+r"(fourth), [even] "=&r"(even),
        [odd] "=&r"(odd), [x] "+r"(row), [weights] "+r"(weights), [depth] "+r"(depth)
      :
      : "r2", "r3", "r4", "cc", "memory");
  *sums++ = first;
  *sums++ = second;
  *sums++ = third;
  *sums++ = fourth;
}

using Tap = Pairs;

NNACL_INLINE Tap LoadTap(const int8_t* weights, const int8_t* zero_points) {
  const auto pair = [&](int c) {
    return static_cast<int32_t>(static_cast<uint16_t>(weights[4 * c]) | static_cast<uint32_t>(weights[4 * c + 8])
                                                                            << 16);
  };
  if (!zero_points) return {pair(0), pair(1)};
  const uint32_t zeros = LoadFour(zero_points);
  return {__ssub16(pair(0), __sxtb16(static_cast<int32_t>(zeros))),
          __ssub16(pair(1), __sxtb16(static_cast<int32_t>(zeros >> 8)))};
}

NNACL_INLINE void AddTap(ChannelSums& sums, const uint8_t* x, int32_t zero_point, const Tap& tap) {
  const uint32_t word = LoadFour(x), offsets = static_cast<uint16_t>(-zero_point) * 0x0001'0001U;
  int32_t pair = 0;
  asm("uxtab16 %[pair], %[offsets], %[word]\n"
      "smlabb %[first], %[pair], %[even], %[first]\n"
      "smlatt %[third], %[pair], %[even], %[third]\n"
      "uxtab16 %[pair], %[offsets], %[word], ror #8\n"
      "smlabb %[second], %[pair], %[odd], %[second]\n"
      "smlatt %[fourth], %[pair], %[odd], %[fourth]"
      : [first] "+r"(sums.of[0]), [second] "+r"(sums.of[1]), [third] "+r"(sums.of[2]), [fourth] "+r"(sums.of[3]),
        [pair] "=&r"(pair)
      : [offsets] "r"(offsets), [word] "r"(word), [even] "r"(tap.even), [odd] "r"(tap.odd));
}

}  // namespace nnacl::NNACL_TIER

#endif  // NNACL_SIMD_ARM_DSP_H_
