// Convolutions, pools and fully connected layers, all seen as a window over a batch of images.
#ifndef NNACL_DRIVERS_GEOMETRY_H_
#define NNACL_DRIVERS_GEOMETRY_H_

#include "nnacl/core/window_axis.h"
#include "nnacl/drivers/index.h"

namespace nnacl::drivers {

using WindowAxis = WindowAxisOf<Index>;

// An axis of `size` that a window leaves alone.
inline WindowAxis PlainAxis(Index size) { return {size, size, 1, 1, 1, 0, 0}; }
inline bool IsPlain(const WindowAxis& axis) {
  return axis.kernel == 1 && axis.stride == 1 && axis.pad_begin == 0 && axis.input == axis.output;
}

// The input place under the first tap of an output.
inline Index FirstInput(const WindowAxis& axis, Index output) { return output * axis.stride - axis.pad_begin; }
// How many input places, padding included, lie under a run of outputs.
inline Index InputsUnder(const WindowAxis& axis, Index outputs) { return (outputs - 1) * axis.stride + axis.extent(); }

// Whether every window has a tap in the input, if it has no gaps.
inline bool AllReachInput(const WindowAxis& axis) {
  return axis.pad_begin < axis.kernel && FirstInput(axis, axis.output - 1) < axis.input;
}

// Those for which the tap lies within the input.
inline Range OutputsOfTap(const WindowAxis& axis, Index tap) {
  const auto first_from = [&](Index input) {
    return Min(CeilDiv(Max(input + axis.pad_begin - tap * axis.dilation, 0), axis.stride), axis.output);
  };
  return {first_from(0), first_from(axis.input)};
}

struct ImageStrides {
  Index row, pixel, channel;

  bool operator==(const ImageStrides&) const = default;
};

// A sequence is an image one pixel wide, so that work can always be cut by rows.
struct Geometry {
  Index batch;
  WindowAxis y, x;
  Index in_channels, out_channels, groups;
  // Of the input.
  Index batch_stride;
  ImageStrides strides;

  Index taps() const { return y.kernel * x.kernel; }
  // The input and the output channels of a group.
  Index group_channels() const { return in_channels / groups; }
  Index filters() const { return out_channels / groups; }
  bool is_sequence() const { return IsPlain(x) && x.input == 1; }
  Index pixels() const { return y.output * x.output; }
  Index out_row_size() const { return x.output * out_channels; }
  bool is_pointwise() const { return IsPlain(y) && IsPlain(x); }
  // Whether the pixels of an image are evenly spaced, and their channels are neighbours.
  bool is_even() const { return strides.channel == 1 && strides.row == x.input * strides.pixel; }
  // Then a GEMM reads the input as it lies, with no tables.
  bool is_matrix() const { return is_pointwise() && is_even(); }
};

}  // namespace nnacl::drivers

#endif  // NNACL_DRIVERS_GEOMETRY_H_
