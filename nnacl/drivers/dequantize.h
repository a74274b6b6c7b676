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
  // Of a piece of the weights.
  struct Corner {
    Index left;
    int64_t top;
  };

  void Run(const Frame& frame) const {
    epilogue.Begin(frame);
    const QuantizedPanels panels = WithAddresses(weights, frame.From(kLayerOperands));
    frame.ForRanges(CeilDiv(width, strip_width), [&](Index begin, Index end, float* piece) {
      const Range columns{begin * strip_width, Min(end * strip_width, width)};
      for (Index part = 0; part < rows.parts(); ++part) {
        const Range band{rows.begin(part), rows.end(part)};
#ifndef NNACL_STANDALONE
        if (kHasPairedGemm && pairs) {
          MultiplyInPairs(frame, panels, band, columns, piece);
          continue;
        }
#endif
        for (Index left = columns.begin; left < columns.end; left += strip_width)
          Multiply(frame, panels, band, left, piece);
      }
    });
  }

  // A strip's weights are read in the order in which they are stored.
  void Multiply(const Frame& frame, const QuantizedPanels& panels, Range band, Index left, float* piece) const {
    if (piece_depth == 0) {
      return frame.kernels.Gemv16Bit({frame.data(kLayerX) + band.begin * panels.depth, panels.depth}, panels, left,
                                     epilogue.At(frame, band.begin, left), ResultsAt(frame, band, left));
    }
    for (int64_t top = 0; top < panels.depth; top += piece_depth) {
      const bool is_last = top + piece_depth >= panels.depth;
      Gemm(frame, WidenPiece(frame, panels, band, {left, top},
                             is_last ? Corner{left + strip_width, 0} : Corner{left, top + piece_depth}, piece));
    }
  }

#ifndef NNACL_STANDALONE
  // The packed rows of a pass serve all its strips.
  void MultiplyInPairs(const Frame& frame, const QuantizedPanels& panels, Range band, Range columns,
                       float* piece) const {
    for (int64_t top = 0; top < panels.depth; top += piece_depth) {
      for (Index left = columns.begin; left < columns.end; left += strip_width) {
        const Corner next = left + strip_width < columns.end ? Corner{left + strip_width, top}
                                                             : Corner{columns.begin, top + piece_depth};
        const GemmArgs gemm = WidenPiece(frame, panels, band, {left, top}, next, piece);
        if (left == columns.begin) frame.kernels.PackPairedRows(gemm, piece + paired_scratch);
        frame.kernels.PairedGemm(gemm, piece + paired_scratch);
      }
    }
  }
#endif

  Block ResultsAt(const Frame& frame, Range band, Index left) const {
    return {frame.data(kLayerY) + band.begin * width + left, width, band.size(), Min(strip_width, width - left)};
  }

  // Returns the product with that piece, which fetches the next one's codes.
  GemmArgs WidenPiece(const Frame& frame, const QuantizedPanels& panels, Range band, Corner at, Corner next,
                      float* piece) const {
    const Block y = ResultsAt(frame, band, at.left);
    const int64_t depth = std::min<int64_t>(piece_depth, panels.depth - at.top);
    for (Index n = 0; n < y.columns; n += kPanel)
      frame.kernels.DequantizePanel(panels, (at.left + n) / kPanel, at.top, at.top + depth, piece + n * depth);
    const int64_t ahead = Min(next.left, width - 1) / kPanel * panels.code_stride +
                          (next.top < panels.depth ? next.top * panels.code_stride / panels.depth : 0);
    return {.c = y,
            .depth = depth,
            .a = frame.data(kLayerX) + band.begin * panels.depth + at.top,
            .a_stride = panels.depth,
            .b = {piece, depth * kPanel},
            .epilogue = epilogue.At(frame, band.begin, at.left)
                            .OfPass(at.top == 0, at.top + depth == panels.depth, {y.data, y.row_stride}),
            .upcoming = reinterpret_cast<const float*>(panels.codes + ahead),
            .upcoming_stride = panels.code_stride};
  }

  QuantizedPanels weights;
  LayerEpilogue epilogue;
  Partition rows;
  Index width, strip_width;
  // 0 where the weights are widened in registers.
  Index piece_depth;
  // Whether it takes the paired GEMM, and that one's place in scratch memory.
  bool pairs;
  Index paired_scratch;
};

}  // namespace nnacl::drivers::inline NNACL_DRIVER_ELEMENT

#endif  // NNACL_DRIVERS_DEQUANTIZE_H_
