// Weight-only quantised weights become floats in each run. A fully connected layer takes them piece by piece, from the
// cache.
#ifndef NNACL_DRIVERS_DEQUANTIZE_H_
#define NNACL_DRIVERS_DEQUANTIZE_H_

#include "nnacl/drivers/epilogue.h"
#include "nnacl/drivers/floats.h"

namespace nnacl::drivers::inline NNACL_DRIVER_ELEMENT {

// From three operands: the codes, their scales and their zero points.
inline QuantizedPanels WithAddresses(QuantizedPanels panels, const Frame& frame) {
  panels.codes = frame.data<uint8_t>(0);
  panels.scales = frame.data<uint8_t>(1);
  panels.zero_points = frame.data<uint8_t>(2);
  return panels;
}

// The result follows those operands.
struct DequantizeWeights {
  void Run(const Frame& frame) const {
    const QuantizedPanels panels = WithAddresses(weights, frame);
    const int64_t size = panels.depth * kPanel;
    float* y = frame.data(3);
    std::fill_n(y + count * size, kPanel, 0.0F);
    frame.ForRanges(count, [&](Index begin, Index end, float* /*scratch*/) {
      for (Index i = begin; i < end; ++i) frame.kernels.DequantizePanel(panels, i, 0, panels.depth, y + i * size);
    });
  }

  QuantizedPanels weights;
  // Of panels.
  Index count;
};

// Those operands follow the layer's.
struct DequantizeAndMultiply {
  static constexpr Index kStripWidth = 4 * kPanel;

  void Run(const Frame& frame) const {
    epilogue.Begin(frame);
    const QuantizedPanels panels = WithAddresses(weights, frame.From(kLayerOperands));
    frame.ForRanges(CeilDiv(width, kStripWidth), [&](Index begin, Index end, float* piece) {
      for (Index band = 0; band < rows.parts(); ++band) {
        for (Index left = begin * kStripWidth; left < end * kStripWidth; left += kStripWidth)
          Multiply(frame, panels, {rows.begin(band), rows.end(band)}, left, piece);
      }
    });
  }

  void Multiply(const Frame& frame, const QuantizedPanels& panels, Range band, Index left, float* piece) const {
    const float* x = frame.data(kLayerX) + band.begin * panels.depth;
    const Block y{frame.data(kLayerY) + band.begin * width + left, width, band.size(), Min(kStripWidth, width - left)};
    const Epilogue ending = epilogue.At(frame, band.begin, left);
    if (piece_depth == 0) return frame.kernels.Gemv16Bit({x, panels.depth}, panels, left, ending, y);
    for (int64_t top = 0; top < panels.depth; top += piece_depth) {
      const int64_t depth = std::min<int64_t>(piece_depth, panels.depth - top);
      for (Index n = 0; n < y.columns; n += kPanel)
        frame.kernels.DequantizePanel(panels, (left + n) / kPanel, top, top + depth, piece + n * depth);
      const int64_t next = top + depth < panels.depth
                               ? left / kPanel * panels.code_stride + (top + depth) * panels.code_stride / panels.depth
                               : Min(left + kStripWidth, width - 1) / kPanel * panels.code_stride;
      Gemm(frame, {.c = y,
                   .depth = depth,
                   .a = x + top,
                   .a_stride = panels.depth,
                   .b = {piece, depth * kPanel},
                   .epilogue = ending.OfPass(top == 0, top + depth == panels.depth, {y.data, y.row_stride}),
                   .upcoming = reinterpret_cast<const float*>(panels.codes + next),
                   .upcoming_stride = panels.code_stride});
    }
  }

  QuantizedPanels weights;
  LayerEpilogue epilogue;
  Partition rows;
  Index width;
  // 0 where the weights are widened in registers.
  Index piece_depth;
};

}  // namespace nnacl::drivers::inline NNACL_DRIVER_ELEMENT

#endif  // NNACL_DRIVERS_DEQUANTIZE_H_
