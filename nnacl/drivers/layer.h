// A convolution, pool or fully connected layer that computes its output band by band, from whichever rows are at hand.
#ifndef NNACL_DRIVERS_LAYER_H_
#define NNACL_DRIVERS_LAYER_H_

#include "nnacl/drivers/epilogue.h"
#include "nnacl/drivers/floats.h"
#include "nnacl/drivers/geometry.h"

namespace nnacl::drivers::inline NNACL_DRIVER_ELEMENT {

// The rows of one image: all of them, or a ring that holds the latest few.
struct Rows {
  Index SlotOf(Index row) const { return row - origin < capacity ? row - origin : (row - origin) % capacity; }
  Element* operator[](Index row) const { return data + SlotOf(row) * strides.row; }
  // Where the rows from `row` up to `end` stop being evenly spaced.
  Index EndOfRun(Index row, Index end) const { return Min(end, row + capacity - SlotOf(row)); }

  Element* data;
  ImageStrides strides;
  Index capacity;
  Index origin;
};

struct Band {
  // Gives `window` those rows under one row of the output that are not padding, from a channel on.
  void ListRowsUnder(const WindowAxis& y, Index row, Index channel, const Element** rows, WindowArgs& window) const {
    const Index first_tap = y.FirstTapFrom(row, 0), count = y.FirstTapFrom(row, y.input) - first_tap;
    for (Index i = 0; i < count; ++i) rows[i] = input[FirstInput(y, row) + (first_tap + i) * y.dilation] + channel;
    window.row_count = count;
    window.first_weight = first_tap * window.kernel_width * window.group;
  }

  Rows input;
  // Of the output. The first channel starts a panel.
  Index begin, end, first_channel, end_channel;
  // These start at the first row and the first channel.
  Element* output;
  Epilogue epilogue;
  Element* scratch;
  // Between the pixels of the output.
  Index output_stride;
};

struct Layer {
  // Multiply-adds for each output element.
  Index depth() const { return geometry.taps() * geometry.group_channels(); }

  // From gemm_layer.h, tap_layer.h or window_layer.h.
  void (*compute)(const Layer& layer, const Frame& frame, const Band& band);
  Geometry geometry;
  LayerEpilogue epilogue;
  // Within a chain: the most rows of a band, and the ring that it reads, with its place in scratch memory.
  Index band_rows = 0, ring_rows = 0, ring_offset = 0;

  // Of a GEMM. The offsets point into the input, or into a copy of a band with its padding, which has this layout.
  ImageStrides layout{};
  bool is_planar = false, reads_in_place = false;
  Index right_pad = 0;
  // Tap by tap, the row offsets are those of one column of taps after another, each with room for a whole band.
  std::span<const int32_t> row_offsets, depth_offsets;
  // Whether it takes the paired GEMM. If it takes the sparse one, SparseRoom::l1_bytes; and otherwise 0.
  bool pairs = false;
  Index sparse_l1_bytes = 0;
  // The place of either one's memory in the scratch memory of a band.
  Index gemm_scratch = 0;

  // Of a window. An average has one over the taps that it counts, for each row and then for each column.
  WindowKind window = WindowKind::kDepthwise;
  std::span<const Element> shares;
};

}  // namespace nnacl::drivers::inline NNACL_DRIVER_ELEMENT

#endif  // NNACL_DRIVERS_LAYER_H_
