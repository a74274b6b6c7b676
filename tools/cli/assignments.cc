#include "cli/assignments.h"

#include <cmath>
#include <cstring>

#include "common/failure.h"

namespace linnet::tools {
namespace {

// An integer may be written as 2.0 or 1e3, where that is exact.
template <typename T>
std::optional<T> ParseElement(std::string_view text, linnet_dtype dtype) {
  if (const std::optional<T> number = ParseNumber<T>(text)) return number;
  const double real = ParseNumber<double>(text).value_or(NAN);
  const bool is_negative_zero = real == 0 && std::signbit(real);
  return std::abs(real) < 0x1p53 && CanHold(dtype, real) && !is_negative_zero ? std::optional(static_cast<T>(real))
                                                                              : std::nullopt;
}

template <typename T>
std::optional<Array> ParseElements(const std::vector<std::string>& parts, linnet_dtype dtype) {
  Array numbers(dtype, parts.size() == 1 ? Shape() : Shape{std::ssize(parts)});
  for (size_t i = 0; i < parts.size(); ++i) {
    const std::optional<T> number = ParseElement<T>(parts[i], dtype);
    if (!number) return std::nullopt;
    std::memcpy(&numbers.bytes()[i * sizeof(T)], &*number, sizeof(T));
  }
  return numbers;
}

}  // namespace

std::map<std::string, std::string> ParseAssignments(const std::vector<std::string>& words, std::string_view flag) {
  std::map<std::string, std::string> values;
  for (const std::string& word : words) {
    const size_t equals = word.find('=');
    if (equals == std::string::npos) FailUsage(flag, ": put the input's name and = before ", Quoted(word));
    const std::string name = word.substr(0, equals);
    if (!values.emplace(name, word.substr(equals + 1)).second) FailUsage(flag, " names ", Quoted(name), " twice");
  }
  return values;
}

std::map<std::string, Shape> ParseInputShapes(const std::vector<std::string>& words) {
  constexpr std::string_view kFlag = "--input-shape";
  std::map<std::string, Shape> shapes;
  for (const auto& [name, text] : ParseAssignments(words, kFlag)) shapes[name] = ParseShape(text, kFlag);
  return shapes;
}

std::optional<Array> ParseNumbers(std::string_view text) {
  std::vector<std::string> parts = Split(text, ',');
  for (std::string& part : parts) {
    if (part == "true" || part == "false") part = part == "true" ? "1" : "0";
  }
  if (auto numbers = ParseElements<int64_t>(parts, LINNET_INT64)) return numbers;
  if (auto numbers = ParseElements<uint64_t>(parts, LINNET_UINT64)) return numbers;
  return ParseElements<double>(parts, LINNET_FLOAT64);
}

}  // namespace linnet::tools
