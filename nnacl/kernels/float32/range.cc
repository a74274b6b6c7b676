// Finds how large and how small the elements of an operand are.

#include "nnacl/kernels/float/magnitudes.h"

namespace nnacl::NNACL_TIER {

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
