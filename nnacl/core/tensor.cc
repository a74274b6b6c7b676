#include "nnacl/core/tensor.h"

#include "nnacl/core/panels.h"

namespace nnacl {

Shape Shape::Filled(int size, int64_t value) {
  Shape shape;
  for (int i = 0; i < size; ++i) shape.push_back(value);
  return shape;
}

void Shape::append(Dims values) {
  for (const int64_t value : values.first(std::min<size_t>(values.size(), kCapacity))) push_back(value);
}

void Shape::insert(int index, int64_t value) {
  push_back(value);
  std::rotate(begin() + index, end() - 1, end());
}

void Shape::erase(int index) {
  std::copy(begin() + index + 1, end(), begin() + index);
  --size_;
}

bool IsValidShape(Dims shape) {
  int64_t product = 1;
  for (const int64_t dim : shape) {
    if (dim < 0 || __builtin_mul_overflow(product, std::max<int64_t>(dim, 1), &product)) return false;
  }
  return shape.size() <= kMaxRank && product <= kMaxElements;
}

void AssignShape(Tensor& tensor, Dims shape) {
  tensor.shape_size_ = shape.size();
  int64_t stride = 1;
  for (int axis = tensor.rank() - 1; axis >= 0; --axis) {
    tensor.shape_[axis] = shape[axis];
    tensor.strides_[axis] = stride;
    stride *= shape[axis];
  }
}

Tensor MakeTensor(DataType dtype, Dims shape, const void* data, Format format) {
  Tensor tensor{.data_type_ = dtype, .format_ = format, .data_ = const_cast<void*>(data)};
  AssignShape(tensor, shape);
  return tensor;
}

bool IsContiguous(const Tensor& tensor) {
  int64_t stride = 1;
  for (int axis = tensor.rank() - 1; axis >= 0; --axis) {
    if (tensor.dim(axis) != 1 && tensor.stride(axis) != stride) return tensor.count() == 0;
    stride *= tensor.dim(axis);
  }
  return true;
}

size_t ByteSize(const Tensor& tensor) {
  if (tensor.format_ == Format_Plain) return static_cast<size_t>(tensor.count()) * SizeOf(tensor.dtype());
  const int64_t panels = CeilDiv(tensor.dim(0), kPanelWidth);
  const int64_t tail = tensor.dtype() == DataType_Int8      ? panels * (kPanelRowBytes + FlagsPerPanel(tensor))
                       : tensor.dtype() == DataType_Float32 ? kPanelRowBytes
                                                            : 0;
  return static_cast<size_t>(panels * PanelBytes(tensor) + tail);
}

Shape IndicesOf(const Tensor& tensor) {
  Shape values;
  for (int64_t i = 0; i < tensor.count() && i == values.size(); ++i) values.push_back(IndexAt(tensor, i));
  return values;
}

}  // namespace nnacl
