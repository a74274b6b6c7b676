#include "cli/limits.h"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <map>

#include "common/failure.h"
#include "common/text.h"

namespace linnet::tools {
namespace {

bool IsInRange(double number) { return number >= 1 && number <= 0x1p63; }

}  // namespace

uint64_t ParseCount(std::string_view text, std::string_view flag) {
  const double count = ParseNumber<double>(text).value_or(0);
  // "1.000" may mean a thousand.
  if (!IsInRange(count) || count != std::floor(count) || text.find('.') != std::string_view::npos)
    FailUsage(flag, ": ", Quoted(text), " is no count above 0; write it like 5000 or 1e6");
  return static_cast<uint64_t>(count);
}

uint64_t ParseSize(std::string_view text, std::string_view flag) {
  const std::map<std::string, double> units{{"", 1},        {"k", 1e3},     {"m", 1e6},     {"g", 1e9},    {"t", 1e12},
                                            {"ki", 0x1p10}, {"mi", 0x1p20}, {"gi", 0x1p30}, {"ti", 0x1p40}};
  const size_t length = text.find_last_of("0123456789") + 1;
  std::string unit(Trim(text.substr(length)));
  std::ranges::transform(unit, unit.begin(), [](unsigned char letter) { return std::tolower(letter); });
  if (unit.ends_with('b')) unit.pop_back();
  const double bytes =
      units.contains(unit) ? ParseNumber<double>(text.substr(0, length)).value_or(0) * units.at(unit) : 0;
  if (!IsInRange(bytes)) FailUsage(flag, ": ", Quoted(text), " is no size above 0; write it like 1.5GB or 512MiB");
  return static_cast<uint64_t>(std::round(bytes));
}

}  // namespace linnet::tools
