// Maximum pools and convolutions of narrow groups, on bytes.
#ifndef NNACL_DRIVERS_INT8_WINDOW_H_
#define NNACL_DRIVERS_INT8_WINDOW_H_

#include "nnacl/drivers/int8_layer.h"

namespace nnacl::drivers::inline NNACL_DRIVER_ELEMENT {

struct Int8Window {
  using Band = Int8Layer::Band;

  void Run(const Frame& frame) const { layer.Run(*this, frame); }
  void RunRows(const Frame& frame, Index begin, Index end) const { layer.RunRows(*this, frame, 0, begin, end); }

  void Compute(const Frame& frame, const Band& band) const {
    const Geometry& geometry = layer.geometry;
    const WindowAxis &y = geometry.y, &x = geometry.x;
    const auto depthwise_band = frame.kernels.Int8DepthwiseBand;
    if (depthwise_band && is_depthwise_3x3 && y.dilation == 1 && y.stride == x.stride) {
      return depthwise_band(
          {.y = layer.ResultsAt(frame, band.pixel, band.first_channel, x.output, band.end_channel - band.first_channel),
           .rows = band.end - band.begin,
           .x = band.image + band.first_channel,
           .height = y.input,
           .width = x.input,
           .row_stride = geometry.strides.row,
           .pixel_stride = geometry.strides.pixel,
           .stride = x.stride,
           .first_row = FirstInput(y, band.begin),
           .first_pixel = FirstInput(x, 0),
           .weights = layer.WeightsFrom(frame, band.first_channel),
           .rescale = layer.RescaleAt(frame, band.pixel, band.first_channel)});
    }
    const auto depthwise_3x3 = frame.kernels.Int8Depthwise3x3;
    const Index middle = depthwise_3x3 && is_depthwise_3x3 ? band.end_channel / kPanel * kPanel : band.first_channel;
    if (band.first_channel < middle) ComputeWith(depthwise_3x3, frame, band, {band.first_channel, middle});
    if (middle < band.end_channel)
      ComputeWith(frame.kernels.Int8DepthwiseOrPool, frame, band, {middle, band.end_channel});
  }

  void ComputeWith(void (*kernel)(const Int8WindowArgs&), const Frame& frame, const Band& band, Range channels) const {
    const Geometry& geometry = layer.geometry;
    const auto** rows = reinterpret_cast<const uint8_t**>(band.scratch);
    // Along a sequence the window slides down the rows, as if they were the pixels of one row.
    const bool is_sequence = geometry.is_sequence();
    const WindowAxis &y = geometry.y, &along = is_sequence ? y : geometry.x;
    const Index group = geometry.group_channels();
    const uint8_t* image = band.image + channels.begin;
    Int8WindowArgs window{.kind = kind,
                          .y = layer.ResultsAt(frame, band.pixel, channels.begin,
                                               is_sequence ? band.end - band.begin : along.output, channels.size()),
                          .rows = rows,
                          .row_count = 1,
                          .input_width = along.input,
                          .pixel_stride = is_sequence ? geometry.strides.row : geometry.strides.pixel,
                          .kernel_width = along.kernel,
                          .stride = along.stride,
                          .dilation = along.dilation,
                          .first_pixel = FirstInput(along, is_sequence ? band.begin : 0),
                          .weights = layer.WeightsFrom(frame, channels.begin),
                          .epilogue = layer.RescaleAt(frame, band.pixel, channels.begin),
                          .group = group};
    if (is_sequence) {
      rows[0] = image;
      return kernel(window);
    }
    for (Index row = band.begin; row < band.end; ++row) {
      const Index first_tap = y.FirstTapFrom(row, 0), row_count = y.FirstTapFrom(row, y.input) - first_tap;
      for (Index i = 0; i < row_count; ++i)
        rows[i] = image + (FirstInput(y, row) + (first_tap + i) * y.dilation) * geometry.strides.row;
      window.row_count = row_count;
      window.first_weight = first_tap * along.kernel * group;
      window.y.data = layer.ResultsAt(frame, band.pixel + (row - band.begin) * along.output, channels.begin, 0, 0).data;
      (row_count > 0 ? kernel : frame.kernels.Int8DepthwiseOrPool)(window);
    }
  }

  Int8Layer layer;
  WindowKind kind;
  // With a stride of 1 or 2 along a row, weights without zero points, and a result in bytes.
  bool is_depthwise_3x3;
};

}  // namespace nnacl::drivers::inline NNACL_DRIVER_ELEMENT

#endif  // NNACL_DRIVERS_INT8_WINDOW_H_
