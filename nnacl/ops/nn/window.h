// The sliding window of convolutions and pools. Their tensors are channels-last: [N, spatial..., C].
#ifndef NNACL_OPS_NN_WINDOW_H_
#define NNACL_OPS_NN_WINDOW_H_

#include "nnacl/core/call.h"
#include "nnacl/core/window_axis.h"
#include "nnacl/ops/common/attributes.h"

namespace nnacl {

// The "same" modes pad until the output has ceil(input / stride) places, or when transposed input * stride. They put an
// odd element at the end (upper) or at the beginning (lower).
enum class PadMode { kExplicit, kSameUpper, kSameLower };

// A list has one value for each spatial axis. An empty one means 1s for strides and dilations, and 0s for padding.
inline constexpr Ints kStrides{"strides"};
inline constexpr Ints kDilations{"dilations"};
// All the beginnings, then all the ends.
inline constexpr Ints kPads{"pads"};
inline constexpr Choice<PadMode> kPadMode{"pad_mode", "explicit same_upper same_lower"};

// Pools.
inline constexpr Ints kKernel{"kernel", kRequired};
// Keeps a last window that overhangs the padding, if it starts before the input ends.
inline constexpr Flag kCeilMode{"ceil_mode", false};
// An average divides by the taps within the input and its padding. An overhang never counts.
inline constexpr Flag kCountPadding{"count_padding", false};
// MaxPoolFusion's indices count the first spatial axis fastest.
inline constexpr Flag kColumnMajor{"column_major", false};

// Transposed convolutions. An output size takes the place of the pads.
inline constexpr Ints kOutputPadding{"output_padding"};
inline constexpr Ints kOutputSize{"output_size"};

inline constexpr int kMaxSpatialRank = kMaxRank - 2;

using WindowAxis = WindowAxisOf<int64_t>;

struct Window {
  int rank;
  std::array<WindowAxis, kMaxSpatialRank> axes;

  // One field of every axis: window.Each(&WindowAxis::output).
  Shape Each(int64_t WindowAxis::*field) const;

  // That can lie within the input at once.
  int64_t MaxTaps() const;

  // Of the average at `place`.
  double Divisor(const int64_t* place, bool count_padding) const;

  std::span<const WindowAxis> spatial() const { return {axes.data(), static_cast<size_t>(rank)}; }
};

// These check the window of a node against its inputs, and resolve automatic padding. No pad is negative.
Status ConvWindow(const Call& call, Window& window);
Status ConvTransposeWindow(const Call& call, Window& window);
Status PoolWindow(const Call& call, Window& window);

// [N, outputs..., channels]
Shape WindowedShape(const Tensor& x, const Window& window, int64_t channels);

// Calls `visit(tap, pixel)` for each tap of the output at `place` that lies within the input. Both are row-major
// counts: within the kernel, and within the whole batch, where `pixel` starts as the image's number.
template <typename Visit>
void ForEachTap(std::span<const WindowAxis> axes, const int64_t* place, int64_t pixel, Visit&& visit, int64_t tap = 0) {
  if (axes.empty()) return visit(tap, pixel);
  const WindowAxis& axis = axes.front();
  for (int64_t k = axis.FirstTapFrom(*place, 0), end = axis.FirstTapFrom(*place, axis.input); k < end; ++k) {
    const int64_t source = *place * axis.stride + k * axis.dilation - axis.pad_begin;
    ForEachTap(axes.subspan(1), place + 1, pixel * axis.input + source, visit, tap * axis.kernel + k);
  }
}

}  // namespace nnacl

#endif  // NNACL_OPS_NN_WINDOW_H_
