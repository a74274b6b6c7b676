// Logic on bytes of 0 or 1. The bits of a float vector hold four in each lane.

#include "nnacl/kernels/tier.h"

namespace nnacl::NNACL_TIER {
namespace {

constexpr int64_t kFlags = sizeof(Bits);
constexpr uint32_t kFourOnes = 0x0101'0101;

Bits LoadFlags(const uint8_t* from) {
  Bits flags;
  __builtin_memcpy(&flags, from, sizeof flags);
  return flags;
}

void StoreFlags(uint8_t* to, Bits flags) { __builtin_memcpy(to, &flags, sizeof flags); }

// All are set unless any of their inverses is.
uint8_t ReduceRun(uint32_t inversion, const uint8_t* x, int64_t count) {
  Bits seen{};
  int64_t i = 0;
  for (; i + kFlags <= count; i += kFlags) seen |= LoadFlags(x + i) ^ inversion;
  uint32_t any = 0;
  for (int lane = 0; lane < kLanes; ++lane) any |= seen[lane];
  for (; i < count; ++i) any |= x[i] ^ (inversion & 1);
  return (any != 0) == (inversion == 0) ? 1 : 0;
}

}  // namespace

void ReduceFlags(bool any, const uint8_t* x, int64_t row_stride, int64_t rows, int64_t columns, uint8_t* y) {
  if (row_stride == 1) {
    *y = ReduceRun(any ? 0 : kFourOnes, x, rows);
    return;
  }
  __builtin_memcpy(y, x, columns);
  for (int64_t row = 1; row < rows; ++row) {
    const uint8_t* from = x + row * row_stride;
    int64_t i = 0;
    for (; i + kFlags <= columns; i += kFlags)
      StoreFlags(y + i, any ? LoadFlags(y + i) | LoadFlags(from + i) : LoadFlags(y + i) & LoadFlags(from + i));
    for (; i < columns; ++i) y[i] = any ? y[i] | from[i] : y[i] & from[i];
  }
}

}  // namespace nnacl::NNACL_TIER
