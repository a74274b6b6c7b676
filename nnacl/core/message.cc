#include "nnacl/core/message.h"

#include <cinttypes>
#include <cstdio>
#include <cstring>

#include "base/text.h"

namespace nnacl {
namespace {

struct Appender {
  char* message;

  void operator()(std::string_view text) const {
    const size_t used = std::strlen(message), end = used + text.copy(message + used, NNACL_MESSAGE_SIZE - 1 - used);
    message[end] = '\0';
    // The text may be a model's, and the message may reach a terminal.
    for (size_t i = used; i < end; ++i)
      std::memset(message + i, '?', linnet::ControlCharacterSize({message + i, end - i}));
  }
  void operator()(int64_t number) const { Print("%" PRId64, number); }
  void operator()(double number) const { Print("%g", number); }
  void operator()(Dims dims) const {
    (*this)("[");
    for (size_t i = 0; i < dims.size(); ++i) Print(i == 0 ? "%" PRId64 : ",%" PRId64, dims[i]);
    (*this)("]");
  }
  void operator()(TypeSet dtypes) const {
    if (dtypes.bits == kAnyType.bits) return (*this)("any type");
    for (uint64_t rest = dtypes.bits; rest != 0; rest &= rest - 1) {
      const bool last = (rest & (rest - 1)) == 0;
      if (rest != dtypes.bits) (*this)(last ? " or " : ", ");
      (*this)(NameOf(static_cast<DataType>(__builtin_ctzll(rest))));
    }
  }

  template <typename Number>
  void Print(const char* format, Number number) const {
    const size_t used = std::strlen(message);
    std::snprintf(message + used, NNACL_MESSAGE_SIZE - used, format, number);
  }
};

}  // namespace

void AppendMessage(char* message, std::string_view format, std::initializer_list<Printable> arguments) {
  const Appender append{message};
  for (const Printable& argument : arguments) {
    const size_t gap = format.find("{}");
    if (gap == std::string_view::npos) break;
    append(std::string_view(format.data(), gap));
    std::visit(append, argument.value);
    format.remove_prefix(gap + 2);
  }
  append(format);
}

}  // namespace nnacl
