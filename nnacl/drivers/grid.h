// Cuts an index space into the two-dimensional blocks that microkernels take, and copies between strided tensors.
#ifndef NNACL_DRIVERS_GRID_H_
#define NNACL_DRIVERS_GRID_H_

#include "nnacl/drivers/frame.h"

namespace nnacl::drivers::inline NNACL_DRIVER_ELEMENT {

// A shape or its strides. Making matrices of a tensor can add an axis.
struct Axes {
  int size() const { return count; }
  Index operator[](int axis) const { return values[axis]; }
  Index back() const { return values[count - 1]; }

  int count = 0;
  std::array<Index, MAX_SHAPE_SIZE + 1> values{};
};

// The last two axes of a shape are cut into blocks, and the others go one index at a time.
struct Grid {
  // Where a block starts on each axis, and its size.
  struct Cell {
    Index OffsetIn(const auto& strides) const {
      Index offset = 0;
      for (int axis = 0; axis < strides.size(); ++axis) offset += corner[axis] * strides[axis];
      return offset;
    }
    Matrix MatrixIn(const Element* data, const auto& strides) const {
      return {data + OffsetIn(strides), strides[strides.size() - 2], strides.back()};
    }
    TypedMatrix MatrixIn(const void* data, Index element_size, const auto& strides) const {
      return {static_cast<const std::byte*>(data) + OffsetIn(strides) * element_size, element_size,
              strides[strides.size() - 2], strides.back()};
    }
    Block BlockIn(Element* data, const auto& strides) const {
      return {data + OffsetIn(strides), strides[strides.size() - 2], rows, columns};
    }

    std::array<Index, MAX_SHAPE_SIZE + 1> corner;
    Index rows, columns;
  };

  Index cells() const { return cell_count; }
  Index rows() const { return block[block.size() - 2]; }
  Index columns() const { return block.back(); }

  template <typename Visit>
  void ForEach(Index begin, Index end, const Visit& visit) const {
    const int last = shape.size() - 1;
    Cell cell{};
    if (begin > 0) Seek(begin, cell);
    for (Index index = begin; index < end; ++index) {
      cell.rows = Min(block[last - 1], shape[last - 1] - cell.corner[last - 1]);
      cell.columns = Min(block[last], shape[last] - cell.corner[last]);
      visit(cell);
      for (int axis = last; axis >= 0 && (cell.corner[axis] += block[axis]) >= shape[axis]; --axis)
        cell.corner[axis] = 0;
    }
  }

  [[gnu::noinline]] void Seek(Index index, Cell& cell) const {
    for (int axis = shape.size() - 1; axis >= 0; --axis) {
      const Index blocks = CeilDiv(shape[axis], block[axis]);
      cell.corner[axis] = index % blocks * block[axis];
      index /= blocks;
    }
  }

  Axes shape, block;
  Index cell_count = 0;
};

// A copy of elements of any type of their size. The target's strides are positive.
struct StridedCopy {
  Index cells() const { return grid.cells(); }
  void Run(const Microkernels& with, const Element* x, Element* y, Index begin, Index end) const {
    grid.ForEach(begin, end,
                 [&](const Grid::Cell& cell) { with.kernels.Copy(cell.MatrixIn(x, from), cell.BlockIn(y, to)); });
  }
  // For elements of any size.
  void Run(const Microkernels& with, Index element_size, const void* x, void* y, Index begin, Index end) const {
    grid.ForEach(begin, end, [&](const Grid::Cell& cell) {
      const TypedMatrix target = cell.MatrixIn(y, element_size, to);
      with.all_kernels.CopyElements(cell.MatrixIn(x, element_size, from), {const_cast<void*>(target.data), element_size,
                                                                           target.row_stride, cell.rows, cell.columns});
    });
  }
  void Run(const Microkernels& with, const Element* x, Element* y) const { Run(with, x, y, 0, cells()); }

  Axes from, to;
  Grid grid;
};

}  // namespace nnacl::drivers::inline NNACL_DRIVER_ELEMENT

#endif  // NNACL_DRIVERS_GRID_H_
