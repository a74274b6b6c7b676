#include "base/checksum.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include <array>
#include <cstring>

namespace linnet {
namespace {

// Here a sum is the remainder itself, without the inversions at either end. Bit 31 stands for x^0.
constexpr uint32_t TimesPowerOfX(uint32_t sum, int exponent) {
  constexpr uint32_t kPolynomial = 0xEDB88320;
  for (; exponent > 0; --exponent) sum = sum >> 1 ^ (sum & 1) * kPolynomial;
  return sum;
}

uint64_t FirstWord(Bytes bytes) {
  uint64_t word = 0;
  std::memcpy(&word, bytes.data(), sizeof word);
  return word;
}

// Eight bytes a step, with a table for each.
constexpr size_t kStep = sizeof(uint64_t);

// A lambda would be evaluated by the compiler, and its tables would add 8 KB to the library.
auto MakeTables() {
  std::array<std::array<uint32_t, 256>, kStep> tables;
  for (uint32_t byte = 0; byte < 256; ++byte) {
    uint32_t entry = byte;
    for (auto& table : tables) table[byte] = entry = TimesPowerOfX(entry, 8);
  }
  return tables;
}

uint32_t AddByTables(uint32_t sum, Bytes bytes) {
  static const auto tables = MakeTables();
  for (; bytes.size() >= kStep; bytes = bytes.subspan(kStep)) {
    const uint64_t word = FirstWord(bytes) ^ std::exchange(sum, 0);
#pragma GCC unroll 8
    for (size_t i = 0; i < kStep; ++i) sum ^= tables[kStep - 1 - i][word >> 8 * i & 0xFF];
  }
  for (const std::byte byte : bytes) sum = sum >> 8 ^ tables[0][(sum ^ std::to_integer<uint32_t>(byte)) & 0xFF];
  return sum;
}

#if defined(__x86_64__)

// x86's crc32 instruction has another polynomial. Instead, carry-less products move a block of bytes forward onto the
// next one without changing the remainder, until one block is left for the tables. 128 bytes are four or eight
// independent products, which hides their latency.
constexpr size_t kFoldBytes = 128;
using FoldBlock = std::array<std::byte, kFoldBytes>;
// For the low and the high half of 16 bytes. A product of two reflected numbers lies one bit too low.
constexpr int64_t kLowFactor = int64_t{TimesPowerOfX(1U << 31, 8 * kFoldBytes + 32)} << 1;
constexpr int64_t kHighFactor = int64_t{TimesPowerOfX(1U << 31, 8 * kFoldBytes - 32)} << 1;

[[gnu::target("pclmul")]] void FoldBy16(FoldBlock& block, Bytes bytes) {
  const __m128i factors = _mm_set_epi64x(kHighFactor, kLowFactor);
  __m128i sums[kFoldBytes / 16];
  std::memcpy(sums, &block, kFoldBytes);
  for (const auto* next = reinterpret_cast<const __m128i_u*>(bytes.data()); !bytes.empty();
       bytes = bytes.subspan(kFoldBytes)) {
#pragma GCC unroll 8
    for (__m128i& sum : sums)
      sum = _mm_clmulepi64_si128(sum, factors, 0) ^ _mm_clmulepi64_si128(sum, factors, 0x11) ^ _mm_loadu_si128(next++);
  }
  std::memcpy(&block, sums, kFoldBytes);
}

[[gnu::target("avx2,pclmul,vpclmulqdq")]] void FoldBy32(FoldBlock& block, Bytes bytes) {
  const __m256i factors = _mm256_set_epi64x(kHighFactor, kLowFactor, kHighFactor, kLowFactor);
  __m256i sums[kFoldBytes / 32];
  std::memcpy(sums, &block, kFoldBytes);
  for (const auto* next = reinterpret_cast<const __m256i_u*>(bytes.data()); !bytes.empty();
       bytes = bytes.subspan(kFoldBytes)) {
#pragma GCC unroll 4
    for (__m256i& sum : sums) {
      sum = _mm256_clmulepi64_epi128(sum, factors, 0) ^ _mm256_clmulepi64_epi128(sum, factors, 0x11) ^
            _mm256_loadu_si256(next++);
    }
  }
  std::memcpy(&block, sums, kFoldBytes);
}

// Takes what the CPU's instructions can off the front of `bytes`.
uint32_t AddByInstructions(uint32_t sum, Bytes& bytes) {
  if (bytes.size() < 2 * kFoldBytes || !__builtin_cpu_supports("pclmul")) return sum;
  FoldBlock block;
  std::memcpy(&block, bytes.data(), kFoldBytes);
  for (size_t i = 0; i < sizeof sum; ++i) block[i] ^= static_cast<std::byte>(sum >> 8 * i);
  const Bytes whole_blocks = bytes.first(bytes.size() / kFoldBytes * kFoldBytes);
  const bool is_wide = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("vpclmulqdq");
  (is_wide ? FoldBy32 : FoldBy16)(block, whole_blocks.subspan(kFoldBytes));
  bytes = bytes.subspan(whole_blocks.size());
  return AddByTables(0, block);
}

#elif defined(__aarch64__)

uint32_t AddByInstructions(uint32_t sum, Bytes& bytes) {
  static const bool has_crc32 = DetectArmFeatures().crc32;
  // The intrinsic would need another spelling of the target for each compiler.
  for (; has_crc32 && bytes.size() >= sizeof(uint64_t); bytes = bytes.subspan(sizeof(uint64_t)))
    asm(".arch_extension crc\n crc32x %w0, %w0, %x1" : "+r"(sum) : "r"(FirstWord(bytes)));
  return sum;
}

#else

uint32_t AddByInstructions(uint32_t sum, Bytes& /*bytes*/) { return sum; }

#endif

}  // namespace

uint32_t Checksum(Bytes bytes, uint32_t before) {
  const uint32_t sum = AddByInstructions(~before, bytes);
  return ~AddByTables(sum, bytes);
}

uint32_t Checksum(std::span<const Bytes> pieces, uint32_t before) {
  for (const Bytes piece : pieces) before = Checksum(piece, before);
  return before;
}

}  // namespace linnet
