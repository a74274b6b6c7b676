#include "common/text.h"

#include <cstdarg>
#include <cstdio>

#include "common/failure.h"

namespace linnet::tools {

std::vector<std::string> Split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (size_t start = 0; !text.empty() && start <= text.size();) {
    const size_t end = std::min(text.find(separator, start), text.size());
    parts.emplace_back(text.substr(start, end - start));
    start = end + 1;
  }
  return parts;
}

std::string_view Trim(std::string_view text) {
  constexpr std::string_view kSpaces = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kSpaces), text.size()));
  return text.substr(0, text.find_last_not_of(kSpaces) + 1);
}

Shape ParseShape(std::string_view text, std::string_view flag) {
  Shape shape;
  for (const std::string& part : Split(text, ',')) {
    const std::optional<int64_t> size = ParseNumber<int64_t>(part);
    if (!size || *size < -1) FailUsage(flag, ": ", Quoted(text), " is no shape; write it like 1,3,224,224");
    shape.push_back(*size);
  }
  return shape;
}

std::string Printf(const char* format, ...) {
  std::va_list arguments;
  va_start(arguments, format);
  std::string text(std::vsnprintf(nullptr, 0, format, arguments), '\0');
  va_end(arguments);
  va_start(arguments, format);
  std::vsnprintf(text.data(), text.size() + 1, format, arguments);
  va_end(arguments);
  return text;
}

std::string ShapeText(std::span<const int64_t> shape) {
  std::string sizes;
  for (const int64_t size : shape) sizes += StrCat(sizes.empty() ? "" : ",", size);
  return StrCat("[", sizes, "]");
}

std::string ShapeText(const linnet_value_info& info) {
  if (info.rank < 0) return "[...]";
  std::string sizes;
  for (int axis = 0; axis < info.rank; ++axis) {
    const std::string symbol = info.symbols[axis] != nullptr ? Visible(info.symbols[axis]) : "?";
    sizes += StrCat(axis > 0 ? "," : "", info.shape[axis] < 0 ? symbol : std::to_string(info.shape[axis]));
  }
  return StrCat("[", sizes, "]");
}

std::string TypeText(const linnet_value_info& info) {
  std::string text;
  for (const linnet_container container : std::span(info.containers, info.container_count)) {
    text += container == LINNET_CONTAINER_LIST ? "list of " : "optional ";
  }
  return text + linnet_dtype_name(info.dtype);
}

std::string BytesText(double bytes) {
  if (bytes < 1e3) return Printf("%.0f B", bytes);
  return bytes < 1e6 ? Printf("%.1f kB", bytes / 1e3) : Printf("%.1f MB", bytes / 1e6);
}

void PrintTable(std::string_view alignment, const std::vector<Row>& rows) {
  std::vector<int> widths(alignment.size());
  for (const Row& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], static_cast<int>(row[i].size()));
  }
  for (const Row& row : rows) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) {
      line += Printf("  %*s", alignment[i] == 'l' ? -widths[i] : widths[i], row[i].c_str());
    }
    std::puts(line.erase(line.find_last_not_of(' ') + 1).c_str());
  }
}

}  // namespace linnet::tools
