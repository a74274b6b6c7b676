// Copies of bytes. A microcontroller's C library is built for size, and its memcpy takes one byte at a time.
#ifndef NNACL_DRIVERS_BYTES_H_
#define NNACL_DRIVERS_BYTES_H_

#include <cstring>

#include "nnacl/drivers/index.h"

namespace nnacl::drivers {

inline constexpr Index kPiece = 16;

#ifdef NNACL_MICRO
inline void CopyPiece(uint8_t* to, const uint8_t* from) { NNACL_TIER::CopySixteen(to, from); }

[[gnu::noinline]] inline void CopyBytes(uint8_t* to, const uint8_t* from, Index size) {
  for (; size >= kPiece; size -= kPiece, to += kPiece, from += kPiece) CopyPiece(to, from);
  if (size > 0) std::memcpy(to, from, size);
}
#else
inline void CopyPiece(uint8_t* to, const uint8_t* from) { std::memcpy(to, from, kPiece); }
inline void CopyBytes(uint8_t* to, const uint8_t* from, Index size) { std::memcpy(to, from, size); }
#endif

}  // namespace nnacl::drivers

#endif  // NNACL_DRIVERS_BYTES_H_
