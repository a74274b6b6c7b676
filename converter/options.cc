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

Result<CacheType> ParseCacheType(std::string_view name) {
  if (name == "fp32" || name == "fp16") return name == "fp32" ? CacheType::kFloat32 : CacheType::kFloat16;
  if (name == "int8") return CacheType::kInt8;
  return Error(Code::kInvalidInput, "the cache is fp32, fp16 or int8, and not ", Quoted(name));
}

bool AsksForState(const Options& options, const std::string& input) {
  return options.state.contains(input) || (options.auto_state && !NamesOfPresent(input).empty());
}

}  // namespace linnet::converter
