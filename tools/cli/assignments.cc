#include "cli/assignments.h"

#include "common/failure.h"

namespace linnet::tools {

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
  bool whole = true;
  for (std::string& part : parts) {
    if (part == "true" || part == "false") part = part == "true" ? "1" : "0";
    if (!ParseNumber<double>(part)) return std::nullopt;
    whole = whole && ParseNumber<int64_t>(part);
  }
  Array numbers(whole ? LINNET_INT64 : LINNET_FLOAT64, parts.size() == 1 ? Shape() : Shape{std::ssize(parts)});
  for (size_t i = 0; i < parts.size(); ++i) {
    if (whole) {
      numbers.SetInteger(i, *ParseNumber<int64_t>(parts[i]));
    } else {
      numbers.SetReal(i, *ParseNumber<double>(parts[i]));
    }
  }
  return numbers;
}

}  // namespace linnet::tools
