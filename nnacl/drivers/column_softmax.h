// Softmax and its logarithm, on lines that go side by side: those along an inner axis, or many short rows.
#ifndef NNACL_DRIVERS_COLUMN_SOFTMAX_H_
#define NNACL_DRIVERS_COLUMN_SOFTMAX_H_

#include "nnacl/drivers/frame.h"

namespace nnacl::drivers::inline NNACL_DRIVER_ELEMENT {

struct ColumnSoftmax {
  enum Operand { kX, kY };

  void Run(const Frame& frame) const {
    const Element* x = frame.data(kX);
    Element* y = frame.data(kY);
    if (step > 1) {
      return frame.ForEach(lines / step * blocks_per_run, [&](Index task, Element* scratch) {
        const Index column = task % blocks_per_run * columns, start = task / blocks_per_run * length * step + column;
        OfColumns(frame, {x + start, step}, {y + start, step, length, Min(columns, step - column)}, scratch);
      });
    }
    frame.ForEach(blocks_per_run, [&](Index task, Element* scratch) {
      const Index start = task * columns * length, count = Min(columns, lines - task * columns);
      const Block block{scratch + transposed, count, length, count};
      frame.kernels.Copy({x + start, 1, length}, block);
      OfColumns(frame, {block.data, count}, block, scratch);
      frame.kernels.Copy({block.data, 1, count}, {y + start, length, count, length});
    });
  }

  void OfColumns(const Frame& frame, const Matrix& x, const Block& y, Element* scratch) const {
    const Matrix each_column{scratch, 0}, result{y.data, y.row_stride}, powers{scratch + weights, y.columns};
    frame.kernels.ReduceEachColumn(Reduction::kMax, x, y.rows, y.columns, 1, scratch);
    frame.kernels.Map(Function::kSubtract, x, each_column, y);
    frame.kernels.Map(Function::kExpFusion, result, {}, {scratch + weights, y.columns, y.rows, y.columns});
    frame.kernels.ReduceEachColumn(Reduction::kSum, powers, y.rows, y.columns, 1, scratch);
    if (!logarithm) return frame.kernels.Map(Function::kDivide, powers, each_column, y);
    frame.kernels.Map(Function::kLog, each_column, {}, {scratch, 0, 1, y.columns});
    frame.kernels.Map(Function::kSubtract, result, each_column, y);
  }

  // The elements of a line lie `step` apart.
  Index lines, length, step;
  bool logarithm;
  // How many lines make a block, and places in scratch memory.
  Index columns, blocks_per_run, weights, transposed;
};

}  // namespace nnacl::drivers::inline NNACL_DRIVER_ELEMENT

#endif  // NNACL_DRIVERS_COLUMN_SOFTMAX_H_
