// int8 in plain integers, as on Cortex-M3. micro.h describes these functions.
#ifndef NNACL_SIMD_SCALAR_H_
#define NNACL_SIMD_SCALAR_H_

#include "nnacl/simd/words.h"

namespace nnacl::NNACL_TIER {

// The rows of a tile take turns, four bytes at a time.
NNACL_INLINE void PackRun(const uint8_t* x, int length, void* packed, int row, int k, int /*depth*/) {
  auto* to = static_cast<uint32_t*>(packed) + k + row;
  for (const uint8_t* end = x + length; x != end; x += 4, to += kPackedRows) *to = LoadFour(x);
}

NNACL_INLINE void DotRows(const void* packed, const int8_t* weights, int depth, int32_t* sums) {
  uint32_t totals[kPackedRows]{};
  const auto* x = static_cast<const uint8_t*>(packed);
  for (const uint8_t* end = x + kPackedRows * depth; x != end; x += 4 * kPackedRows, weights += kPanelStep) {
    NNACL_UNROLL for (int k = 0; k < 4; ++k) {
      NNACL_UNROLL for (int r = 0; r < kPackedRows; ++r) totals[r] += x[4 * r + k] * weights[k];
    }
  }
  NNACL_UNROLL for (int r = 0; r < kPackedRows; ++r) sums[r * 16] = static_cast<int32_t>(totals[r]);
}

NNACL_INLINE void DotColumns(const void* row, const int8_t* weights, int depth, int32_t*& sums) {
  uint32_t totals[4]{};
  const auto* x = static_cast<const uint8_t*>(row);
  for (const uint8_t* end = x + depth; x != end; x += 4, weights += kPanelStep) {
    NNACL_UNROLL for (int k = 0; k < 4; ++k) {
      NNACL_UNROLL for (int n = 0; n < 4; ++n) totals[n] += x[k] * weights[4 * n + k];
    }
  }
  NNACL_UNROLL for (int n = 0; n < 4; ++n) sums[n] = static_cast<int32_t>(totals[n]);
  sums += 4;
}

struct Tap {
  int16_t of[kChannels];
};

NNACL_INLINE Tap LoadTap(const int8_t* weights, const int8_t* zero_points) {
  Tap tap;
  NNACL_UNROLL for (int c = 0; c < kChannels; ++c) tap.of[c] =
      static_cast<int16_t>(weights[4 * c] - (zero_points ? zero_points[c] : 0));
  return tap;
}

NNACL_INLINE void AddTap(ChannelSums& sums, const uint8_t* x, int32_t zero_point, const Tap& tap) {
  NNACL_UNROLL for (int c = 0; c < kChannels; ++c) sums.of[c] += (x[c] - zero_point) * tap.of[c];
}

}  // namespace nnacl::NNACL_TIER

#endif  // NNACL_SIMD_SCALAR_H_
