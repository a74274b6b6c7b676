#include "base/checksum.h"

#include <array>
#include <cstring>

namespace linnet {

// The runtime links no zlib. It takes eight bytes a step, with a table for each, and the tables cost the library no
// size since they are made here.
uint32_t Checksum(std::span<const Bytes> pieces, uint32_t before) {
  constexpr uint32_t kPolynomial = 0xEDB88320;
  constexpr size_t kStep = sizeof(uint64_t);
  std::array<std::array<uint32_t, 256>, kStep> tables;
  for (uint32_t byte = 0; byte < 256; ++byte) {
    uint32_t sum = byte;
    for (auto& table : tables) {
      for (int bit = 0; bit < 8; ++bit) sum = sum >> 1 ^ (sum & 1) * kPolynomial;
      table[byte] = sum;
    }
  }
  uint32_t sum = ~before;
  for (Bytes rest : pieces) {
    for (uint64_t word = 0; rest.size() >= kStep; rest = rest.subspan(kStep)) {
      std::memcpy(&word, rest.data(), kStep);
      word ^= std::exchange(sum, 0);
#pragma GCC unroll 8
      for (size_t i = 0; i < kStep; ++i) sum ^= tables[kStep - 1 - i][word >> 8 * i & 0xFF];
    }
    for (const std::byte byte : rest) sum = sum >> 8 ^ tables[0][(sum ^ std::to_integer<uint32_t>(byte)) & 0xFF];
  }
  return ~sum;
}

bool EndsWithChecksum(Bytes bytes) {
  // What any bytes come to, together with their own checksum.
  constexpr uint32_t kResidue = 0x2144DF1C;
  return Checksum({&bytes, 1}) == kResidue;
}

}  // namespace linnet
