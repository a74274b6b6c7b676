// The SIMD layer on AVX-512: 32 registers of 16 lanes. simd.h describes these functions.
#ifndef NNACL_SIMD_AVX512_H_
#define NNACL_SIMD_AVX512_H_

#include <immintrin.h>

#include <cstdint>

namespace nnacl::NNACL_TIER {

inline constexpr int kLanes = 16;
using Vec = float __attribute__((vector_size(64)));

// 6 x 4 accumulators, four weight vectors and one broadcast take 29 registers. Narrower tiles stop at 8 rows, since
// each row takes a general register.
inline constexpr int kTileVectors = 4;
constexpr int TileRows(int vectors) { return vectors == 4 ? 6 : 8; }

// The unmasked intrinsics start from an undefined vector, which g++ 12 warns of (GCC bug 105593).
inline constexpr __mmask16 kAllLanes = 0xFFFF;

inline Vec Fma(Vec a, Vec b, Vec c) { return _mm512_fmadd_ps(a, b, c); }
inline Vec Max(Vec a, Vec b) { return _mm512_maskz_max_ps(kAllLanes, a, b); }
inline Vec Min(Vec a, Vec b) { return _mm512_maskz_min_ps(kAllLanes, a, b); }
inline Vec Sqrt(Vec x) { return _mm512_maskz_sqrt_ps(kAllLanes, x); }
inline Vec Round(Vec x) { return _mm512_maskz_roundscale_ps(kAllLanes, x, _MM_FROUND_TO_NEAREST_INT); }

#define NNACL_SIMD_HAS_SCALE
inline Vec Scale(Vec x, Vec exponent) { return _mm512_maskz_scalef_ps(kAllLanes, x, exponent); }

struct Part {
  explicit Part(int64_t lanes) : mask(lanes >= kLanes ? kAllLanes : (1U << lanes) - 1) {}
  __mmask16 mask;
};
inline Vec Load(const float* from, Part part) { return _mm512_maskz_loadu_ps(part.mask, from); }
inline void Store(float* to, Vec x, Part part) { _mm512_mask_storeu_ps(to, part.mask, x); }

}  // namespace nnacl::NNACL_TIER

#endif  // NNACL_SIMD_AVX512_H_
