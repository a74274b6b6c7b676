// CRC-32, as zlib and PNG have it. It catches accidents, not forgeries.
#ifndef SCHEMA_CHECKSUM_H_
#define SCHEMA_CHECKSUM_H_

#include "schema/system.h"

namespace linnet {

// Of the pieces, end to end, after bytes whose checksum was `before`.
uint32_t Checksum(std::span<const Bytes> pieces, uint32_t before = 0);

// Whether the last four bytes are the checksum of the others.
bool EndsWithChecksum(Bytes bytes);

}  // namespace linnet

#endif  // SCHEMA_CHECKSUM_H_
