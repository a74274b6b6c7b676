// A convolution on bytes as a matrix product. The kernel reads each window as runs of neighbouring bytes, four at a
// time. A band is copied if it needs padding or is planar, and windows are gathered if their runs are no multiple of 4.
#ifndef NNACL_DRIVERS_INT8_GEMM_H_
#define NNACL_DRIVERS_INT8_GEMM_H_

#include <cstring>

#include "nnacl/drivers/bytes.h"
#include "nnacl/drivers/int8_layer.h"

namespace nnacl::drivers::inline NNACL_DRIVER_ELEMENT {

struct Int8Gemm {
  void Run(const Frame& frame) const { layer.Run(*this, frame); }
  void RunRows(const Frame& frame, Index begin, Index end) const { layer.RunRows(*this, frame, 0, begin, end); }

  void Compute(const Frame& frame, const Int8Layer::Band& band) const {
    const Geometry& geometry = layer.geometry;
    if (copies) CopyPadded(frame, band);
    const uint8_t* input = copies ? band.scratch : band.image + FirstInput(geometry.y, band.begin) * layout.row;
    const Index pixels = (band.end - band.begin) * geometry.x.output, filters = geometry.filters();
    // As nnacl/core/panels.h lays them out.
    const Index padded_channels = RoundUp(geometry.out_channels, kPanel);
    const auto* sums = reinterpret_cast<const int32_t*>(frame.data<int8_t>(Int8Layer::kWeight) +
                                                        padded_channels / kPanel * layer.panel_bytes);
    for (Index channel = band.first_channel, next = 0; channel < band.end_channel; channel = next) {
      const Index group = channel / filters;
      next = Min((group + 1) * filters, band.end_channel);
      Int8GemmArgs gemm{.y = layer.ResultsAt(frame, band.pixel, channel, pixels, next - channel),
                        .a = input + group * geometry.group_channels(),
                        .a_stride = geometry.y.stride * layout.row,
                        .row_offsets = row_offsets.data(),
                        .run_offsets = run_offsets.data(),
                        .runs = std::ssize(run_offsets),
                        .run_length = run_length,
                        .depth = depth,
                        .b = layer.WeightsFrom(frame, channel),
                        .column_sums = sums,
                        .heavy_flags = reinterpret_cast<const uint8_t*>(sums + padded_channels),
                        .narrow_weights = narrow_weights,
                        .rescale = layer.RescaleAt(frame, band.pixel, channel),
                        .row_sums = reinterpret_cast<int32_t*>(band.scratch + row_sums),
                        .scratch = band.scratch + kernel_scratch};
      if (run_length % 4 != 0) Gather(gemm, pixels, band.scratch + windows);
      frame.kernels.Int8Gemm(gemm);
    }
  }

  // For a microcontroller, which has no room for CopyElements.
  template <typename Count>
  static void Interleave(const uint8_t* from, const ImageStrides strides, Count count, std::span<uint8_t> row) {
    const Index channels = count;
    for (uint8_t *to = row.data(), *end = to + row.size(); to != end; to += channels, from += strides.pixel) {
      _Pragma("GCC unroll 3") for (Index c = 0; c < channels; ++c) to[c] = from[c * strides.channel];
    }
  }

  // The padding is the zero point.
  [[gnu::noinline]] void CopyPadded(const Frame& frame, const Int8Layer::Band& band) const {
    const int zero_point = Int8Layer::InputZeroPoint(frame);
    const Geometry& geometry = layer.geometry;
    const ImageStrides& strides = geometry.strides;
    const Index channels = geometry.in_channels, width = geometry.x.input, size = width * channels,
                left = geometry.x.pad_begin * channels;
    const Index first = FirstInput(geometry.y, band.begin),
                end = first + InputsUnder(geometry.y, band.end - band.begin);
    uint8_t* copy = band.scratch;
    for (Index row = first; row < end; ++row, copy += layout.row) {
      if (row < 0 || row >= geometry.y.input) {
        std::memset(copy, zero_point, layout.row);
        continue;
      }
      const uint8_t* from = band.image + row * strides.row;
      std::memset(copy, zero_point, left);
      std::memset(copy + left + size, zero_point, layout.row - left - size);
      if (strides.channel == 1 && (width == 1 || strides.pixel == channels)) {
        CopyBytes(copy + left, from, size);
      } else {
#ifdef NNACL_MICRO
        if (channels == 3) {
          Interleave(from, strides, std::integral_constant<int, 3>(), {copy + left, copy + left + size});
        } else {
          Interleave(from, strides, channels, {copy + left, copy + left + size});
        }
#else
        frame.kernels.CopyElements({from, 1, strides.pixel, strides.channel},
                                   {copy + left, 1, channels, width, channels});
#endif
      }
    }
  }

  // Makes each row of the product one run. It goes by pieces, so the source and the target have one to spare.
  [[gnu::noinline]] void Gather(Int8GemmArgs& gemm, Index rows, uint8_t* gathered) const {
    const Index padded_depth = RoundUp(depth, 4), pitch = padded_depth + kPiece, length = run_length;
    const auto stride = static_cast<Index>(gemm.a_stride);
    const int32_t* offsets = gemm.row_offsets;
    // What a piece writes too much is overwritten by the next one, or lies in the room to spare after each row.
    for (Index run = 0; run < std::ssize(run_offsets); ++run) {
      for (Index i = 0; i < length; i += kPiece) {
        const uint8_t* from = gemm.a + run_offsets[run] + i;
        uint8_t* to = gathered + run * length + i;
        for (Index row = 0; row < rows; ++row, to += pitch)
          CopyPiece(to, from + (offsets ? offsets[row] : row * stride));
      }
    }
    // The weights there are zero, but the sums of the rows count all.
    for (Index row = 0; gemm.rescale.weight_zero_points && row < rows; ++row)
      std::memset(gathered + row * pitch + depth, 0, 4);
    // The first run's offset is 0.
    gemm.a = gathered;
    gemm.a_stride = pitch;
    gemm.run_length = padded_depth;
    gemm.row_offsets = nullptr;
    gemm.runs = 1;
  }

  Int8Layer layer;
  Index depth, run_length;
  bool narrow_weights, copies;
  // Of what the offsets point into: the input, or the copy of a band.
  ImageStrides layout;
  std::span<const int32_t> row_offsets, run_offsets;
  // Places in scratch memory, after that copy.
  Index windows, row_sums, kernel_scratch;
};

}  // namespace nnacl::drivers::inline NNACL_DRIVER_ELEMENT

#endif  // NNACL_DRIVERS_INT8_GEMM_H_
