// A fully connected layer on weight-only quantised weights, whose inputs are rounded to int8 block by block.
#ifndef NNACL_DRIVERS_BLOCKED_H_
#define NNACL_DRIVERS_BLOCKED_H_

#include "nnacl/drivers/dequantize.h"

namespace nnacl::drivers::inline NNACL_DRIVER_ELEMENT {

// Its operands are those of DequantizeAndMultiply. The rounded rows of a band lie in scratch memory that all threads
// share.
struct Blocked {
  static constexpr Index kRowsPerTask = 8;

  void Run(const Frame& frame) const {
    epilogue.Begin(frame);
    const QuantizedPanels panels = WithAddresses(weights, frame.From(kLayerOperands));
    const auto rounded_from = [&](Index row) {
      auto* codes = reinterpret_cast<int8_t*>(frame.scratch);
      auto* summaries = reinterpret_cast<QuantizedRows::Summary*>(codes + bands.largest() * code_stride);
      return QuantizedRows{codes + row * code_stride, summaries + row * blocks, code_stride, blocks};
    };
    for (Index band = 0; band < bands.parts(); ++band) {
      const Index top = bands.begin(band), rows = bands.end(band) - top, width = columns.size();
      frame.ForEach(CeilDiv(rows, kRowsPerTask), [&](Index task, float* /*scratch*/) {
        const Index row = task * kRowsPerTask;
        frame.kernels.QuantizeRows({frame.data(kLayerX) + (top + row) * panels.depth, panels.depth},
                                   Min(kRowsPerTask, rows - row), panels, rounded_from(row));
      });
      frame.ForEach(columns.parts(), [&](Index part, float* /*scratch*/) {
        const Index left = columns.begin(part);
        frame.kernels.BlockedGemm(rounded_from(0), panels, left, epilogue.At(frame, top, left),
                                  {frame.data(kLayerY) + top * width + left, width, rows, columns.end(part) - left});
      });
    }
  }

  QuantizedPanels weights;
  LayerEpilogue epilogue;
  Partition bands, columns;
  // Of a rounded row.
  Index code_stride, blocks;
};

}  // namespace nnacl::drivers::inline NNACL_DRIVER_ELEMENT

#endif  // NNACL_DRIVERS_BLOCKED_H_
