// Reading the values of flags, and writing text for a terminal.
#ifndef TOOLS_COMMON_TEXT_H_
#define TOOLS_COMMON_TEXT_H_

#include <charconv>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "linnet/linnet.h"

namespace linnet::tools {

using Shape = std::vector<int64_t>;

// An empty text has no parts.
std::vector<std::string> Split(std::string_view text, char separator);
std::string_view Trim(std::string_view text);

template <typename T>
std::optional<T> ParseNumber(std::string_view text) {
  text = Trim(text);
  T number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

// Of "1,3,224,224". A size of -1 stands for the declared one. Messages name `flag`.
Shape ParseShape(std::string_view text, std::string_view flag);

[[gnu::format(printf, 1, 2)]] std::string Printf(const char* format, ...);

// "[1,3,224,224]"
std::string ShapeText(std::span<const int64_t> shape);
// "[batch,3,?,?]"
std::string ShapeText(const linnet_value_info& info);
// "float32", or "list of float32".
std::string TypeText(const linnet_value_info& info);
// "1.5 MB"
std::string BytesText(double bytes);

// Prints rows as columns. `alignment` has an 'l' or an 'r' for each column.
using Row = std::vector<std::string>;
void PrintTable(std::string_view alignment, const std::vector<Row>& rows);

}  // namespace linnet::tools

#endif  // TOOLS_COMMON_TEXT_H_
