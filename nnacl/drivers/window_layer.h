// Pools and convolutions of narrow groups, which read their rows where they lie and need no padded copy.
#ifndef NNACL_DRIVERS_WINDOW_LAYER_H_
#define NNACL_DRIVERS_WINDOW_LAYER_H_

#include "nnacl/drivers/layer.h"

namespace nnacl::drivers::inline NNACL_DRIVER_ELEMENT {

// 3 x 3 and 5 x 5 with a stride of 1 or 2, and 7 x 7 with a stride of 1. Only the widest vectors may be partial, since
// others would pay a branch for each load.
inline bool FitsDepthwiseBand(const Layer& layer, Index lanes) {
  const Geometry& geometry = layer.geometry;
  const WindowAxis &y = geometry.y, &x = geometry.x;
  return (lanes == kPanel || geometry.in_channels % lanes == 0) && layer.window == WindowKind::kDepthwise &&
         geometry.groups == geometry.in_channels && x.kernel == y.kernel && x.stride == y.stride && x.dilation == 1 &&
         y.dilation == 1 && (x.kernel == 3 || x.kernel == 5 ? x.stride <= 2 : x.kernel == 7 && x.stride == 1) &&
         AllReachInput(x);
}

struct WindowBand {
  static void Compute(const Layer& layer, const Frame& frame, const Band& band) {
    const Geometry& geometry = layer.geometry;
    const auto scale = [&](const Block& y, const Matrix& shares) {
      if (y.row_stride == 1)
        return frame.kernels.Map(Function::kMultiply, {y.data}, {shares.data, 0, shares.row_stride},
                                 {y.data, 0, 1, y.rows});
      frame.kernels.Map(Function::kMultiply, {y.data, y.row_stride}, shares, y);
    };
    const auto** rows = reinterpret_cast<const Element**>(band.scratch);
    // Along a sequence the window slides down the rows, as if they were the pixels of one row.
    const bool is_sequence = geometry.is_sequence(),
               averages = Enabled(PrimType_AvgPoolFusion) && layer.window == WindowKind::kSum;
    const WindowAxis &y = geometry.y, &along = is_sequence ? y : geometry.x;
    const Index group = geometry.group_channels();
    WindowArgs window{.kind = layer.window,
                      .y = {band.output, band.output_stride, along.output, band.end_channel - band.first_channel},
                      .rows = rows,
                      .row_count = 1,
                      .input_width = along.input,
                      .pixel_stride = is_sequence ? band.input.strides.row : band.input.strides.pixel,
                      .kernel_width = along.kernel,
                      .stride = along.stride,
                      .dilation = along.dilation,
                      .first_pixel = FirstInput(along, is_sequence ? band.begin : 0),
                      .weights = WeightsOf(frame, geometry.taps() * group, band.first_channel),
                      .epilogue = band.epilogue,
                      .group = group};
    if (is_sequence) {
      rows[0] = band.input[0] + band.first_channel;
      window.y.rows = band.end - band.begin;
      Slide(frame, window);
      if (averages) scale(window.y, {&layer.shares[band.begin], 1, 0});
      return;
    }
    if (frame.kernels.DepthwiseBand && FitsDepthwiseBand(layer, frame.kernels.lanes) && !band.epilogue.residual.data) {
      for (Index row = FirstInput(y, band.begin), i = 0; i < InputsUnder(y, band.end - band.begin); ++row, ++i)
        rows[i] = row >= 0 && row < y.input ? band.input[row] + band.first_channel : nullptr;
      return frame.kernels.DepthwiseBand(window, band.end - band.begin);
    }
    for (Index row = band.begin; row < band.end; ++row) {
      band.ListRowsUnder(y, row, band.first_channel, rows, window);
      Slide(frame, window);
      if (averages) {
        scale(window.y, {&layer.shares[y.output], 1, 0});
        scale(window.y, {&layer.shares[row], 0, 0});
      }
      window.y.data += geometry.x.output * band.output_stride;
      if (window.epilogue.residual.data) window.epilogue.residual.data += geometry.out_row_size();
    }
  }

  // A pool treats all channels alike. So with a stride of 1, a run of narrow pixels can stand in for one that fills the
  // lanes, wherever their windows lie within the row.
  static void Slide(const Frame& frame, const WindowArgs& window) {
    const int64_t channels = window.y.columns;
    if (!kAnyEnabled<PrimType_MaxPoolFusion, PrimType_AvgPoolFusion> || window.kind == WindowKind::kDepthwise ||
        window.stride != 1 || 2 * channels > frame.kernels.lanes || window.pixel_stride != channels ||
        window.y.row_stride != channels)
      return frame.kernels.DepthwiseOrPool(window);
    const int64_t reach = (window.kernel_width - 1) * window.dilation,
                  first = std::clamp<int64_t>(-window.first_pixel, 0, window.y.rows),
                  end = std::clamp(window.input_width - reach - window.first_pixel, first, window.y.rows);
    int64_t done = 0;
    const auto take = [&](int64_t runs, int64_t pixels) {
      if (runs * pixels == 0) return;
      WindowArgs part = window;
      part.first_pixel += done;
      part.stride = pixels;
      part.y = {window.y.data + done * channels, pixels * channels, runs, pixels * channels};
      frame.kernels.DepthwiseOrPool(part);
      done += runs * pixels;
    };
    take(first, 1);
    take((end - first) / kPanel, kPanel);
    take(1, end - done);
    take(window.y.rows - end, 1);
  }
};

}  // namespace nnacl::drivers::inline NNACL_DRIVER_ELEMENT

#endif  // NNACL_DRIVERS_WINDOW_LAYER_H_
