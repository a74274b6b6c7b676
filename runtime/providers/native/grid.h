// Plans the grids and the strided copies of nnacl/drivers/grid.h.
#ifndef RUNTIME_PROVIDERS_NATIVE_GRID_H_
#define RUNTIME_PROVIDERS_NATIVE_GRID_H_

#include "nnacl/drivers/grid.h"
#include "runtime/providers/native/native.h"

namespace linnet::native::inline LINNET_ELEMENT {

using drivers::Grid, drivers::StridedCopy;

drivers::Axes AxesOf(const Shape& shape);

// The shape has at least two axes. A block has at most `elements`, and at least `min_rows` where the shape does.
Grid MakeGrid(const Shape& shape, int64_t elements, int64_t min_rows = 1);

// Merges the axes that can be, and leaves at least two, of which the last has stride 1 in the first of `strides`.
void ToMatrices(Shape& shape, std::span<Shape> strides);

StridedCopy MakeStridedCopy(nnacl::Dims shape, nnacl::Dims from_strides, nnacl::Dims to_strides);

}  // namespace linnet::native::inline LINNET_ELEMENT

#endif  // RUNTIME_PROVIDERS_NATIVE_GRID_H_
