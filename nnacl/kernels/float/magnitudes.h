// Compares magnitudes by their bits, which is never slow, and keeps NaN.
#ifndef NNACL_KERNELS_FLOAT_MAGNITUDES_H_
#define NNACL_KERNELS_FLOAT_MAGNITUDES_H_

#include "nnacl/kernels/tier.h"

namespace nnacl::NNACL_TIER {

NNACL_INLINE Bits MaxBits(Bits a, Bits b) { return a > b ? a : b; }

NNACL_INLINE Bits MinBits(Bits a, Bits b) { return a < b ? a : b; }

NNACL_INLINE Bits LoadMagnitudes(const Element* from, auto part) { return BitsOf(Abs(Load(from, part))); }

NNACL_INLINE LaneBits MaxLane(Bits x) {
  return BitsOf(AcrossLanes(FromBits(x), [](Vec a, Vec b) { return FromBits(MaxBits(BitsOf(a), BitsOf(b))); }))[0];
}

NNACL_INLINE LaneBits MinLane(Bits x) { return ~MaxLane(~x); }

}  // namespace nnacl::NNACL_TIER

#endif  // NNACL_KERNELS_FLOAT_MAGNITUDES_H_
