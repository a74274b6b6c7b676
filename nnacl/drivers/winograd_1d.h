// Winograd's F(4, 3) for any window over a sequence. Outputs `spacing` apart and taps `tap_step` apart step through the
// input alike, so the window falls into chunks of up to three taps, and those lie side by side like more channels.
#ifndef NNACL_DRIVERS_WINOGRAD_1D_H_
#define NNACL_DRIVERS_WINOGRAD_1D_H_

#include "nnacl/drivers/epilogue.h"
#include "nnacl/drivers/winograd_guard.h"

namespace nnacl::drivers::inline NNACL_DRIVER_ELEMENT {

struct Winograd1d {
  static constexpr Index kTapsPerChunk = 3;

  // The first point needs the first of the three taps, and the last point the last. So a lone tap goes in the middle,
  // and then no chunk takes more multiplications than it would without the transform.
  struct Chunk {
    Index SlotOfFirstTap() const { return taps == 1 ? 1 : 0; }
    bool Reaches(Index point) const {
      return point == 0 ? taps > 1 : point < kWinogradInputs - 1 || taps == kTapsPerChunk;
    }

    Index first_tap, taps;
  };

  Index whole_depth() const { return static_cast<Index>(chunks.size()) * geometry.in_channels; }

  void Run(const Frame& frame) const {
    epilogue.Begin(frame);
    const WinogradGuard guard(geometry, spacing, frame);
    const Index blocks = tiles.parts(), tasks_per_item = blocks * columns.parts();
    const bool weights_are_one_block = block_depth == whole_depth() && geometry.out_channels <= strip;
    frame.ForRanges(geometry.batch * tasks_per_item, [&](Index begin, Index end, Element* scratch) {
      for (Index task = begin; task < end; ++task) {
        RunBlock(frame, guard, task / tasks_per_item, task % blocks, task % tasks_per_item / blocks,
                 weights_are_one_block && task > begin, scratch);
      }
    });
  }

  void RunBlock(const Frame& frame, const WinogradGuard& guard, Index item, Index block, Index column_part,
                bool has_weights, Element* scratch) const {
    const WindowAxis& axis = geometry.y;
    const Index first = tiles.begin(block), count = tiles.end(block) - first, channels = geometry.in_channels;
    const Element* input = frame.data(kLayerX) + item * geometry.batch_stride;
    const WinogradGuard::Tiles inspected = guard.Inspect(input, first, count, scratch + products);
    Element* points = scratch + inputs;
    for (const Chunk& chunk : chunks) {
      const Index origin = (chunk.first_tap - chunk.SlotOfFirstTap() * tap_step) * axis.dilation - axis.pad_begin;
      frame.kernels.Winograd1dInput(input, {first, count, spacing, axis.stride, origin, axis.input,
                                            geometry.strides.row, channels, points, input_stride, tile_stride});
      points += channels;
    }
    const Index pixel = item * axis.output, out_channels = geometry.out_channels;
    for (Index column = columns.begin(column_part); column < columns.end(column_part); column += strip) {
      const Index width = Min(strip, out_channels - column);
      const Block sums{scratch + products, strip, count, width};
      for (Index k = 0; k < whole_depth(); k += block_depth) {
        if (!has_weights) TransformWeights(frame, column, width, k, scratch + weights);
        Multiply(frame, sums, k, scratch);
      }
      const Epilogue ending = epilogue.At(frame, pixel, column);
      const Block output{frame.data(kLayerY) + pixel * out_channels + column, out_channels, axis.output, width};
      const auto transform = [&](Index index, Index run_length) {
        frame.kernels.Winograd1dOutput({first + index, run_length, spacing, 1, 0, axis.output, out_channels, width,
                                        sums.data + index * strip, product_stride, strip},
                                       ending, output.data);
      };
      guard.WriteOutputs(inspected, WeightsOf(frame, axis.kernel * channels, column), ending, output, sums.data,
                         transform);
    }
  }

  // `first` counts through the channels of one chunk after another.
  void TransformWeights(const Frame& frame, Index column, Index width, Index first, Element* points) const {
    const Index channels = geometry.in_channels, end = Min(first + block_depth, whole_depth());
    const Panels all = WeightsOf(frame, geometry.y.kernel * channels);
    for (Index n = 0; n < width; n += kPanel) {
      const Element* panel = all.data + (column + n) / kPanel * all.panel_stride;
      for (Index k = first, count = 0; k < end; k += count) {
        const Chunk& chunk = chunks[k / channels];
        count = Min(channels - k % channels, end - k);
        std::array<const Element*, kTapsPerChunk> taps{};
        for (Index i = 0; i < chunk.taps; ++i)
          taps[chunk.SlotOfFirstTap() + i] =
              panel + ((chunk.first_tap + i * tap_step) * channels + k % channels) * kPanel;
        frame.kernels.Winograd1dWeights(taps.data(), count * kPanel, points + n * block_depth + (k - first) * kPanel,
                                        weight_stride);
      }
    }
  }

  void Multiply(const Frame& frame, Block sums, Index k, Element* scratch) const {
    for (Index point = 0; point < kWinogradInputs; ++point, sums.data += product_stride) {
      const Index depth = Min(block_depth, chunks_at[point] * geometry.in_channels - k);
      if (depth > 0) {
        Gemm(frame, {.c = sums,
                     .depth = depth,
                     .a = scratch + inputs + point * input_stride + k,
                     .a_stride = tile_stride,
                     .b = {scratch + weights + point * weight_stride, block_depth * kPanel},
                     .epilogue = {.residual = {k > 0 ? sums.data : nullptr, strip}}});
      } else if (k == 0) {
        Fill(frame, 0, sums);
      }
    }
  }

  Geometry geometry;
  LayerEpilogue epilogue;
  Index spacing, tap_step;
  std::span<const Chunk> chunks;
  // How many of the first chunks reach each point.
  std::array<Index, kWinogradInputs> chunks_at;
  // The output channels and the depth of a block of weights.
  Index strip, block_depth;
  Partition tiles, columns;
  // In scratch memory: where the three transformed blocks start, and the strides between their points.
  Index inputs, weights, products, input_stride, weight_stride, product_stride, tile_stride;
};

}  // namespace nnacl::drivers::inline NNACL_DRIVER_ELEMENT

#endif  // NNACL_DRIVERS_WINOGRAD_1D_H_
