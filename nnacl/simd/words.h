// What microcontrollers without vectors share.
#ifndef NNACL_SIMD_WORDS_H_
#define NNACL_SIMD_WORDS_H_

#include "nnacl/simd/one_lane.h"

namespace nnacl::NNACL_TIER {

using WidestLanes = OneLane;

inline constexpr int32_t kInputOrigin = 0;

inline void CopySixteen(uint8_t* to, const uint8_t* from) {
  NNACL_UNROLL for (int i = 0; i < 16; i += 4) {
    const uint32_t word = LoadFour(from + i);
    __builtin_memcpy(to + i, &word, sizeof word);
  }
}

NNACL_INLINE void CopyRun(const uint8_t* x, int length, void* to) {
  for (int i = 0; i < length; i += 4) static_cast<uint32_t*>(to)[i / 4] = LoadFour(x + i);
}

inline constexpr int kChannels = 4;
struct ChannelSums {
  int32_t of[kChannels];
};
NNACL_INLINE void StoreSums(int32_t* to, const ChannelSums& sums) {
  NNACL_UNROLL for (int c = 0; c < kChannels; ++c) to[c] = sums.of[c];
}

}  // namespace nnacl::NNACL_TIER

#endif  // NNACL_SIMD_WORDS_H_
