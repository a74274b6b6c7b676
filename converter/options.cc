#include "converter/options.h"

namespace linnet::converter {

std::vector<std::string> NamesOfPresent(const std::string& past) {
  std::vector<std::string> names;
  for (const std::string_view word : {"past_key_values", "past"}) {
    if (const size_t at = past.find(word); at != std::string::npos)
      names.push_back(std::string(past).replace(at, word.size(), "present"));
  }
  return names;
}

bool AsksForState(const Options& options, const std::string& input) {
  return options.state.contains(input) || (options.auto_state && !NamesOfPresent(input).empty());
}

}  // namespace linnet::converter
