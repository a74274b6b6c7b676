#include "converter/emit/standalone/text.h"

#include <charconv>
#include <cmath>

namespace linnet::standalone {
namespace {

constexpr size_t kColumns = 120;

}  // namespace

std::string CommentText(std::string_view text) {
  constexpr size_t kMaxLength = 70;
  std::string safe(text.substr(0, kMaxLength));
  std::ranges::replace_if(
      safe, [](char c) { return c < ' ' || c > '~' || c == '\\' || c == '?' || c == '*'; }, '_');
  return text.size() > kMaxLength ? safe + "..." : safe;
}

std::string TypeText(const Tensor& tensor) {
  std::vector<std::string> sizes;
  for (const int64_t size : nnacl::ShapeOf(tensor)) sizes.push_back(std::to_string(size));
  return StrCat(nnacl::NameOf(tensor.dtype()), " [", Joined(sizes, ","), "]");
}

std::string FloatLiteral(float number) {
  if (std::isnan(number)) return "__builtin_nanf(\"\")";
  if (std::isinf(number)) return number > 0 ? "__builtin_inff()" : "-__builtin_inff()";
  std::array<char, 32> digits{};
  std::string text(digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr);
  return text + (text.find_first_of(".e") == std::string::npos ? ".0F" : "F");
}

void AppendByteLiterals(Bytes bytes, std::string& text) {
  const auto is_digit = [&](size_t i) {
    return i < bytes.size() && bytes[i] >= std::byte{'0'} && bytes[i] <= std::byte{'9'};
  };
  size_t i = 0;
  do {
    const size_t limit = text.size() + kColumns - 6;
    for (text += "\n    \""; i < bytes.size() && text.size() < limit; ++i) {
      const auto byte = std::to_integer<unsigned>(bytes[i]);
      if (byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\' && byte != '?') {
        text += static_cast<char>(byte);
        continue;
      }
      text += '\\';
      for (int shift = byte >= 64 || is_digit(i + 1) ? 6 : byte >= 8 ? 3 : 0; shift >= 0; shift -= 3)
        text += static_cast<char>('0' + (byte >> shift & 7));
    }
    text += '"';
  } while (i < bytes.size());
}

std::string Joined(std::span<const std::string> parts, std::string_view separator) {
  std::string text;
  for (const std::string& part : parts) text.append(&part == parts.data() ? "" : separator).append(part);
  return text;
}

std::string Wrapped(std::string_view statement, size_t indent) {
  std::string text;
  for (size_t margin = indent; !statement.empty(); margin = indent + 4) {
    const size_t room = kColumns - std::min(margin, kColumns / 2);
    size_t length = statement.size() <= room ? statement.npos : statement.rfind(", ", room - 1);
    if (statement.size() > room && length == statement.npos) length = statement.find(", ");
    length = length == statement.npos ? statement.size() : length + 1;
    text.append(margin, ' ').append(statement.substr(0, length)) += '\n';
    statement.remove_prefix(std::min(length + 1, statement.size()));
  }
  return text;
}

std::string UpperCase(std::string text) {
  for (char& c : text) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
  return text;
}

}  // namespace linnet::standalone
