// The SIMD layer on AVX2 with FMA: 16 registers of 8 lanes. simd.h describes these functions.
#ifndef NNACL_SIMD_AVX2_H_
#define NNACL_SIMD_AVX2_H_

#include <immintrin.h>

#include <cstdint>

namespace nnacl::NNACL_TIER {

inline constexpr int kLanes = 8;
using Vec = float __attribute__((vector_size(32)));
using Bits = uint32_t __attribute__((vector_size(32)));

// 6 x 2 accumulators, two weight vectors and one broadcast take 15 registers.
inline constexpr int kTileVectors = 2;
constexpr int TileRows(int vectors) { return vectors == 2 ? 6 : 8; }

inline Vec Fma(Vec a, Vec b, Vec c) { return _mm256_fmadd_ps(a, b, c); }
inline Vec Max(Vec a, Vec b) { return _mm256_max_ps(a, b); }
inline Vec Min(Vec a, Vec b) { return _mm256_min_ps(a, b); }
inline Vec Sqrt(Vec x) { return _mm256_sqrt_ps(x); }
inline Vec Round(Vec x) { return _mm256_round_ps(x, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC); }

#define NNACL_SIMD_HAS_NONZERO_BITS
inline uint32_t NonZeroBits(const Bits (&x)[2]) {
  return (_mm256_movemask_ps(Vec(x[0] == 0)) | _mm256_movemask_ps(Vec(x[1] == 0)) << kLanes) ^ 0xFFFF;
}

// Left to itself, GCC picks forms that move each sum to another register, and an unrolled tile then spills.
#define NNACL_SIMD_HAS_ACCUMULATE
inline void Accumulate(Vec& sum, Vec a, Vec b) { asm("vfmadd231ps %2, %1, %0" : "+x"(sum) : "x"(a), "x"(b)); }

// Masked moves are slow on some cores, so whole vectors avoid them.
struct Part {
  explicit Part(int64_t lanes) : lanes(lanes) {}
  __m256i Mask() const {
    return _mm256_cmpgt_epi32(_mm256_set1_epi32(static_cast<int>(lanes)), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
  }
  int64_t lanes;
};
inline Vec Load(const float* from, Part part) {
  return part.lanes >= kLanes ? _mm256_loadu_ps(from) : _mm256_maskload_ps(from, part.Mask());
}
inline void Store(float* to, Vec x, Part part) {
  part.lanes >= kLanes ? _mm256_storeu_ps(to, x) : _mm256_maskstore_ps(to, part.Mask(), x);
}

#define NNACL_SIMD_HAS_FLOAT64_FMA
using Doubles = double __attribute__((vector_size(32)));
inline Doubles Fma(Doubles a, Doubles b, Doubles c) { return _mm256_fmadd_pd(a, b, c); }

inline void StoreFloat16(void* to, Vec x) {
  _mm_storeu_si128(static_cast<__m128i*>(to), _mm256_cvtps_ph(x, _MM_FROUND_TO_NEAREST_INT));
}
inline Vec LoadFloat16(const void* from) { return _mm256_cvtph_ps(_mm_loadu_si128(static_cast<const __m128i*>(from))); }
#define NNACL_SIMD_HAS_BFLOAT16
inline Vec LoadBFloat16(const void* from) {
  return Vec(Bits(_mm256_cvtepu16_epi32(_mm_loadu_si128(static_cast<const __m128i*>(from)))) << 16);
}

inline Bits LoadBytes(const uint8_t* from) { return Bits(_mm256_cvtepu8_epi32(_mm_loadu_si64(from))); }
inline void StoreBytes(uint8_t* to, Bits x) {
  const __m256i halves = _mm256_shuffle_epi8(__m256i(x), _mm256_set1_epi32(0x0C080400));
  _mm_storeu_si64(to, _mm_unpacklo_epi32(_mm256_castsi256_si128(halves), _mm256_extracti128_si256(halves, 1)));
}

inline Bits PickBytes(const uint8_t* sixteen, Bits indices) {
  return Bits(
      _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(_mm_loadu_si128(reinterpret_cast<const __m128i*>(sixteen))),
                          _mm256_adds_epu8(__m256i(indices), _mm256_set1_epi8(0x70))));
}

inline void AddShortProducts(Bits& sum, Bits a, Bits b) {
  asm("vpaddd %1, %0, %0" : "+x"(sum) : "x"(_mm256_madd_epi16(__m256i(a), __m256i(b))));
}
#define NNACL_SIMD_HAS_INT8_PAIRS
inline Bits MultiplyInt8Pairs(Bits u, Bits s) { return Bits(_mm256_maddubs_epi16(__m256i(u), __m256i(s))); }

}  // namespace nnacl::NNACL_TIER

#endif  // NNACL_SIMD_AVX2_H_
