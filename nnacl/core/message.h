// Formats error messages into a fixed buffer.
#ifndef NNACL_CORE_MESSAGE_H_
#define NNACL_CORE_MESSAGE_H_

#include <concepts>
#include <string_view>
#include <variant>

#include "nnacl/core/tensor.h"

namespace nnacl {

// What can stand in for a "{}". A tensor prints as its shape: [1,3,224,224].
struct Printable {
  Printable(std::integral auto number) : value(static_cast<int64_t>(number)) {}
  Printable(std::floating_point auto number) : value(static_cast<double>(number)) {}
  Printable(std::string_view text) : value(text) {}
  Printable(const char* text) : value(std::string_view(text)) {}
  Printable(DataType dtype) : Printable(NameOf(dtype)) {}
  Printable(TypeSet dtypes) : value(dtypes) {}
  Printable(Dims dims) : value(dims) {}
  Printable(const Shape& shape) : value(Dims(shape)) {}
  Printable(const Tensor& tensor) : value(ShapeOf(tensor)) {}

  std::variant<int64_t, double, std::string_view, TypeSet, Dims> value;
};

// Appends to the zero-terminated text in `message`, which has NNACL_MESSAGE_SIZE bytes, cutting off what does not fit.
void AppendMessage(char* message, std::string_view format, std::initializer_list<Printable> arguments = {});

}  // namespace nnacl

#endif  // NNACL_CORE_MESSAGE_H_
