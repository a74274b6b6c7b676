// Transposed convolution. Each tap adds one matrix product to every stride-th pixel, so no zero is ever multiplied.
#ifndef NNACL_DRIVERS_CONV_TRANSPOSE_H_
#define NNACL_DRIVERS_CONV_TRANSPOSE_H_

#include "nnacl/drivers/epilogue.h"
#include "nnacl/drivers/floats.h"
#include "nnacl/drivers/geometry.h"

namespace nnacl::drivers::inline NNACL_DRIVER_ELEMENT {

struct ConvTranspose {
  void Run(const Frame& frame) const {
    frame.ForEach(batch * y.output * runs.parts(), [&](Index task, Element* /*scratch*/) {
      const Index row = task / runs.parts(), begin = runs.begin(task % runs.parts()),
                  end = runs.end(task % runs.parts());
      Element* output = frame.data(kLayerY) + row * x.output * out_channels;
      const Block run{output + begin * out_channels, out_channels, end - begin, out_channels};
      const Element* bias = frame.data(kLayerBias);
      bias ? frame.kernels.Copy({bias, 0}, run) : Fill(frame, 0, run);
      for (Index ky = 0; ky < y.kernel; ++ky) {
        const Index start = row % y.output + y.pad_begin - ky * y.dilation;
        if (start < 0 || start % y.stride != 0 || start / y.stride >= y.input) continue;
        const Element* input =
            frame.data(kLayerX) + (row / y.output * y.input + start / y.stride) * x.input * in_channels;
        for (Index kx = 0; kx < x.kernel && !frame.Stopped(run.rows * run.columns); ++kx)
          AddTap(frame, input, ky * x.kernel + kx, kx * x.dilation - x.pad_begin, output, {begin, end});
      }
      ActivateInPlace(frame, activation, run);
    });
  }

  // The tap takes input pixel i to output pixel i * stride + shift. Only those in `pixels` are written.
  void AddTap(const Frame& frame, const Element* input, Index tap, Index shift, Element* output, Range pixels) const {
    const auto first_from = [&](Index pixel) { return Min(CeilDiv(Max(pixel - shift, 0), x.stride), x.input); };
    const Index first = first_from(pixels.begin), count = first_from(pixels.end) - first;
    if (count == 0) return;
    const Index depth = in_channels / groups, filters = out_channels / groups;
    const Panels weights = WeightsOf(frame, y.kernel * x.kernel * depth);
    const Element *a = input + first * in_channels, *b = weights.data + tap * depth * kPanel;
    Element* c = output + (first * x.stride + shift) * out_channels;
    const Index c_stride = x.stride * out_channels;
    if (depth == 1 && filters == 1) {
      for (Index n = 0; n < groups; n += kPanel) {
        frame.kernels.Map(Function::kAccumulate, {a + n, in_channels}, {b + n / kPanel * weights.panel_stride, 0},
                          {c + n, c_stride, count, Min(kPanel, groups - n)});
      }
      return;
    }
    for (Index group = 0; group < groups; ++group, a += depth, c += filters) {
      Gemm(frame, {.c = {c, c_stride, count, filters},
                   .depth = depth,
                   .a = a,
                   .a_stride = in_channels,
                   .b = {b, weights.panel_stride, group * filters},
                   .epilogue = {.residual = {c, c_stride}}});
    }
  }

  Index batch, in_channels, out_channels, groups;
  WindowAxis y, x;
  Activation activation;
  // Of the pixels of an output row.
  Partition runs;
};

}  // namespace nnacl::drivers::inline NNACL_DRIVER_ELEMENT

#endif  // NNACL_DRIVERS_CONV_TRANSPOSE_H_
