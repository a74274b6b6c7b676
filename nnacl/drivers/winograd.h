// F(4 x 4, 3 x 3). Nothing is stored for it: the weights are transformed block by block in each run, straight from the
// file, so it costs neither memory nor time at load.
//
//   for each block of tiles                     transform its inputs
//     for each strip of filters
//       for each block of the depth             transform its weights; one GEMM for each of the 36 points
//       transform the products into outputs
#ifndef NNACL_DRIVERS_WINOGRAD_H_
#define NNACL_DRIVERS_WINOGRAD_H_

#include "nnacl/drivers/epilogue.h"
#include "nnacl/drivers/winograd_guard.h"

namespace nnacl::drivers::inline NNACL_DRIVER_ELEMENT {

struct Winograd {
  static constexpr Index kTaps = 9;

  void Run(const Frame& frame) const {
    epilogue.Begin(frame);
    const WinogradGuard guard(geometry, 1, frame);
    const Index blocks = tiles.parts(), groups = geometry.groups, tasks_per_image = blocks * groups * columns.parts();
    frame.ForEach(geometry.batch * tasks_per_image, [&](Index task, Element* scratch) {
      RunBlock(frame, guard, task / tasks_per_image, task / groups % blocks, task % groups,
               task % tasks_per_image / groups / blocks, scratch);
    });
  }

  void RunBlock(const Frame& frame, const WinogradGuard& guard, Index image, Index block, Index group,
                Index column_part, Element* scratch) const {
    const WindowAxis &y = geometry.y, &x = geometry.x;
    const Index channels = geometry.group_channels(), first_filter = group * geometry.filters();
    const Index first = tiles.begin(block), count = tiles.end(block) - first,
                tiles_per_row = CeilDiv(x.output, kWinogradOutputs);
    const Element* input = frame.data(kLayerX) + image * geometry.batch_stride + group * channels;
    const WinogradGuard::Tiles inspected = guard.Inspect(input, first, count, scratch + products);
    TransformInput(frame, input,
                   {.first = first,
                    .count = count,
                    .tiles_per_row = tiles_per_row,
                    .height = y.input,
                    .width = x.input,
                    .pixel_stride = geometry.strides.pixel,
                    .channels = channels,
                    .top = y.pad_begin,
                    .left = x.pad_begin,
                    .points = scratch + inputs,
                    .point_stride = input_stride,
                    .tile_stride = tile_stride});
    const Index pixel = image * geometry.pixels(), end = first_filter + columns.end(column_part);
    for (Index column = first_filter + columns.begin(column_part); column < end; column += strip) {
      const Index width = Min(strip, end - column);
      const Panels filters = WeightsOf(frame, kTaps * channels, column);
      const WinogradTiles sums{.first = first,
                               .count = count,
                               .tiles_per_row = tiles_per_row,
                               .height = y.output,
                               .width = x.output,
                               .pixel_stride = output_stride,
                               .channels = width,
                               .points = scratch + products,
                               .point_stride = product_stride,
                               .tile_stride = strip};
      if (tiles_per_group > 0) {
        frame.kernels.WinogradFusedGemm(filters, channels, scratch + inputs, sums, scratch + weights);
      } else {
        for (Index k = 0; k < channels; k += block_depth) Multiply(frame, count, column, width, k, scratch);
      }
      const Epilogue ending = epilogue.At(frame, pixel, column);
      const Block output{frame.data(kLayerY) + pixel * output_stride + column, output_stride, geometry.pixels(), width};
      const auto transform = [&](Index index, Index run_length) {
        WinogradTiles run = sums;
        run.first += index;
        run.count = run_length;
        run.points += index * strip;
        frame.kernels.WinogradOutput(run, ending, output.data);
      };
      guard.WriteOutputs(inspected, filters, ending, output, scratch + products, transform);
    }
  }

  void TransformInput(const Frame& frame, const Element* image, WinogradTiles run) const {
    if (tiles_per_group == 0) return frame.kernels.WinogradInput(image, run);
    run.is_group = true;
    run.tile_stride = kPanel;
    run.point_stride = tiles_per_group * kPanel;
    run.panel_stride = kWinogradPoints * run.point_stride;
    const int64_t size = CeilDiv(run.channels, kPanel) * run.panel_stride;
    for (const int64_t end = run.first + run.count; run.first < end; run.first += tiles_per_group, run.points += size) {
      run.count = std::min<int64_t>(tiles_per_group, end - run.first);
      if (run.count < tiles_per_group) std::fill_n(run.points, size, Element{});
      frame.kernels.WinogradInput(image, run);
    }
  }

  // Adds the share of the input channels from `k` on to the products of a strip.
  void Multiply(const Frame& frame, Index count, Index column, Index width, Index k, Element* scratch) const {
    const Index channels = geometry.group_channels(), depth = Min(block_depth, channels - k);
    const Panels all = WeightsOf(frame, kTaps * channels);
    const Panels block{all.data + k * kPanel, all.panel_stride, column};
    Element* transformed = scratch + weights;
    if (points_per_pass == kWinogradPoints)
      frame.kernels.WinogradWeights(block, channels, depth, width, transformed, weight_stride);

    // Each product fetches one tap of one panel of the weights that come next.
    const bool ends_strip = k + depth == channels;
    const Index next_column = ends_strip ? column + strip : column, next_k = ends_strip ? 0 : k + depth;
    for (Index point = 0; point < kWinogradPoints; ++point) {
      if (points_per_pass < kWinogradPoints && point % points_per_pass == 0)
        frame.kernels.WinogradWeightRow(block, channels, depth, width, point / points_per_pass, transformed,
                                        weight_stride);
      Element* sums = scratch + products + point * product_stride;
      const Index panel = next_column / kPanel + point / kTaps % (strip / kPanel);
      const bool has_next = panel * kPanel < geometry.out_channels;
      Gemm(frame,
           {.c = {sums, strip, count, width},
            .depth = depth,
            .a = scratch + inputs + point * input_stride + k,
            .a_stride = tile_stride,
            .b = {transformed + point % points_per_pass * weight_stride, depth * kPanel},
            .epilogue = {.residual = {k > 0 ? sums : nullptr, strip}},
            .upcoming = has_next ? all.data + panel * all.panel_stride + (point % kTaps * channels + next_k) * kPanel
                                 : nullptr});
    }
  }

  Geometry geometry;
  LayerEpilogue epilogue;
  // Between the pixels of the output, and of a residual.
  Index output_stride;
  // That WinogradFusedGemm takes at once, or 0 for the plain GEMM.
  Index tiles_per_group;
  // The output and input channels of a block of weights.
  Index strip, block_depth, points_per_pass;
  Partition tiles, columns;
  // In scratch memory: where the three transformed blocks start, and the strides between their points.
  Index inputs, weights, products, input_stride, weight_stride, product_stride, tile_stride;
};

}  // namespace nnacl::drivers::inline NNACL_DRIVER_ELEMENT

#endif  // NNACL_DRIVERS_WINOGRAD_H_
