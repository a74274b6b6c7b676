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

// Of some vectors of columns, the last of which may be a part.
template <int kVectors>
class ColumnScales {
 public:
  ColumnScales() = default;
  NNACL_INLINE ColumnScales(const Rescale& rescale, int64_t column, int64_t columns = kVectors * kLanes) {
    Unrolled<kVectors>(NNACL_WITH_INDEX(v) {
      const Part part(columns - v * kLanes);
      scales_[v] = Load(rescale.scales + column + v * kLanes, part) * rescale.input_scale;
      biases_[v] = rescale.bias ? Load(rescale.bias + column + v * kLanes, part) : Vec{};
    });
  }

  NNACL_INLINE Vec Apply(Bits sums, int v) const { return ToFloats(sums) * scales_[v] + biases_[v]; }

 private:
  Vec scales_[kVectors], biases_[kVectors];
};

// The steps between scaling a sum and its activation.
class Residual {
 public:
  Residual(const Rescale& rescale, int64_t column)
      : bytes_(rescale.byte_residual ? rescale.byte_residual + column : nullptr),
        floats_(rescale.residual ? rescale.residual + column : nullptr),
        lowest_(Splat(rescale.lowest_step)),
        highest_(Splat(rescale.highest_step)),
        step_(Splat(rescale.step)),
        scale_(Splat(rescale.residual_scale)),
        zero_point_(SplatBits(rescale.residual_zero_point)),
        rounds_(rescale.step != 0) {}

  static bool IsAbsent(const Rescale& rescale) {
    return rescale.step == 0 && !rescale.byte_residual && !rescale.residual;
  }

  template <typename Lanes>
  NNACL_INLINE Vec Add(Vec value, int64_t at, Lanes part) const {
    if (rounds_) value = Rounded(value);
    if (__builtin_expect(bytes_ != nullptr, 1)) return AddBytes(value, at, part);
    return floats_ ? value + Load(floats_ + at, part) : value;
  }

  // Its parts, for a caller that knows which there are.
  NNACL_INLINE Vec Rounded(Vec value) const { return Round(Clamp(value, lowest_, highest_)) * step_; }
  template <typename Lanes>
  NNACL_INLINE Vec AddBytes(Vec value, int64_t at, Lanes part) const {
    return value + LoadCentred(bytes_ + at, part, zero_point_) * scale_;
  }

 private:
  const uint8_t* bytes_;
  const float* floats_;
  Vec lowest_, highest_, step_, scale_;
  Bits zero_point_;
  bool rounds_;
};

inline void ActivateAfterwards(const Activation& activation, const Results& y) {
  if (y.type == Results::Type::kFloat32)
    ActivateAfterwards(activation, Block{static_cast<float*>(y.data), y.row_stride, y.rows, y.columns});
}

}  // namespace nnacl::NNACL_TIER

#endif  // NNACL_KERNELS_INT8_RESCALE_H_
