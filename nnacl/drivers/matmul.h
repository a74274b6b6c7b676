// Products of two activations. A task packs a few columns of the right one, and takes all the left one's rows past
// them.
#ifndef NNACL_DRIVERS_MATMUL_H_
#define NNACL_DRIVERS_MATMUL_H_

#include "nnacl/drivers/floats.h"
#include "nnacl/drivers/grid.h"

namespace nnacl::drivers::inline NNACL_DRIVER_ELEMENT {

struct MatMul {
  enum Operand { kA, kB, kY };

  void Run(const Frame& frame) const {
    const Index parts = rows.parts() * columns.parts();
    frame.ForEach(matrices.cells() * parts, [&](Index task, Element* scratch) {
      matrices.ForEach(task / parts, task / parts + 1, [&](const Grid::Cell& cell) {
        Multiply(frame, cell, frame.data(kY) + task / parts * rows.size() * columns.size(), task % parts, scratch);
      });
    });
  }

  // Writes a matrix [depth, width] of any strides as panels.
  Panels Pack(const Frame& frame, const Matrix& b, Index width, Element* panels) const {
    for (Index n = 0; n < width; n += kPanel) {
      Element* panel = panels + n * depth;
      // Stale lanes would do no harm to the result, but a subnormal among them might to the speed.
      if (width - n < kPanel) std::fill_n(panel, depth * kPanel, Element{});
      frame.kernels.Copy({b.data + n * b.column_stride, b.row_stride, b.column_stride},
                         {panel, kPanel, depth, Min(kPanel, width - n)});
    }
    return {panels, depth * kPanel};
  }

  void Multiply(const Frame& frame, const Grid::Cell& cell, Element* y, Index part, Element* scratch) const {
    const Index row_part = part % rows.parts(), end = rows.end(row_part);
    const Index column = columns.begin(part / rows.parts()), width = columns.end(part / rows.parts()) - column;
    const Matrix a = cell.MatrixIn(frame.data(kA), a_strides);
    Matrix b = cell.MatrixIn(frame.data(kB), b_strides);
    b.data += column * b.column_stride;
    const Panels panels = Pack(frame, b, width, scratch);
    for (Index row = rows.begin(row_part); row < end && !frame.Stopped(int64_t{band} * depth * width); row += band) {
      const Index count = Min(band, end - row);
      Matrix left{a.data + row * a.row_stride, a.row_stride, a.column_stride};
      if (left.column_stride != 1) {
        frame.kernels.Copy(left, {scratch + spare, depth, count, depth});
        left = {scratch + spare, depth};
      }
      Gemm(frame, {.c = {y + row * columns.size() + column, columns.size(), count, width},
                   .depth = depth,
                   .a = left.data,
                   .a_stride = left.row_stride,
                   .b = panels});
    }
  }

  // A cell is one matrix.
  Grid matrices;
  Axes a_strides, b_strides;
  Index depth;
  Partition rows, columns;
  // The rows of one product, and the place in scratch memory for a copy of them.
  Index band, spare;
};

}  // namespace nnacl::drivers::inline NNACL_DRIVER_ELEMENT

#endif  // NNACL_DRIVERS_MATMUL_H_
