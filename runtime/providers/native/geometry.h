// Convolutions, pools and fully connected layers, all seen as a window over a batch of images.
#ifndef RUNTIME_PROVIDERS_NATIVE_GEOMETRY_H_
#define RUNTIME_PROVIDERS_NATIVE_GEOMETRY_H_

#include <optional>

#include "nnacl/ops/nn/window.h"
#include "runtime/providers/native/native.h"

namespace linnet::native::inline LINNET_ELEMENT {

using nnacl::WindowAxis;

// An axis of `size` that a window leaves alone.
inline WindowAxis PlainAxis(int64_t size) { return {size, size, 1, 1, 1, 0, 0}; }
inline bool IsPlain(const WindowAxis& axis) {
  return axis.kernel == 1 && axis.stride == 1 && axis.pad_begin == 0 && axis.input == axis.output;
}

// The input place under the first tap of an output.
inline int64_t FirstInput(const WindowAxis& axis, int64_t output) { return output * axis.stride - axis.pad_begin; }
// How many input places, padding included, lie under a run of outputs.
inline int64_t InputsUnder(const WindowAxis& axis, int64_t outputs) {
  return (outputs - 1) * axis.stride + axis.extent();
}

struct Range {
  int64_t size() const { return std::max<int64_t>(end - begin, 0); }
  int64_t begin, end;
};

// Those for which the tap lies within the input.
inline Range OutputsOfTap(const WindowAxis& axis, int64_t tap) {
  const auto first_from = [&](int64_t input) {
    return std::min(CeilDiv(std::max<int64_t>(input + axis.pad_begin - tap * axis.dilation, 0), axis.stride),
                    axis.output);
  };
  return {first_from(0), first_from(axis.input)};
}

struct ImageStrides {
  int64_t row, pixel, channel;

  bool operator==(const ImageStrides&) const = default;
};

// A sequence is an image one pixel wide, so that work can always be cut by rows.
struct Geometry {
  int64_t batch;
  WindowAxis y, x;
  int64_t in_channels, out_channels, groups;
  // Of the input.
  int64_t batch_stride;
  ImageStrides strides;

  int64_t taps() const { return y.kernel * x.kernel; }
  // The input and the output channels of a group.
  int64_t group_channels() const { return in_channels / groups; }
  int64_t filters() const { return out_channels / groups; }
  bool is_sequence() const { return IsPlain(x) && x.input == 1; }
  int64_t pixels() const { return y.output * x.output; }
  int64_t out_row_size() const { return x.output * out_channels; }
  bool is_pointwise() const { return IsPlain(y) && IsPlain(x); }
  // Whether the pixels of an image are evenly spaced, and their channels are neighbours.
  bool is_even() const { return strides.channel == 1 && strides.row == x.input * strides.pixel; }
};

// Empty for more than two spatial axes, or an image too large for offsets of 32 bits.
std::optional<Geometry> GeometryOf(const nnacl::Call& call);

// A pointwise layer takes its pixels as images of any shape, if they are evenly spaced. Empty for any other layer.
std::optional<Geometry> Reshaped(const Geometry& geometry, int64_t batch, int64_t height, int64_t width);

// As matrix products, such groups would leave most lanes idle.
bool HasNarrowGroups(const Geometry& geometry, int lanes);

// With fewer, a matrix product spends its time on reading weights from beyond L2.
inline constexpr int64_t kPixelsToRepayWeights = 96;

// Whether that many threads had better share an image's output channels than its rows. They share out whichever is
// larger, the weights or the input, and each reads all of the other.
bool SharesOutChannels(const Geometry& geometry, bool multiplies, int64_t ways);

// As few and as long sequences as the layer allows.
Geometry Flattened(const Geometry& geometry);

}  // namespace linnet::native::inline LINNET_ELEMENT

#endif  // RUNTIME_PROVIDERS_NATIVE_GEOMETRY_H_
