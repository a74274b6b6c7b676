// One axis of the sliding window of a convolution or a pool.
#ifndef NNACL_CORE_WINDOW_AXIS_H_
#define NNACL_CORE_WINDOW_AXIS_H_

#include <algorithm>

#include "base/rounding.h"

namespace nnacl {

// Tap k joins output o to input o * stride + k * dilation - pad_begin. When transposed, the two change places.
template <typename Index>
struct WindowAxisOf {
  Index input, output, kernel, stride, dilation, pad_begin, pad_end;

  Index extent() const { return (kernel - 1) * dilation + 1; }
  // The first tap of output `o` that lies at or after input `position`, or `kernel` if none does.
  Index FirstTapFrom(Index o, Index position) const {
    return std::min(kernel, linnet::CeilDiv(std::max<Index>(position + pad_begin - o * stride, 0), dilation));
  }
  // How many taps of output `o` an average counts.
  Index CountedTaps(Index o, bool count_padding) const {
    return FirstTapFrom(o, input + (count_padding ? pad_end : 0)) - FirstTapFrom(o, count_padding ? -pad_begin : 0);
  }
};

}  // namespace nnacl

#endif  // NNACL_CORE_WINDOW_AXIS_H_
