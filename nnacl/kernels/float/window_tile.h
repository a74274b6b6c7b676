// The edges of a tile of windows along a row.
#ifndef NNACL_KERNELS_FLOAT_WINDOW_TILE_H_
#define NNACL_KERNELS_FLOAT_WINDOW_TILE_H_

#include "nnacl/kernels/tier.h"

namespace nnacl::NNACL_TIER {

// Whether that many outputs from `x` on exist, and none of their taps is padding.
inline bool IsTileInside(const WindowArgs& window, int64_t x, int64_t pixels) {
  const int64_t left = window.first_pixel + x * window.stride;
  return x + pixels <= window.y.rows && left >= 0 &&
         left + (pixels - 1) * window.stride + window.kernel_width <= window.input_width;
}

// A bit for each of `count` columns from `left` on that lies in the input. At least one does.
inline uint64_t ColumnsWithin(int64_t left, int64_t count, int64_t input_width) {
  return (uint64_t{1} << Min(count, input_width - left)) - (uint64_t{1} << Max(-left, 0));
}

}  // namespace nnacl::NNACL_TIER

#endif  // NNACL_KERNELS_FLOAT_WINDOW_TILE_H_
