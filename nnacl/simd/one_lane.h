// The numbers of a microcontroller's requantiser, one at a time.
#ifndef NNACL_SIMD_ONE_LANE_H_
#define NNACL_SIMD_ONE_LANE_H_

#include "nnacl/simd/int8.h"

namespace nnacl::NNACL_TIER {

// The bytes from four elements of a column's depth to the next four.
inline constexpr int kPanelStep = 64;
// Those that PackRun and DotRows take at once.
inline constexpr int kPackedRows = 4;

struct OneLane {
  static constexpr int kWidth = 1;
  using Floats = float;
  using Integers = int32_t;

  static Floats Load(const float* from) { return *from; }
  static Integers Load(const int32_t* from) { return *from; }
  static Integers Load(const uint8_t* from) { return *from; }
  static void Store(uint8_t* to, Integers x) { *to = static_cast<uint8_t>(x); }
  static Floats ToFloats(Integers x) { return static_cast<float>(x); }
  static Integers Clamp(Integers x, Integers low, Integers high) {
    x = x < low ? low : x;
    return x > high ? high : x;
  }
  // To the nearest, and ties to even. It saturates, at 2^22 or beyond, and NaN gives 0.
  static Integers Round(Floats x) {
#if defined(__arm__) && defined(__ARM_FP)
    asm("vcvtr.s32.f32 %0, %0" : "+t"(x));
    return __builtin_bit_cast(int32_t, x);
#else
    constexpr int32_t kLimit = 1 << 22;
    const auto bits = __builtin_bit_cast(uint32_t, x), magnitude = bits & INT32_MAX;
    if (magnitude > __builtin_bit_cast(uint32_t, kInfinity)) return 0;
    if (magnitude >= __builtin_bit_cast(uint32_t, float{kLimit})) return bits == magnitude ? kLimit : -kLimit;
    return __builtin_bit_cast(int32_t, x + 0x1.8p23F) - __builtin_bit_cast(int32_t, 0x1.8p23F);
#endif
  }
};

}  // namespace nnacl::NNACL_TIER

#endif  // NNACL_SIMD_ONE_LANE_H_
