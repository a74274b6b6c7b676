// The SIMD layer on AVX-512: 32 registers of 16 lanes. simd.h describes these functions.
#ifndef NNACL_SIMD_AVX512_H_
#define NNACL_SIMD_AVX512_H_

#include <immintrin.h>

#include <cstdint>

namespace nnacl::NNACL_TIER {

inline constexpr int kLanes = 16;
using Vec = float __attribute__((vector_size(64)));
using Bits = uint32_t __attribute__((vector_size(64)));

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

#define NNACL_SIMD_HAS_NONZERO_BITS
inline uint32_t NonZeroBits(const Bits (&x)[1]) { return _mm512_test_epi32_mask(__m512i(x[0]), __m512i(x[0])); }

#define NNACL_SIMD_HAS_SCALE
inline Vec Scale(Vec x, Vec exponent) { return _mm512_maskz_scalef_ps(kAllLanes, x, exponent); }
// For each lane, the entry that its lowest five bits name.
inline Vec LookUp(const float (&table)[32], Bits indices) {
  return _mm512_permutex2var_ps(_mm512_loadu_ps(table), __m512i(indices), _mm512_loadu_ps(table + kLanes));
}

struct Part {
  explicit Part(int64_t lanes) : mask(lanes >= kLanes ? kAllLanes : (1U << lanes) - 1) {}
  __mmask16 mask;
};
inline Vec Load(const float* from, Part part) { return _mm512_maskz_loadu_ps(part.mask, from); }
inline void Store(float* to, Vec x, Part part) { _mm512_mask_storeu_ps(to, part.mask, x); }

#define NNACL_SIMD_HAS_FLOAT64_FMA
using Doubles = double __attribute__((vector_size(64)));
inline Doubles Fma(Doubles a, Doubles b, Doubles c) { return _mm512_fmadd_pd(a, b, c); }

inline void StoreFloat16(void* to, Vec x) {
  _mm256_storeu_si256(static_cast<__m256i*>(to), _mm512_maskz_cvtps_ph(kAllLanes, x, _MM_FROUND_TO_NEAREST_INT));
}
inline Vec LoadFloat16(const void* from) {
  return _mm512_maskz_cvtph_ps(kAllLanes, _mm256_loadu_si256(static_cast<const __m256i*>(from)));
}

#define NNACL_SIMD_HAS_BFLOAT16
inline Vec LoadBFloat16(const void* from) {
  return Vec(Bits(_mm512_maskz_cvtepu16_epi32(kAllLanes, _mm256_loadu_si256(static_cast<const __m256i*>(from)))) << 16);
}

#define NNACL_SIMD_HAS_PARTIAL_BYTES
inline Bits LoadBytes(const uint8_t* from) {
  return Bits(_mm512_maskz_cvtepu8_epi32(kAllLanes, _mm_loadu_si128(reinterpret_cast<const __m128i*>(from))));
}
inline Bits LoadBytes(const uint8_t* from, Part part) {
  return Bits(_mm512_maskz_cvtepu8_epi32(kAllLanes, _mm_maskz_loadu_epi8(part.mask, from)));
}
inline void StoreBytes(uint8_t* to, Bits x, Part part = Part(kLanes)) {
  _mm_mask_storeu_epi8(to, part.mask, _mm512_maskz_cvtepi32_epi8(kAllLanes, __m512i(x)));
}

#define NNACL_SIMD_HAS_PACKED_BYTES
// Rounded, offset and saturated. Each quarter of the result has the same quarter of all four vectors.
inline Bits PackRounded(const Vec (&x)[kTileVectors], int32_t offset) {
  const auto shorts = [&](Vec a, Vec b) {
    return _mm512_add_epi16(
        _mm512_packs_epi32(_mm512_maskz_cvtps_epi32(kAllLanes, a), _mm512_maskz_cvtps_epi32(kAllLanes, b)),
        _mm512_set1_epi16(static_cast<int16_t>(offset)));
  };
  return Bits(_mm512_packus_epi16(shorts(x[0], x[1]), shorts(x[2], x[3])));
}
inline void StoreRounded(uint8_t* to, const Vec (&x)[kTileVectors], int32_t offset, int64_t count) {
  const Bits bytes = PackRounded(x, offset);
  _mm512_mask_storeu_epi8(
      to, ~uint64_t{0} >> (sizeof(Bits) - count),
      __m512i(__builtin_shufflevector(bytes, bytes, 0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15)));
}

// A mask has a bit for each byte, and what it leaves out is not touched.
#define NNACL_SIMD_HAS_MASKED_OCTETS
inline Bits LoadOctets(const uint8_t* from, uint64_t mask, Bits others) {
  return Bits(_mm512_mask_loadu_epi8(__m512i(others), mask, from));
}
inline void StoreOctets(uint8_t* to, Bits x, uint64_t mask) { _mm512_mask_storeu_epi8(to, mask, __m512i(x)); }
inline Bits PickLanes(Bits a, Bits b, Bits indices) {
  return Bits(_mm512_permutex2var_epi32(__m512i(a), __m512i(indices), __m512i(b)));
}
// Gives each byte's place a lane with that byte of `a`, of `b`, and of `c` twice, in the order that PackRounded undoes.
inline void InterleaveOctets(Bits a, Bits b, Bits c, Bits (&lanes)[kTileVectors]) {
  const __m512i low = _mm512_unpacklo_epi8(__m512i(a), __m512i(b)), high = _mm512_unpackhi_epi8(__m512i(a), __m512i(b));
  const __m512i last_low = _mm512_unpacklo_epi8(__m512i(c), __m512i(c)),
                last_high = _mm512_unpackhi_epi8(__m512i(c), __m512i(c));
  lanes[0] = Bits(_mm512_unpacklo_epi16(low, last_low));
  lanes[1] = Bits(_mm512_unpackhi_epi16(low, last_low));
  lanes[2] = Bits(_mm512_unpacklo_epi16(high, last_high));
  lanes[3] = Bits(_mm512_unpackhi_epi16(high, last_high));
}

// Not every such CPU permutes bytes, so it picks the pair of entries that holds the one that is wanted.
#define NNACL_SIMD_HAS_BYTE_TABLE
class ByteTable {
 public:
  explicit ByteTable(const uint8_t* entries)
      : pairs_{_mm512_loadu_si512(entries), _mm512_loadu_si512(entries + 64), _mm512_loadu_si512(entries + 128),
               _mm512_loadu_si512(entries + 192)} {}

  Bits operator[](Bits bytes) const {
    const auto indices = __m512i(bytes);
    const __m512i even = PairsAt(_mm512_slli_epi16(indices, 8)), odd = PairsAt(indices);
    constexpr __mmask64 kOddBytes = 0xAAAA'AAAA'AAAA'AAAA;
    return Bits(_mm512_mask_blend_epi8(_mm512_test_epi8_mask(indices, _mm512_set1_epi8(1)),
                                       _mm512_mask_blend_epi8(kOddBytes, even, _mm512_slli_epi16(odd, 8)),
                                       _mm512_mask_blend_epi8(kOddBytes, _mm512_srli_epi16(even, 8), odd)));
  }

 private:
  // For the high byte of each half of a lane.
  __m512i PairsAt(__m512i indices) const {
    const __m512i places = _mm512_srli_epi16(indices, 9);
    return _mm512_mask_blend_epi16(_mm512_movepi16_mask(indices),
                                   _mm512_permutex2var_epi16(pairs_[0], places, pairs_[1]),
                                   _mm512_permutex2var_epi16(pairs_[2], places, pairs_[3]));
  }

  __m512i pairs_[4];
};

// As in avx2.h, the assembly keeps each sum in its register.
inline void AddShortProducts(Bits& sum, Bits a, Bits b) {
  asm("vpaddd %1, %0, %0" : "+v"(sum) : "v"(_mm512_madd_epi16(__m512i(a), __m512i(b))));
}
#if defined(__AVX512VNNI__)
#define NNACL_SIMD_HAS_INT8_DOT
inline void AddInt8Dot(Bits& sum, Bits u, Bits s) { asm("vpdpbusd %2, %1, %0" : "+v"(sum) : "v"(u), "v"(s)); }
#elif !defined(NNACL_SIMD_HAS_INT8_DOT)
#define NNACL_SIMD_HAS_INT8_PAIRS
inline Bits MultiplyInt8Pairs(Bits u, Bits s) { return Bits(_mm512_maddubs_epi16(__m512i(u), __m512i(s))); }
#endif

}  // namespace nnacl::NNACL_TIER

#endif  // NNACL_SIMD_AVX512_H_
