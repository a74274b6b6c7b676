// The SIMD layer for integers. An instruction set's header gives:
//   LoadFloat16, StoreFloat16        a float16 for each lane
//   LoadBytes, StoreBytes            an unsigned byte for each lane, and the low byte of each lane
//   PickBytes(sixteen, indices)      for each byte, that entry, or 0 beyond the last; not in the baseline or AVX-512
//   ByteTable                        256 entries in registers, with NNACL_SIMD_HAS_BYTE_TABLE
//   AddShortProducts(sum, a, b)      adds both products of a lane's 16-bit halves, which hold bytes
// and if it can, one of these, for four unsigned and four signed bytes a lane:
//   MultiplyInt8Pairs(u, s)          in each half of a lane, the sum of its two products, saturated
//   AddInt8Dot(sum, u, s)       adds all four products. With NNACL_SIMD_INT8_DOT_IS_SIGNED, `u` is signed
//   too.
// With NNACL_SIMD_HAS_INT8_MATRICES, AddInt8Matrices multiplies 2 rows by 2 columns of 8 bytes.
#ifndef NNACL_SIMD_INT8_H_
#define NNACL_SIMD_INT8_H_

#include "nnacl/simd/simd.h"

namespace nnacl::NNACL_TIER {

using SignedBits = int32_t __attribute__((vector_size(sizeof(Vec))));
using Shorts = int16_t __attribute__((vector_size(sizeof(Vec))));
using UnsignedShorts = uint16_t __attribute__((vector_size(sizeof(Vec))));
using Octets = uint8_t __attribute__((vector_size(sizeof(Vec))));

inline Bits SplatBits(uint32_t x) { return x + Bits{}; }
inline Vec ToFloats(Bits integers) { return __builtin_convertvector(SignedBits(integers), Vec); }
// The nearest integers, in the low 22 bits. The sum has no bits left for a fraction.
inline Bits RoundedLowBits(Vec x) { return BitsOf(x + 0x1.8p23F); }

// With memcpy, g++ takes 16 bytes for one integer, and then keeps sums on the stack.
typedef Bits UnalignedBits __attribute__((aligned(1), may_alias));
inline Bits LoadBits(const void* from) { return *static_cast<const UnalignedBits*>(from); }
inline void StoreBits(void* to, Bits x) { *static_cast<UnalignedBits*>(to) = x; }

#ifndef NNACL_SIMD_HAS_BFLOAT16
inline Vec LoadBFloat16(const void* from) {
  typedef uint16_t Halves __attribute__((vector_size(sizeof(Vec) / 2), aligned(1), may_alias));
  return FromBits(__builtin_convertvector(*static_cast<const Halves*>(from), Bits) << 16);
}
#endif

inline uint32_t LoadFour(const void* from) {
  uint32_t four = 0;
  __builtin_memcpy(&four, from, sizeof four);
  return four;
}

inline Bits LoadBytes(const uint8_t* from, Whole /*all*/) { return LoadBytes(from); }
inline void StoreBytes(uint8_t* to, Bits x, Whole /*all*/) { StoreBytes(to, x); }

#ifndef NNACL_SIMD_HAS_PARTIAL_BYTES
[[gnu::noinline]] inline Bits LoadFewBytes(const uint8_t* from, int64_t lanes) {
  Bits x{};
  for (int lane = 0; lane < lanes; ++lane) x[lane] = from[lane];
  return x;
}
[[gnu::noinline]] inline void StoreFewBytes(uint8_t* to, Bits x, int64_t lanes) {
  for (int lane = 0; lane < lanes; ++lane) to[lane] = x[lane];
}
inline Bits LoadBytes(const uint8_t* from, Part part) {
  return __builtin_expect(part.lanes < kLanes, 0) ? LoadFewBytes(from, part.lanes) : LoadBytes(from);
}
inline void StoreBytes(uint8_t* to, Bits x, Part part) {
  __builtin_expect(part.lanes < kLanes, 0) ? StoreFewBytes(to, x, part.lanes) : StoreBytes(to, x);
}
#endif

#ifndef NNACL_SIMD_HAS_PACKED_BYTES
// Stores the first `count` lanes of some vectors, rounded and offset. The results fit in bytes.
NNACL_INLINE void StoreRounded(uint8_t* to, const Vec (&x)[kTileVectors], int32_t offset, int64_t count) {
  NNACL_UNROLL for (int v = 0; v < kTileVectors; ++v) {
    if (count > v * kLanes) StoreBytes(to + v * kLanes, RoundedLowBits(x[v]) + offset, Part(count - v * kLanes));
  }
}
#endif

// Byte `index` of each lane.
inline Bits UnsignedByte(Bits x, uint64_t index) { return x >> (index * 8) & 0xFF; }
inline Bits SignedByte(Bits x, uint64_t index) { return Bits(SignedBits(x << (24 - index * 8)) >> 24); }

// Exact products of four unsigned and four signed bytes a lane: for each of kPasses, Add the two prepared operands. It
// counts the unsigned bytes from kOrigin. kNarrow promises that no two products add up beyond 16 bits.
template <bool kNarrow>
struct Int8Dot {
#if defined(NNACL_SIMD_HAS_INT8_DOT)
  static constexpr int kPasses = 1;
#elif defined(NNACL_SIMD_HAS_INT8_PAIRS)
  static constexpr int kPasses = kNarrow ? 1 : 2;
#else
  static constexpr int kPasses = 2;
#endif
#ifdef NNACL_SIMD_INT8_DOT_IS_SIGNED
  static constexpr int32_t kOrigin = 128;
#else
  static constexpr int32_t kOrigin = 0;
#endif

  // Two passes take the even bytes and the odd ones, as 16-bit numbers.
  static Bits Unsigned(Bits x, int pass) {
    if (kPasses == 1) return x ^ kOrigin * 0x0101'0101U;
    return pass == 0 ? x & 0x00FF'00FF : Bits(UnsignedShorts(x) >> 8);
  }
  static Bits Signed(Bits x, int pass) {
    return kPasses == 1 ? x : Bits(Shorts(UnsignedShorts(x) << (pass == 0 ? 8 : 0)) >> 8);
  }
  static void Add(Bits& sum, Bits u, Bits s) {
#if defined(NNACL_SIMD_HAS_INT8_DOT)
    AddInt8Dot(sum, u, s);
#elif defined(NNACL_SIMD_HAS_INT8_PAIRS)
    kNarrow ? AddShortProducts(sum, MultiplyInt8Pairs(u, s), SplatBits(0x0001'0001)) : AddShortProducts(sum, u, s);
#else
    AddShortProducts(sum, u, s);
#endif
  }
};

inline Bits AddShorts(Bits a, Bits b) { return Bits(UnsignedShorts(a) + UnsignedShorts(b)); }

// Whether narrow operands are worth kernels of their own.
inline constexpr bool kGainsFromNarrow = Int8Dot<true>::kPasses < Int8Dot<false>::kPasses;

}  // namespace nnacl::NNACL_TIER

#endif  // NNACL_SIMD_INT8_H_
