// A tensor that owns its elements.
#ifndef TOOLS_COMMON_ARRAY_H_
#define TOOLS_COMMON_ARRAY_H_

#include <memory>

#include "common/text.h"
#include "linnet/linnet.hpp"

namespace linnet::tools {

class Array {
 public:
  // Filled with zeros, or empty strings. Fails if the shape is not valid.
  Array(linnet_dtype dtype, Shape shape);

  linnet_dtype dtype() const { return dtype_; }
  size_t count() const { return bytes_.size() / linnet_dtype_size(dtype_); }
  std::span<std::byte> bytes() { return bytes_; }
  TensorView view() const { return {dtype_, shape_, bytes_.data(), bytes_.size()}; }

  // Converts to the array's type, as ONNX's Cast does.
  void SetReal(size_t index, double number);
  void SetText(size_t index, std::string text);

 private:
  linnet_dtype dtype_;
  Shape shape_;
  std::vector<std::byte> bytes_;
  std::vector<std::unique_ptr<std::string>> texts_;
};

bool IsNumeric(linnet_dtype dtype);
// Bool counts as one.
bool IsInteger(linnet_dtype dtype);

// The number of elements; fails if the shape is not valid.
size_t CountOf(std::span<const int64_t> shape);

// An element of a numeric tensor.
double RealAt(const TensorView& tensor, size_t index);

// A float may round but not overflow, and an integer must be exact. The types here and below are numeric.
bool CanHold(linnet_dtype dtype, double number);
[[noreturn]] void FailToHold(const linnet_value_info& input, const std::string& number, const char* advice = "");

// The numbers in the input's type and in that shape, which they fill by repeating. Fails if it cannot hold one; the
// message names `source`.
Array ConvertFor(const linnet_value_info& input, const TensorView& numbers, Shape shape, std::string_view source);

}  // namespace linnet::tools

#endif  // TOOLS_COMMON_ARRAY_H_
