// Rounds a sum of products with floats, without a floating-point unit. It works in fixed point, and says when that is
// too near a tie to tell how the floats would have rounded. Only then, about once in 250, are they emulated.
#ifndef NNACL_KERNELS_MICRO_FIXED_POINT_H_
#define NNACL_KERNELS_MICRO_FIXED_POINT_H_

#include <cstdint>

namespace nnacl::NNACL_TIER {

class FixedPoint {
 public:
  // A float as mantissa * 2^-shift, in units of the fixed point.
  struct Factor {
    explicit Factor(float number) {
      const auto bits = __builtin_bit_cast(uint32_t, number);
      const auto magnitude = static_cast<int32_t>((bits & 0x7F'FFFF) | 0x80'0000);
      mantissa = bits >> 31 == 0 ? magnitude : -magnitude;
      // Zeros and subnormal numbers end up as nothing, and infinities and NaN as too large.
      shift = 127 + 23 - kFraction - static_cast<int>(bits >> 23 & 0xFF);
      if (shift > 63) shift = 63;
    }

    int32_t mantissa;
    int shift;
  };

  // At most three times.
  [[gnu::always_inline]] void Add(int32_t integer, const Factor& factor) {
    const int64_t term = int64_t{integer} * factor.mantissa >> (factor.shift & 63);
    is_small_ = is_small_ && factor.shift >= 0 && static_cast<uint64_t>(term + kMaxTerm) < 2 * kMaxTerm;
    sum_ += static_cast<uint32_t>(term);
  }

  void GiveUp() { is_small_ = false; }
  bool is_certain() const { return is_small_ && ((sum_ + kMargin) & (kOne - 1)) >= 2 * kMargin; }
  int32_t rounded() const { return static_cast<int32_t>(sum_) >> kFraction; }

 private:
  static constexpr int kFraction = 16;
  static constexpr uint32_t kOne = 1 << kFraction;
  // In floats, three terms below 2^12 have at most four roundings of 2^-13, and two of 2^-12 and 2^-11 where they are
  // added: 80 units in all. Each term here loses one more.
  static constexpr int64_t kMaxTerm = int64_t{1} << (12 + kFraction);
  static constexpr uint32_t kMargin = 128;

  uint32_t sum_ = kOne / 2;
  bool is_small_ = true;
};

}  // namespace nnacl::NNACL_TIER

#endif  // NNACL_KERNELS_MICRO_FIXED_POINT_H_
