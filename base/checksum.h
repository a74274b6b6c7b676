// CRC-32, as zlib and PNG have it. It catches accidents, not forgeries.
#ifndef BASE_CHECKSUM_H_
#define BASE_CHECKSUM_H_

#include "base/port/system.h"

namespace linnet {

// Of the pieces, end to end, after bytes whose checksum was `before`.
uint32_t Checksum(std::span<const Bytes> pieces, uint32_t before = 0);

// Whether the last four bytes are the checksum of the others.
bool EndsWithChecksum(Bytes bytes);

}  // namespace linnet

#endif  // BASE_CHECKSUM_H_
