// The epilogue of the integer kernels. It uses no fused multiply-add, which the baseline lacks.
#ifndef NNACL_KERNELS_INT8_RESCALE_H_
#define NNACL_KERNELS_INT8_RESCALE_H_

#include "nnacl/kernels/tier.h"
#include "nnacl/simd/int8.h"

namespace nnacl::NNACL_TIER {

// For one vector of columns. It copies all that it needs, since a store of bytes could alias anything.
class Rescaler {
 public:
  NNACL_INLINE Rescaler(const Rescale& rescale, const Results& y, int64_t column)
      : part(y.columns - column),
        scale_((rescale.scales ? Load(rescale.scales + column, part) : Splat(1)) * rescale.input_scale),
        bias_(rescale.bias ? Load(rescale.bias + column, part) : Vec{}),
        bounds_(rescale.activation),
        zero_point_(SplatBits(rescale.zero_point)),
        gives_bytes_(y.type == Results::Type::kInt8),
        y_(static_cast<uint8_t*>(y.data) + column * (gives_bytes_ ? 1 : sizeof(float))) {}

  Vec Scaled(Vec sum) const { return sum * scale_ + bias_; }
  Vec Clamped(Vec value) const { return bounds_.Apply(value); }

  // `at` counts from this vector's place in the first row.
  NNACL_INLINE void Put(int64_t at, Vec value) const {
    value = Clamped(value);
    if (__builtin_expect(gives_bytes_, 1)) return StoreBytes(y_ + at, RoundedLowBits(value) + zero_point_, part);
    Store(reinterpret_cast<float*>(y_) + at, value, part);
  }

  const Part part;

 private:
  Vec scale_, bias_;
  Bounds bounds_;
  Bits zero_point_;
  bool gives_bytes_;
  uint8_t* y_;
};

template <typename Lanes>
NNACL_INLINE Vec LoadCentred(const uint8_t* from, Lanes part, Bits zero_point) {
  return ToFloats(LoadBytes(from, part) - zero_point);
}

inline void ActivateAfterwards(const Activation& activation, const Results& y) {
  if (y.type == Results::Type::kFloat32)
    ActivateAfterwards(activation, Block{static_cast<float*>(y.data), y.row_stride, y.rows, y.columns});
}

}  // namespace nnacl::NNACL_TIER

#endif  // NNACL_KERNELS_INT8_RESCALE_H_
