// Shapes, strides and formats of tensors.
#ifndef NNACL_CORE_TENSOR_H_
#define NNACL_CORE_TENSOR_H_

#include <algorithm>
#include <array>
#include <initializer_list>
#include <span>

#include "base/rounding.h"
#include "nnacl/core/dtype.h"

namespace nnacl {

using linnet::CeilDiv, linnet::RoundUp;

using Tensor = TensorC;
using Dims = std::span<const int64_t>;

inline constexpr int kMaxRank = MAX_SHAPE_SIZE;
// Of one tensor, with dimensions of 0 counted as 1. A few such counts can be added, or one scaled to bytes and padded
// to panels, without overflow.
inline constexpr int64_t kMaxElements = sizeof(size_t) == 8 ? int64_t{1} << 48 : int64_t{1} << 28;

// A short list of integers, such as a shape, strides or axes. It has room for more than kMaxRank and drops what does
// not fit, so a rule builds freely and Call::SetShape refuses the excess.
class Shape {
 public:
  Shape() = default;
  Shape(std::initializer_list<int64_t> values) { append({values.begin(), values.size()}); }
  Shape(Dims values) { append(values); }
  static Shape Filled(int size, int64_t value);

  int size() const { return size_; }
  bool empty() const { return size_ == 0; }
  int64_t* begin() { return values_.data(); }
  int64_t* end() { return begin() + size_; }
  const int64_t* begin() const { return values_.data(); }
  const int64_t* end() const { return begin() + size_; }
  int64_t& operator[](int64_t index) { return values_[index]; }
  int64_t operator[](int64_t index) const { return values_[index]; }
  int64_t& back() { return values_[size_ - 1]; }
  int64_t back() const { return values_[size_ - 1]; }
  bool operator==(const Shape& other) const { return std::equal(begin(), end(), other.begin(), other.end()); }

  void push_back(int64_t value) {
    if (size_ < kCapacity) values_[size_++] = value;
  }
  void append(Dims values);
  void insert(int index, int64_t value);
  void erase(int index);

 private:
  static constexpr int kCapacity = 2 * kMaxRank + 1;  // A pair of pads an axis, and one to show an excess.
  std::array<int64_t, kCapacity> values_{};
  int size_ = 0;
};

inline Dims ShapeOf(const Tensor& tensor) { return {tensor.shape_, tensor.shape_size_}; }
inline Dims StridesOf(const Tensor& tensor) { return {tensor.strides_, tensor.shape_size_}; }
inline bool SameShape(const Tensor& a, const Tensor& b) { return std::ranges::equal(ShapeOf(a), ShapeOf(b)); }

// Whether the rank is at most kMaxRank, no dimension is negative, and there are at most kMaxElements.
bool IsValidShape(Dims shape);

// Gives `tensor` a valid shape and row-major strides.
void AssignShape(Tensor& tensor, Dims shape);

// A row-major tensor of a valid shape.
Tensor MakeTensor(DataType dtype, Dims shape, const void* data = nullptr, Format format = Format_Plain);

bool IsContiguous(const Tensor& tensor);

// The bytes that the tensor takes in its format, when it is not strided.
size_t ByteSize(const Tensor& tensor);

// Element `index` of a contiguous int32 or int64 tensor.
inline int64_t IndexAt(const Tensor& tensor, int64_t index) {
  return tensor.dtype() == DataType_Int32 ? tensor.data<int32_t>()[index] : tensor.data<int64_t>()[index];
}

// The elements of a short int32 or int64 tensor, such as a shape or axes.
Shape IndicesOf(const Tensor& tensor);

// Format_Panels holds a matrix [N, K] as [ceil(N / 16)][K][16]. Further axes are flattened into K.
inline constexpr int64_t kPanelWidth = 16;

// Where element (n, k) of such a matrix of floats lies, in either format. panels.h has the other types.
inline int64_t MatrixOffset(Format format, int64_t depth, int64_t n, int64_t k) {
  return format == Format_Panels ? (n / kPanelWidth * depth + k) * kPanelWidth + n % kPanelWidth : n * depth + k;
}

}  // namespace nnacl

#endif  // NNACL_CORE_TENSOR_H_
