// Finds how large and how small the elements of an operand are. Comparing their bits is never slow, and keeps NaN.
#include "nnacl/kernels/tier.h"

namespace nnacl::NNACL_TIER {
namespace {

NNACL_INLINE Bits MaxBits(Bits a, Bits b) { return a > b ? a : b; }
NNACL_INLINE Bits MinBits(Bits a, Bits b) { return a < b ? a : b; }
NNACL_INLINE Bits LoadMagnitudes(const float* from, auto part) { return BitsOf(Abs(Load(from, part))); }

NNACL_INLINE uint32_t MaxLane(Bits x) {
  return BitsOf(AcrossLanes(FromBits(x), [](Vec a, Vec b) { return FromBits(MaxBits(BitsOf(a), BitsOf(b))); }))[0];
}
NNACL_INLINE uint32_t MinLane(Bits x) { return ~MaxLane(~x); }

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
  Bits min = Bits{} + range.min, max = Bits{} + range.max;
  for (int64_t row = 0; row < rows;) {
    Bits found{};
    if (row + kLanes <= rows) {
      Bits lanes[kLanes];
      NNACL_UNROLL for (Bits& each : lanes) each = Bits{};
      ForEachVector(columns, [&](int64_t c, auto part) {
        const float* from = x.data + row * stride + c;
        NNACL_UNROLL for (Bits& each : lanes) {
          each = MaxBits(each, LoadMagnitudes(from, part));
          from += stride;
          asm("" : "+r"(from));
        }
      });
      found = MaxLaneOfEach(lanes);
      __builtin_memcpy(maxima + row, &found, sizeof found);
      row += kLanes;
    } else {
      const float* from = x.data + row * stride;
      ForEachVector(columns, [&](int64_t c, auto part) { found = MaxBits(found, LoadMagnitudes(from + c, part)); });
      maxima[row] = MaxLane(found);
      found = Bits{} + maxima[row++];
    }
    min = MinBits(min, found);
    max = MaxBits(max, found);
  }
  range = {MinLane(min), MaxLane(max)};
}

void FindMagnitudes(const float* x, int64_t count, MagnitudeRange& range) {
  // Less one, a zero wraps around, and is never the smallest.
  Bits below_min = Bits{} + (range.min - 1), max = Bits{} + range.max;
  ForEachVector(count, [&](int64_t i, auto part) {
    const Bits magnitudes = LoadMagnitudes(x + i, part);
    below_min = MinBits(below_min, magnitudes - 1);
    max = MaxBits(max, magnitudes);
  });
  range = {MinLane(below_min) + 1, MaxLane(max)};
}

}  // namespace nnacl::NNACL_TIER
