// CRC-32, as zlib and PNG have it. It catches accidents, not forgeries.
#ifndef BASE_CHECKSUM_H_
#define BASE_CHECKSUM_H_

#include "base/port/system.h"

namespace linnet {

// Of the bytes, or of the pieces end to end, after bytes whose checksum was `before`.
uint32_t Checksum(Bytes bytes, uint32_t before = 0);
uint32_t Checksum(std::span<const Bytes> pieces, uint32_t before = 0);

// Whether the last four bytes are the checksum of the others.
inline bool EndsWithChecksum(Bytes bytes) {
  // What any bytes come to, together with their own checksum.
  constexpr uint32_t kResidue = 0x2144DF1C;
  return Checksum(bytes) == kResidue;
}

}  // namespace linnet

#endif  // BASE_CHECKSUM_H_
