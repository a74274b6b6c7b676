// Finds the largest magnitude in each row.
#include "nnacl/kernels/float/magnitudes.h"

namespace nnacl::NNACL_TIER {
namespace {

NNACL_INLINE uint32_t AsFloat32Bits(LaneBits magnitude) {
  return __builtin_bit_cast(uint32_t, static_cast<float>(__builtin_bit_cast(Element, magnitude)));
}

// Lane i of the result is the largest lane of rows[i]. It is a transpose that halves the vectors at each stage.
template <int kDistance = kLanes / 2>
NNACL_INLINE Bits MaxLaneOfEach(Bits (&rows)[kLanes]) {
  NNACL_UNROLL for (int i = 0; i < kDistance; ++i) {
    Vec upper = FromBits(rows[i]), lower = FromBits(rows[i + kDistance]);
    SwapCorners<kDistance>(upper, lower, kEachLane);
    rows[i] = MaxBits(BitsOf(upper), BitsOf(lower));
  }
  if constexpr (kDistance > 1) return MaxLaneOfEach<kDistance / 2>(rows);
  return rows[0];
}

}  // namespace

void MaxMagnitudeOfEachRow(const Matrix& x, int64_t rows, int64_t columns, uint32_t* maxima, MagnitudeRange& range) {
  const int64_t stride = x.row_stride;
  Bits min = ~Bits{}, max{};
  for (int64_t row = 0; row < rows;) {
    Bits found{};
    if (row + kLanes <= rows) {
      Bits lanes[kLanes];
      NNACL_UNROLL for (Bits& each : lanes) each = Bits{};
      ForEachVector(columns, [&](int64_t c, auto part) {
        const Element* from = x.data + row * stride + c;
        NNACL_UNROLL for (Bits& each : lanes) {
          each = MaxBits(each, LoadMagnitudes(from, part));
          from += stride;
          asm("" : "+r"(from));
        }
      });
      found = MaxLaneOfEach(lanes);
      if constexpr (kIsFloat16) {
        NNACL_UNROLL for (int lane = 0; lane < kLanes; ++lane) maxima[row + lane] = AsFloat32Bits(found[lane]);
      } else {
        __builtin_memcpy(maxima + row, &found, sizeof found);
      }
      row += kLanes;
    } else {
      const Element* from = x.data + row * stride;
      ForEachVector(columns, [&](int64_t c, auto part) { found = MaxBits(found, LoadMagnitudes(from + c, part)); });
      found = Bits{} + MaxLane(found);
      maxima[row++] = AsFloat32Bits(found[0]);
    }
    min = MinBits(min, found);
    max = MaxBits(max, found);
  }
  if (const uint32_t low = AsFloat32Bits(MinLane(min)); low < range.min) range.min = low;
  if (const uint32_t high = AsFloat32Bits(MaxLane(max)); high > range.max) range.max = high;
}

}  // namespace nnacl::NNACL_TIER
