// Lays out bytes that are computed in a run as the weights of the int8 GEMM.
#include "nnacl/kernels/tier.h"
#include "nnacl/simd/int8.h"

namespace nnacl::NNACL_TIER {

void PackInt8Panel(const uint8_t* x, int64_t row_stride, int64_t rows, uint8_t flip, int8_t* panel, int32_t* sums) {
  for (int column = 0; column < kPanel; column += kLanes) {
    Bits total{};
    for (int64_t row = 0; row < rows; row += 4) {
      Bits four{};
      NNACL_UNROLL for (int i = 0; i < 4; ++i) {
        const Bits bytes = LoadBytes(x + (row + i) * row_stride + column) ^ uint32_t { flip };
        four |= bytes << 8 * i;
        total += SignedByte(bytes, 0);
      }
      StoreBits(panel + row * kPanel + 4 * column, four);
    }
    StoreBits(sums + column, total);
  }
}

}  // namespace nnacl::NNACL_TIER
