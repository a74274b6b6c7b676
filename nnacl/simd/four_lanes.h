// Vectors of four lanes, and their partial loads and stores, for instruction sets without masks.
#ifndef NNACL_SIMD_FOUR_LANES_H_
#define NNACL_SIMD_FOUR_LANES_H_

#include <cstdint>

namespace nnacl::NNACL_TIER {

inline constexpr int kLanes = 4;
using Vec = float __attribute__((vector_size(16)));
using Bits = uint32_t __attribute__((vector_size(16)));

struct Part {
  explicit Part(int64_t lanes) : lanes(lanes) {}
  int64_t lanes;
};

// These two stay out of line, or every tile would hold several copies.
[[gnu::noinline]] inline Vec LoadFew(const float* from, int64_t lanes) {
  return Vec{from[0], lanes > 1 ? from[1] : 0, lanes > 2 ? from[2] : 0, 0};
}
[[gnu::noinline]] inline void StoreFew(float* to, Vec x, int64_t lanes) {
  to[0] = x[0];
  if (lanes > 1) to[1] = x[1];
  if (lanes > 2) to[2] = x[2];
}

inline Vec Load(const float* from, Part part) {
  if (part.lanes < kLanes) [[unlikely]]
    return LoadFew(from, part.lanes);
  Vec x;
  __builtin_memcpy(&x, from, sizeof x);
  return x;
}
inline void Store(float* to, Vec x, Part part) {
  if (part.lanes < kLanes) [[unlikely]]
    return StoreFew(to, x, part.lanes);
  __builtin_memcpy(to, &x, sizeof x);
}

// Where no instruction does it.
inline Vec DecodeFloat16(const void* from) {
  uint16_t four[kLanes];
  __builtin_memcpy(four, from, sizeof four);
  const Bits half{four[0], four[1], four[2], four[3]}, magnitude = (half & 0x7FFF) << 13;
  // A subnormal number gets a leading one, which is then subtracted. No float on the way is subnormal, or flushed.
  const Bits exponent = half & 0x7C00, normal = magnitude + (112 << 23);
  const Bits finite = exponent == 0 ? Bits(Vec(normal + (1 << 23)) - 0x1p-14F) & 0x7FFF'FFFF : normal;
  return Vec((exponent == 0x7C00 ? magnitude | 0x7F80'0000 : finite) | (half & 0x8000) << 16);
}

inline void EncodeFloat16(void* to, Vec x) {
  const Bits magnitude = Bits(x) & 0x7FFF'FFFF;
  // The sum with a half has the steps of a subnormal float16 in its low bits. Other ties round to the even side.
  const Bits subnormal = Bits(Vec(magnitude) + 0.5F) - 0x3F00'0000;
  const Bits normal = (magnitude - (112 << 23) + 0xFFF + (magnitude >> 13 & 1)) >> 13;
  const Bits beyond = magnitude > 0x7F80'0000 ? Bits{} + 0x7E00 : Bits{} + 0x7C00;
  const Bits half = (magnitude < 113 << 23   ? subnormal
                     : magnitude < 143 << 23 ? normal
                                             : beyond) |
                    (Bits(x) >> 16 & 0x8000);
  const uint16_t four[kLanes]{uint16_t(half[0]), uint16_t(half[1]), uint16_t(half[2]), uint16_t(half[3])};
  __builtin_memcpy(to, four, sizeof four);
}

}  // namespace nnacl::NNACL_TIER

#endif  // NNACL_SIMD_FOUR_LANES_H_
