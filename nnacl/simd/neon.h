// The SIMD layer on AArch64: 32 registers of 4 lanes. simd.h describes these functions.
#ifndef NNACL_SIMD_NEON_H_
#define NNACL_SIMD_NEON_H_

#include <arm_neon.h>

#include "nnacl/simd/four_lanes.h"

namespace nnacl::NNACL_TIER {

// 6 x 4 accumulators, four weight vectors and a few broadcasts take the 32 registers.
inline constexpr int kTileVectors = 4;
constexpr int TileRows(int vectors) { return vectors == 4 ? 6 : 8; }

inline Vec Fma(Vec a, Vec b, Vec c) { return vfmaq_f32(c, a, b); }
inline Vec Max(Vec a, Vec b) { return vmaxq_f32(a, b); }
inline Vec Min(Vec a, Vec b) { return vminq_f32(a, b); }
inline Vec Sqrt(Vec x) { return vsqrtq_f32(x); }
inline Vec Round(Vec x) { return vrndnq_f32(x); }

}  // namespace nnacl::NNACL_TIER

#endif  // NNACL_SIMD_NEON_H_
