// Cuts an index space into the two-dimensional blocks that microkernels take, and copies between strided tensors.
#ifndef RUNTIME_PROVIDERS_NATIVE_GRID_H_
#define RUNTIME_PROVIDERS_NATIVE_GRID_H_

#include "runtime/providers/native/native.h"

namespace linnet::native::inline LINNET_ELEMENT {

// The last two axes of a shape are cut into blocks, and the others go one index at a time.
class Grid {
 public:
  // Where a block starts on each axis, and its size.
  struct Cell {
    int64_t OffsetIn(const Shape& strides) const {
      int64_t offset = 0;
      for (int axis = 0; axis < strides.size(); ++axis) offset += corner[axis] * strides[axis];
      return offset;
    }
    Matrix MatrixIn(const Element* data, const Shape& strides) const {
      return {data + OffsetIn(strides), strides[strides.size() - 2], strides.back()};
    }
    nnacl::TypedMatrix MatrixIn(const void* data, int64_t element_size, const Shape& strides) const {
      return {static_cast<const std::byte*>(data) + OffsetIn(strides) * element_size, element_size,
              strides[strides.size() - 2], strides.back()};
    }
    Block BlockIn(Element* data, const Shape& strides) const {
      return {data + OffsetIn(strides), strides[strides.size() - 2], rows, columns};
    }

    std::array<int64_t, nnacl::kMaxRank + 1> corner;
    int64_t rows, columns;
  };

  Grid() = default;
  // The shape has at least two axes. A block has at most `elements`, and at least `min_rows` where the shape does.
  Grid(const Shape& shape, int64_t elements, int64_t min_rows = 1);

  int64_t cells() const { return cells_; }
  int64_t rows() const { return block_[block_.size() - 2]; }
  int64_t columns() const { return block_.back(); }

  template <typename Visit>
  void ForEach(int64_t begin, int64_t end, const Visit& visit) const {
    const int last = shape_.size() - 1;
    Cell cell{};
    if (begin > 0) Seek(begin, cell);
    for (int64_t index = begin; index < end; ++index) {
      cell.rows = std::min(block_[last - 1], shape_[last - 1] - cell.corner[last - 1]);
      cell.columns = std::min(block_[last], shape_[last] - cell.corner[last]);
      visit(cell);
      for (int axis = last; axis >= 0 && (cell.corner[axis] += block_[axis]) >= shape_[axis]; --axis)
        cell.corner[axis] = 0;
    }
  }

 private:
  void Seek(int64_t index, Cell& cell) const;

  Shape shape_, block_;
  int64_t cells_ = 0;
};

// Merges the axes that can be, and leaves at least two, of which the last has stride 1 in the first of `strides`.
void ToMatrices(Shape& shape, std::span<Shape> strides);

// A copy of elements of any type of their size. The target's strides are positive.
class StridedCopy {
 public:
  StridedCopy(nnacl::Dims shape, nnacl::Dims from_strides, nnacl::Dims to_strides);

  int64_t cells() const { return grid_.cells(); }
  void Run(const Kernels& kernels, const Element* from, Element* to, int64_t begin, int64_t end) const {
    grid_.ForEach(begin, end,
                  [&](const Grid::Cell& cell) { kernels.Copy(cell.MatrixIn(from, from_), cell.BlockIn(to, to_)); });
  }
  // For elements of any size.
  void Run(const nnacl::Kernels& kernels, int64_t element_size, const void* from, void* to, int64_t begin,
           int64_t end) const {
    grid_.ForEach(begin, end, [&](const Grid::Cell& cell) {
      const nnacl::TypedMatrix y = cell.MatrixIn(to, element_size, to_);
      kernels.CopyElements(cell.MatrixIn(from, element_size, from_),
                           {const_cast<void*>(y.data), element_size, y.row_stride, cell.rows, cell.columns});
    });
  }
  void Run(const Kernels& kernels, const Element* from, Element* to) const { Run(kernels, from, to, 0, cells()); }

 private:
  Shape from_, to_;
  Grid grid_;
};

}  // namespace linnet::native::inline LINNET_ELEMENT

#endif  // RUNTIME_PROVIDERS_NATIVE_GRID_H_
