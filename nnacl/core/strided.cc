#include "nnacl/core/strided.h"

#include <cstring>

namespace nnacl {

bool BroadcastWith(Shape& shape, Dims other) {
  const int other_rank = static_cast<int>(other.size());
  while (shape.size() < other_rank) shape.insert(0, 1);
  for (int axis = 0; axis < other_rank; ++axis) {
    int64_t& dim = shape[shape.size() - other_rank + axis];
    if (dim == 1) dim = other[axis];
    if (other[axis] != 1 && other[axis] != dim) return false;
  }
  return true;
}

bool BroadcastsTo(Dims shape, Dims target) {
  Shape widened = target;
  return BroadcastWith(widened, shape) && widened == target;
}

Shape BroadcastStrides(const Tensor& tensor, int rank) {
  Shape strides = Shape::Filled(rank - tensor.rank(), 0);
  for (int axis = 0; axis < tensor.rank(); ++axis) strides.push_back(tensor.dim(axis) == 1 ? 0 : tensor.stride(axis));
  return strides;
}

void Coalesce(Shape& shape, std::span<Shape> strides) {
  const auto erase = [&](int axis) {
    shape.erase(axis);
    for (Shape& each : strides) each.erase(axis);
  };
  for (int axis = shape.size() - 1; axis >= 0; --axis) {
    const auto crosses_evenly = [&](const Shape& each) { return each[axis] == each[axis + 1] * shape[axis + 1]; };
    if (shape[axis] == 1) {
      erase(axis);
    } else if (axis + 1 < shape.size() && std::ranges::all_of(strides, crosses_evenly)) {
      shape[axis + 1] *= shape[axis];
      erase(axis);
    }
  }
  if (shape.empty()) {
    shape.push_back(1);
    for (Shape& each : strides) each.push_back(1);
  }
}

void CopyStrided(DataType dtype, Dims shape, const void* from, Dims from_strides, void* to, Dims to_strides) {
  Shape rows = shape;
  std::array<Shape, 2> strides{from_strides, to_strides};
  Coalesce(rows, strides);
  const int64_t length = rows.back(), from_step = strides[0].back(), to_step = strides[1].back();
  if (length == 0) return;
  rows.back() = 1;
  WithElementSize(dtype, [&]<typename T>(T) {
    ForEachIndex(rows, [&](const Shape& index) {
      const T* source = static_cast<const T*>(from) + OffsetOf(index, strides[0]);
      T* target = static_cast<T*>(to) + OffsetOf(index, strides[1]);
      if (from_step == 1 && to_step == 1) {
        std::memcpy(target, source, length * sizeof(T));
      } else {
        for (int64_t i = 0; i < length; ++i) std::memcpy(target + i * to_step, source + i * from_step, sizeof(T));
      }
    });
  });
}

Status CopyInput(const Call& call) {
  const Tensor& x = call.input(0);
  const Tensor packed = MakeTensor(x.dtype(), ShapeOf(x));
  CopyStrided(x.dtype(), ShapeOf(x), x.data_, StridesOf(x), call.output().data_, StridesOf(packed));
  return NNACL_OK;
}

Status CopyViews(const Call& call) {
  const Tensor& x = call.input(0);
  for (size_t i = 0; i < call.outputs.size(); ++i) {
    Tensor& y = call.output(i);
    if (y.count() == 0) continue;
    View view;
    if (!FindOperator(call.type())->view(call, i, view)) return call.Fail("its input cannot be strided");
    const std::byte* start = x.data<std::byte>() + view.offset * static_cast<int64_t>(SizeOf(x.dtype()));
    CopyStrided(x.dtype(), ShapeOf(y), start, view.strides, y.data_, StridesOf(y));
  }
  return NNACL_OK;
}

}  // namespace nnacl
