#include "runtime/providers/native/grid.h"

#include "nnacl/core/strided.h"

namespace linnet::native::inline LINNET_ELEMENT {

drivers::Axes AxesOf(const Shape& shape) {
  drivers::Axes axes{shape.size()};
  std::ranges::copy(shape, axes.values.begin());
  return axes;
}

Grid MakeGrid(const Shape& shape, int64_t elements, int64_t min_rows) {
  Shape block = Shape::Filled(shape.size(), 1);
  const int last = shape.size() - 1;
  const int64_t widest = RoundUp(CeilDiv(elements, std::min(min_rows, shape[last - 1])), kElementsPerLine);
  block[last] = std::min(shape[last], widest);
  block[last - 1] = std::clamp<int64_t>(elements / block[last] / min_rows * min_rows,
                                        std::min(min_rows, shape[last - 1]), shape[last - 1]);
  int64_t cells = 1;
  for (int axis = 0; axis <= last; ++axis) cells *= CeilDiv(shape[axis], block[axis]);
  return {AxesOf(shape), AxesOf(block), cells};
}

void ToMatrices(Shape& shape, std::span<Shape> strides) {
  nnacl::Coalesce(shape, strides);
  const auto insert = [&](int axis, int64_t stride) {
    shape.insert(axis, 1);
    for (Shape& each : strides) each.insert(axis, stride);
  };
  if (strides[0].back() != 1) insert(shape.size(), 1);
  if (shape.size() == 1) insert(0, 0);
}

StridedCopy MakeStridedCopy(nnacl::Dims dims, nnacl::Dims from_strides, nnacl::Dims to_strides) {
  Shape shape = dims;
  std::array<Shape, 2> strides{to_strides, from_strides};
  ToMatrices(shape, strides);
  auto& [to, from] = strides;

  // The rows are the axis along which the source is contiguous, if there is enough of it to transpose. Failing that, a
  // small block takes the longest axis, so that there are few calls.
  const int last = shape.size() - 1;
  const bool transposes = from[last] != 1 && from[last] != 0;
  int rows = last - 1;
  for (int axis = 0; axis < last; ++axis) {
    if (transposes && from[axis] == 1) rows = axis;
  }
  // Rows of whole lines can lie anywhere at no cost.
  const int64_t small_block = !transposes && shape[last] >= kElementsPerLine ? 1024 : 64;
  if (shape[rows] * shape[last] < small_block)
    rows = static_cast<int>(std::max_element(shape.begin(), shape.end() - 1) - shape.begin());
  for (Shape* each : {&shape, &from, &to}) std::swap((*each)[rows], (*each)[last - 1]);
  constexpr int64_t kElementsPerBlock = 8 << 10;
  return {AxesOf(from), AxesOf(to), MakeGrid(shape, kElementsPerBlock, transposes ? 4 * kElementsPerLine : 1)};
}

}  // namespace linnet::native::inline LINNET_ELEMENT
