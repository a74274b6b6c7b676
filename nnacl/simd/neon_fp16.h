// The SIMD layer on AArch64 with float16 arithmetic: 32 registers of 8 lanes. It has what the kernels in float/ need.
#ifndef NNACL_SIMD_NEON_FP16_H_
#define NNACL_SIMD_NEON_FP16_H_

#include <arm_neon.h>

#include <cstdint>

namespace nnacl::NNACL_TIER {

inline constexpr int kLanes = 8;
using Vec = __fp16 __attribute__((vector_size(16)));
using Bits = uint16_t __attribute__((vector_size(16)));

#define NNACL_SIMD_MAX_KEEPS_NAN
inline Vec Fma(Vec a, Vec b, Vec c) { return vfmaq_f16(c, a, b); }
inline Vec Max(Vec a, Vec b) { return vmaxq_f16(a, b); }
inline Vec Min(Vec a, Vec b) { return vminq_f16(a, b); }

struct Part {
  explicit Part(int64_t lanes) : lanes(lanes) {}
  int64_t lanes;
};

// Fewer than 8 lanes go as 4, 2 and 1. These two stay out of line, or every kernel would hold several copies.
[[gnu::noinline]] inline Vec LoadFew(const __fp16* from, int64_t lanes) {
  uint64_t first = 0, rest = 0;
  if (lanes & 4) __builtin_memcpy(&first, from, 8);
  if (lanes & 1) __builtin_memcpy(&rest, from + (lanes & 6), 2);
  if (lanes & 2) {
    uint32_t pair = 0;
    __builtin_memcpy(&pair, from + (lanes & 4), 4);
    rest = rest << 32 | pair;
  }
  return Vec(lanes & 4 ? uint64x2_t{first, rest} : uint64x2_t{rest, 0});
}

[[gnu::noinline]] inline void StoreFew(__fp16* to, Vec x, int64_t lanes) {
  const uint64_t first = uint64x2_t(x)[0];
  uint64_t rest = lanes & 4 ? uint64x2_t(x)[1] : first;
  if (lanes & 4) __builtin_memcpy(to, &first, 8);
  if (lanes & 2) __builtin_memcpy(to + (lanes & 4), &rest, 4);
  rest >>= 16 * (lanes & 2);
  if (lanes & 1) __builtin_memcpy(to + (lanes & 6), &rest, 2);
}

inline Vec Load(const __fp16* from, Part part) {
  if (part.lanes < kLanes) [[unlikely]]
    return LoadFew(from, part.lanes);
  return vld1q_f16(from);
}

inline void Store(__fp16* to, Vec x, Part part) {
  if (part.lanes < kLanes) [[unlikely]]
    return StoreFew(to, x, part.lanes);
  vst1q_f16(to, x);
}

}  // namespace nnacl::NNACL_TIER

#include "nnacl/simd/lanes.h"

#endif  // NNACL_SIMD_NEON_FP16_H_
