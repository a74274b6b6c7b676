// Errors as values, for every layer that may allocate.
#ifndef BASE_STATUS_H_
#define BASE_STATUS_H_

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

namespace linnet {

// The values of linnet_status.
enum class Code {
  kOk,
  kInvalidArgument,
  kFile,
  kInvalidModel,
  kInvalidInput,
  kUnsupported,
  kOutOfMemory,
  kInternal,
  kOverLimit,
  kCancelled,
  kNotFinite,
};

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

// A borrowed string, or a number. Messages are many, so one function joins them all.
class Piece {
 public:
  template <typename Part>
  [[gnu::always_inline]] Piece(const Part& part) {
    static_assert(!std::is_same_v<Part, char>);
    if constexpr (std::is_convertible_v<const Part&, const char*>) {
      part_ = static_cast<const char*>(part);
      append_ = Append<char>;
    } else {
      part_ = &part;
      append_ = Append<Part>;
    }
  }

  void AppendTo(std::string& text) const { append_(text, part_); }

 private:
  template <typename Part>
  static void Append(std::string& text, const void* erased) {
    const auto* part = static_cast<const Part*>(erased);
    if constexpr (std::is_same_v<Part, char>) {
      text += part;
    } else if constexpr (std::is_arithmetic_v<Part>) {
      text += std::to_string(*part);
    } else {
      text += std::string_view(*part);
    }
  }

  const void* part_;
  void (*append_)(std::string& text, const void* erased);
};

std::string JoinPieces(std::initializer_list<Piece> pieces);
[[gnu::cold]] Status JoinError(Code code, std::initializer_list<Piece> pieces);

// Joins strings and numbers.
template <typename... Parts>
[[gnu::always_inline]] inline std::string StrCat(const Parts&... parts) {
  return JoinPieces({parts...});
}

template <typename... Parts>
[[gnu::always_inline]] inline Status Error(Code code, const Parts&... parts) {
  return JoinError(code, {parts...});
}

// A user's name for something, in quotes, with control characters escaped and the middle of a very long one left out.
std::string Quoted(std::string_view name);
// The same without the quotes.
std::string Visible(std::string_view name);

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

#endif  // BASE_STATUS_H_
