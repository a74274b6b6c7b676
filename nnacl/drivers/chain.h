// Runs layers depth-first: each hands its rows to the next through a small ring, so a large tensor between two of them
// never exists, and its rows never leave L2.
#ifndef NNACL_DRIVERS_CHAIN_H_
#define NNACL_DRIVERS_CHAIN_H_

#include "nnacl/drivers/layer.h"

namespace nnacl::drivers::inline NNACL_DRIVER_ELEMENT {

// One layer or several. Its operands are those of one layer after another.
struct Chain {
  // One task: pulls a range of the last layer's rows through all the layers.
  class Walk {
   public:
    Walk(const Chain& chain, const Frame& frame, Index image, Range channels, Element* scratch)
        : chain_(chain), frame_(frame), image_(image), channels_(channels), scratch_(scratch) {
      const int count = static_cast<int>(chain.layers.size());
      for (int i = 0; i < count; ++i) {
        const Layer& layer = chain.layers[i];
        const Geometry& geometry = layer.geometry;
        rows_[i] =
            i > 0 ? Rows{scratch + layer.ring_offset, geometry.strides, layer.ring_rows, 0}
                  : Rows{frame.data(kLayerX) + image * geometry.batch_stride, geometry.strides, geometry.y.input, 0};
        done_[i] = 0;
      }
      const Geometry& last = chain.layers.back().geometry;
      const Index row_stride = last.x.output * chain.output_stride;
      rows_[count] = {frame.data((count - 1) * kLayerOperands + kLayerY) + image * last.y.output * row_stride,
                      {row_stride, 0, 0},
                      last.y.output,
                      0};
    }

    void Run(Index begin, Index end) { Produce(static_cast<int>(chain_.layers.size()) - 1, begin, end); }

   private:
    // Sees to it that a layer's rows from `begin` up to `end` are at hand.
    void Produce(int index, Index begin, Index end) {
      const Layer& layer = chain_.layers[index];
      const Geometry& geometry = layer.geometry;
      const Frame frame = frame_.From(index * kLayerOperands);
      const bool is_last = &layer == &chain_.layers.back();
      Rows& output = rows_[index + 1];
      if (Index& done = done_[index]; done <= begin) {
        done = begin;
        // Nothing in the ring is needed any more, so the band can lie in one piece.
        if (!is_last) output.origin = begin;
      }
      const Range channels = is_last ? channels_ : Range{0, geometry.out_channels};
      for (Index& row = done_[index]; row < end;) {
        const Index stop = output.EndOfRun(row, Min(end, row + layer.band_rows));
        if (index > 0) {
          const Index first = FirstInput(geometry.y, row);
          Produce(index - 1, Max(first, 0), Min(first + InputsUnder(geometry.y, stop - row), geometry.y.input));
        }
        // A single layer has a task for each band, but a chain has only a few.
        if (frame.is_shared() && chain_.layers.size() > 1 &&
            frame.Stopped(int64_t{stop - row} * geometry.out_row_size() * layer.depth()))
          return;
        const Index pixel = (image_ * geometry.y.output + row) * geometry.x.output;
        layer.compute(layer, frame,
                      {rows_[index], row, stop, channels.begin, channels.end, output[row] + channels.begin,
                       layer.epilogue.At(frame, pixel, channels.begin), scratch_ + chain_.layer_scratch,
                       is_last ? chain_.output_stride : geometry.out_channels});
        row = stop;
      }
    }

    const Chain& chain_;
    const Frame& frame_;
    Index image_;
    Range channels_;
    Element* scratch_;
    // What each layer reads, and then the output.
    std::array<Rows, kMaxChainLength + 1> rows_;
    std::array<Index, kMaxChainLength> done_;
  };

  void Run(const Frame& frame) const {
    layers.back().epilogue.Begin(frame.From(static_cast<int>(layers.size() - 1) * kLayerOperands));
    const Index tasks_per_image = rows.parts() * channels.parts();
    frame.ForEach(layers.back().geometry.batch * tasks_per_image, [&](Index task, Element* scratch) {
      const Index part = task % tasks_per_image, columns = part / rows.parts();
      Walk(*this, frame, task / tasks_per_image, {channels.begin(columns), channels.end(columns)}, scratch)
          .Run(rows.begin(part % rows.parts()), rows.end(part % rows.parts()));
    });
  }

  // Of the only image, without a residual that broadcasts.
  void RunRows(const Frame& frame, Index begin, Index end) const {
    Walk(*this, frame, 0, {0, channels.size()}, frame.scratch).Run(begin, end);
  }

  std::span<const Layer> layers;
  // Of the last layer's output.
  Partition rows, channels;
  // The place in scratch memory that the layers take turns at.
  Index layer_scratch;
  // Between the pixels of the last layer's output.
  Index output_stride;
};

}  // namespace nnacl::drivers::inline NNACL_DRIVER_ELEMENT

#endif  // NNACL_DRIVERS_CHAIN_H_
