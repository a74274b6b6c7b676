// AArch64's multiply-add by lane, and the loads that feed it. Each is one volatile instruction, since g++ and clang
// would otherwise reorder a tile until it spills, or move its sums between registers. They do not tell the compiler
// what they read, so a function calls ReadsMemory first.
#ifndef NNACL_SIMD_LANES_H_
#define NNACL_SIMD_LANES_H_

#include <cstdint>

namespace nnacl::NNACL_TIER {

#define NNACL_SIMD_HAS_LANE_FMA

// 5 x 4 sums, 5 runs of inputs and 4 vectors of weights take 29 registers. Narrower tiles stop at 8 rows, since each
// row takes a general register.
inline constexpr int kTileVectors = 4;
constexpr int TileRows(int vectors) { return vectors == 4 ? 5 : vectors == 3 ? 6 : 8; }

// The names of a register by the number of elements in it. Only the first 16 registers can give a lane of float16.
#ifdef NNACL_FLOAT16
#define NNACL_FMA "fmla %0.8h, %1.8h, %2.8h"
#define NNACL_FMA_BY_LANE "fmla %0.8h, %1.8h, %2.h[%c3]"
#define NNACL_ONE "%h0"
#define NNACL_TWO "%s0"
#define NNACL_FOUR "%d0"
#define NNACL_LANE_REGISTER "x"
#else
#define NNACL_FMA "fmla %0.4s, %1.4s, %2.4s"
#define NNACL_FMA_BY_LANE "fmla %0.4s, %1.4s, %2.s[%c3]"
#define NNACL_ONE "%s0"
#define NNACL_TWO "%d0"
#define NNACL_FOUR "%q0"
#define NNACL_LANE_REGISTER "w"
#endif

[[gnu::always_inline]] inline void ReadsMemory() { asm volatile("" ::: "memory"); }

[[gnu::always_inline]] inline void AccumulateInOrder(Vec& sum, Vec a, Vec b) {
  asm volatile(NNACL_FMA : "+w"(sum) : "w"(a), "w"(b));
}

// sum += a * lanes[kLane]
template <int kLane>
[[gnu::always_inline]] inline void AccumulateLane(Vec& sum, Vec a, Vec lanes) {
  asm volatile(NNACL_FMA_BY_LANE : "+w"(sum) : "w"(a), NNACL_LANE_REGISTER(lanes), "i"(kLane));
}

// The same where the compiler may drop a result that nothing uses.
template <int kLane>
[[gnu::always_inline]] inline Vec FmaByLane(Vec a, Vec lanes, Vec sum) {
  asm(NNACL_FMA_BY_LANE : "+w"(sum) : "w"(a), NNACL_LANE_REGISTER(lanes), "i"(kLane));
  return sum;
}

// 1, 2 or 4 elements, from `offset` bytes on.
template <int kCount>
[[gnu::always_inline]] inline Vec LoadLanes(const void* base, int64_t offset) {
  Vec x;
  if constexpr (kCount == 1)
    asm volatile("ldr " NNACL_ONE ", [%1, %2]" : "=" NNACL_LANE_REGISTER(x) : "r"(base), "r"(offset));
  if constexpr (kCount == 2)
    asm volatile("ldr " NNACL_TWO ", [%1, %2]" : "=" NNACL_LANE_REGISTER(x) : "r"(base), "r"(offset));
  if constexpr (kCount == 4)
    asm volatile("ldr " NNACL_FOUR ", [%1, %2]" : "=" NNACL_LANE_REGISTER(x) : "r"(base), "r"(offset));
  return x;
}

[[gnu::always_inline]] inline Vec LoadAt(const void* base, int64_t offset) {
  Vec x;
  asm volatile("ldr %q0, [%1, %2]" : "=w"(x) : "r"(base), "r"(offset));
  return x;
}

// A load that stays a load. A copy between registers would take a multiply-add's slot.
template <int kOffset>
[[gnu::always_inline]] inline Vec LoadAgain(const void* base) {
  Vec x;
  asm volatile("ldr %q0, [%1, #%c2]" : "=w"(x) : "r"(base), "i"(kOffset));
  return x;
}

// A copy that stays one copy.
[[gnu::always_inline]] inline Vec CopyOf(Vec x) {
  Vec copy;
  asm volatile("mov %0.16b, %1.16b" : "=w"(copy) : "w"(x));
  return copy;
}

// Neighbouring vectors, two to an instruction. Whoever reads what is stored calls ReadsMemory first.
template <int kOffset = 0, int kAt = 0, int kCount, typename Vector>
[[gnu::always_inline]] inline void LoadRow(Vector (&row)[kCount], const void* from) {
  constexpr int kByte = kOffset + kAt * sizeof(Vec);
  if constexpr (kAt + 1 == kCount) row[kAt] = Vector(LoadAgain<kByte>(from));
  if constexpr (kAt + 1 < kCount) {
    asm volatile("ldp %q0, %q1, [%2, #%c3]" : "=w"(row[kAt]), "=w"(row[kAt + 1]) : "r"(from), "i"(kByte));
    LoadRow<kOffset, kAt + 2>(row, from);
  }
}

template <int kCount, int kAt = 0, typename Vector>
[[gnu::always_inline]] inline void StoreRow(void* to, const Vector (&row)[kCount]) {
  if constexpr (kAt + 1 == kCount) asm volatile("str %q0, [%1, #%c2]" ::"w"(row[kAt]), "r"(to), "i"(kAt * sizeof(Vec)));
  if constexpr (kAt + 1 < kCount) {
    asm volatile("stp %q0, %q1, [%2, #%c3]" ::"w"(row[kAt]), "w"(row[kAt + 1]), "r"(to), "i"(kAt * sizeof(Vec)));
    StoreRow<kCount, kAt + 2>(to, row);
  }
}

#define NNACL_SIMD_HAS_SPLIT_LOADS
// On Cortex-A53 and A55 a load of 128 bits stops the vector unit for two cycles. These three do the same in halves.
template <int kOffset>
[[gnu::always_inline]] inline Vec LoadLowHalf(const void* base) {
  Vec x;
  asm volatile("ldr %d0, [%1, #%c2]" : "=w"(x) : "r"(base), "i"(kOffset));
  return x;
}

template <int kOffset>
[[gnu::always_inline]] inline uint64_t LoadHighHalf(const void* base) {
  uint64_t half = 0;
  asm volatile("ldr %0, [%1, #%c2]" : "=r"(half) : "r"(base), "i"(kOffset + 8));
  return half;
}

[[gnu::always_inline]] inline void InsertHighHalf(Vec& x, uint64_t half) {
  asm volatile("ins %0.d[1], %1" : "+w"(x) : "r"(half));
}

}  // namespace nnacl::NNACL_TIER

#endif  // NNACL_SIMD_LANES_H_
