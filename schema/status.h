// Errors as values, for every layer that may allocate.
#ifndef SCHEMA_STATUS_H_
#define SCHEMA_STATUS_H_

#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

namespace linnet {

// The values of linnet_status.
enum class Code { kOk, kInvalidArgument, kFile, kInvalidModel, kInvalidInput, kUnsupported, kOutOfMemory, kInternal };

class [[nodiscard]] Status {
 public:
  Status() = default;
  Status(Code code, std::string message) : code_(code), message_(std::move(message)) {}

  bool ok() const { return code_ == Code::kOk; }
  Code code() const { return code_; }
  const std::string& message() const { return message_; }

 private:
  Code code_ = Code::kOk;
  std::string message_;
};

// A value, or the reason why there is none.
template <typename T>
class [[nodiscard]] Result {
 public:
  Result(T value) : value_(std::move(value)) {}
  Result(Status status) : status_(std::move(status)) {}

  bool ok() const { return value_.has_value(); }
  const Status& status() const { return status_; }
  T& operator*() { return *value_; }
  T* operator->() { return &*value_; }

 private:
  std::optional<T> value_;
  Status status_;
};

// Joins strings and numbers.
template <typename... Parts>
std::string StrCat(const Parts&... parts) {
  std::string text;
  const auto append = [&text]<typename Part>(const Part& part) {
    if constexpr (std::is_arithmetic_v<Part>) {
      text += std::to_string(part);
    } else {
      text += std::string_view(part);
    }
  };
  (append(parts), ...);
  return text;
}

template <typename... Parts>
[[gnu::cold, gnu::noinline]] Status Error(Code code, const Parts&... parts) {
  return {code, StrCat(parts...)};
}

// A user's name for something, in quotes, with control characters escaped and the middle of a very long one left out.
std::string Quoted(std::string_view name);

}  // namespace linnet

#define LINNET_TRY(expression)                                            \
  do {                                                                    \
    if (::linnet::Status tried = (expression); !tried.ok()) return tried; \
  } while (false)

#define LINNET_JOIN_TOKENS(a, b) a##b
#define LINNET_JOIN(a, b) LINNET_JOIN_TOKENS(a, b)
// LINNET_ASSIGN(auto file, Open(path));
#define LINNET_ASSIGN(target, expression)                                                 \
  auto LINNET_JOIN(result, __LINE__) = (expression);                                      \
  if (!LINNET_JOIN(result, __LINE__).ok()) return LINNET_JOIN(result, __LINE__).status(); \
  target = std::move(*LINNET_JOIN(result, __LINE__))

#endif  // SCHEMA_STATUS_H_
