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
      for (Index left = begin * kStripWidth; left < end * kStripWidth; left += kStripWidth)
        Multiply(frame, panels, left, piece);
    });
  }

  void Multiply(const Frame& frame, const QuantizedPanels& panels, Index left, float* piece) const {
    const Block y{frame.data(kLayerY) + left, width, rows, Min(kStripWidth, width - left)};
    const Epilogue ending = epilogue.At(frame, 0, left);
    for (int64_t top = 0; top < panels.depth; top += piece_depth) {
      const int64_t depth = std::min<int64_t>(piece_depth, panels.depth - top);
      for (Index n = 0; n < y.columns; n += kPanel)
        frame.kernels.DequantizePanel(panels, (left + n) / kPanel, top, top + depth, piece + n * depth);
      Gemm(frame, {.c = y,
                   .depth = depth,
                   .a = frame.data(kLayerX) + top,
                   .a_stride = panels.depth,
                   .b = {piece, depth * kPanel},
                   .epilogue = ending.OfPass(top == 0, top + depth == panels.depth, {y.data, y.row_stride}),
                   .upcoming = piece});
    }
  }

  QuantizedPanels weights;
  LayerEpilogue epilogue;
  Index rows, width, piece_depth;
};

}  // namespace nnacl::drivers::inline NNACL_DRIVER_ELEMENT

#endif  // NNACL_DRIVERS_DEQUANTIZE_H_
