// The exception that ends a conversion. Convert turns it into a Status.
#ifndef CONVERTER_IR_FAILURE_H_
#define CONVERTER_IR_FAILURE_H_

#include <exception>

#include "base/status.h"

namespace linnet::converter {

struct Failure : std::exception {
  Failure(Code code, std::string message) : code(code), message(std::move(message)) {}
  const char* what() const noexcept override { return message.c_str(); }

  Code code;
  std::string message;
  // Whether the message names an ONNX node yet.
  bool located = false;
};

// The model is wrong. The importer puts the node's name and operator before the message.
template <typename... Parts>
[[noreturn, gnu::cold]] void Fail(const Parts&... parts) {
  throw Failure(Code::kInvalidModel, StrCat(parts...));
}

// The model may be right, but Linnet cannot convert it.
template <typename... Parts>
[[noreturn, gnu::cold]] void Unsupported(const Parts&... parts) {
  throw Failure(Code::kUnsupported, StrCat(parts...));
}

// The options do not fit the model.
template <typename... Parts>
[[noreturn, gnu::cold]] void BadOption(const Parts&... parts) {
  throw Failure(Code::kInvalidInput, StrCat(parts...));
}

// Runs `action`. The message of its failure begins with `place()`, unless it names a place already.
template <typename Place, typename Action>
decltype(auto) Within(const Place& place, const Action& action) {
  try {
    return action();
  } catch (Failure& failure) {
    if (!std::exchange(failure.located, true)) failure.message = StrCat(place(), ": ", failure.message);
    throw;
  }
}

// Runs `action`. The message of its failure begins with the path.
template <typename Action>
decltype(auto) InFile(const std::string& path, const Action& action) {
  try {
    return action();
  } catch (Failure& failure) {
    failure.message = StrCat(path, ": ", failure.message);
    throw;
  }
}

inline void OrThrow(const Status& status) {
  if (!status.ok()) throw Failure(status.code(), status.message());
}

template <typename T>
T OrThrow(Result<T> result) {
  OrThrow(result.status());
  return std::move(*result);
}

}  // namespace linnet::converter

#endif  // CONVERTER_IR_FAILURE_H_
