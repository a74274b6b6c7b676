// A convolution tap by tap, each over just the outputs for which it lies within the input. On small maps and with wide
// dilations, that leaves out a good part of the arithmetic, and of the weights.
#ifndef NNACL_DRIVERS_TAP_LAYER_H_
#define NNACL_DRIVERS_TAP_LAYER_H_

#include "nnacl/drivers/layer.h"

namespace nnacl::drivers::inline NNACL_DRIVER_ELEMENT {

struct TapBand {
  static void Compute(const Layer& layer, const Frame& frame, const Band& band) {
    const Geometry& geometry = layer.geometry;
    const Block y{band.output, band.output_stride, (band.end - band.begin) * geometry.x.output,
                  band.end_channel - band.first_channel};
    const Epilogue& epilogue = band.epilogue;
    static constexpr Element kZero = 0;
    const Matrix bias = epilogue.bias ? Matrix{epilogue.bias, 0} : Matrix{&kZero, 0, 0};
    epilogue.residual.data ? frame.kernels.Map(Function::kAdd, epilogue.residual, bias, y)
                           : frame.kernels.Copy(bias, y);
    for (Index tap = 0; tap < geometry.taps(); ++tap)
      AddTap(layer, frame, band, tap / geometry.x.kernel, tap % geometry.x.kernel);
    ActivateInPlace(frame, epilogue.activation, y);
  }

  static void AddTap(const Layer& layer, const Frame& frame, const Band& band, Index ky, Index kx) {
    const Geometry& geometry = layer.geometry;
    const WindowAxis &y = geometry.y, &x = geometry.x;
    const Range all_rows = OutputsOfTap(y, ky), columns = OutputsOfTap(x, kx);
    const Range rows{Max(all_rows.begin, band.begin), Min(all_rows.end, band.end)};
    if (rows.size() == 0 || columns.size() == 0) return;
    const Index width = band.end_channel - band.first_channel, stride = band.output_stride;
    Panels weights = WeightsOf(frame, geometry.taps() * geometry.in_channels, band.first_channel);
    weights.data += (ky * x.kernel + kx) * geometry.in_channels * kPanel;
    const Element* input = band.input[FirstInput(y, rows.begin) + ky * y.dilation];
    Gemm(frame, {.c = {band.scratch, width, rows.size() * columns.size(), width},
                 .depth = geometry.in_channels,
                 .a = input + (FirstInput(x, columns.begin) + kx * x.dilation) * geometry.strides.pixel,
                 .b = weights,
                 .row_offsets = &layer.row_offsets[kx * layer.band_rows * x.output]});
    for (Index row = 0; row < rows.size(); ++row) {
      Element* output = band.output + ((rows.begin - band.begin + row) * x.output + columns.begin) * stride;
      frame.kernels.Map(Function::kAdd, {output, stride}, {band.scratch + row * columns.size() * width, width},
                        {output, stride, columns.size(), width});
    }
  }
};

}  // namespace nnacl::drivers::inline NNACL_DRIVER_ELEMENT

#endif  // NNACL_DRIVERS_TAP_LAYER_H_
