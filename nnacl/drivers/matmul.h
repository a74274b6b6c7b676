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
    const Index row_part = part % rows.parts();
    const Index column = columns.begin(part / rows.parts()), width = columns.end(part / rows.parts()) - column;
    const Matrix a = cell.MatrixIn(frame.data(kA), a_strides);
    Matrix b = cell.MatrixIn(frame.data(kB), b_strides);
    b.data += column * b.column_stride;
    // One tile of rows reads each element once, so it takes whole panels where they lie.
    const bool is_one_tile = rows.size() <= frame.kernels.tile_rows && b.column_stride == 1;
    const Index in_place = is_one_tile ? width / kPanel * kPanel : 0;
    const Range own{rows.begin(row_part), rows.end(row_part)};
    if (in_place > 0) MultiplyRows(frame, a, {b.data, kPanel, 0, b.row_stride}, own, y + column, in_place, scratch);
    if (in_place == width) return;
    b.data += in_place;
    MultiplyRows(frame, a, Pack(frame, b, width - in_place, scratch), own, y + column + in_place, width - in_place,
                 scratch);
  }

  // `y` starts at the first column of the panels.
  void MultiplyRows(const Frame& frame, const Matrix& a, const Panels& panels, Range own, Element* y, Index width,
                    Element* scratch) const {
    for (Index row = own.begin; row < own.end && !frame.Stopped(int64_t{band} * depth * width); row += band) {
      const Index count = Min(band, own.end - row);
      Matrix left{a.data + row * a.row_stride, a.row_stride, a.column_stride};
      if (left.column_stride != 1) {
        frame.kernels.Copy(left, {scratch + spare, depth, count, depth});
        left = {scratch + spare, depth};
      }
      Gemm(frame, {.c = {y + row * columns.size(), columns.size(), count, width},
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
