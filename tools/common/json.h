// JSON as the programs write it.
#ifndef TOOLS_COMMON_JSON_H_
#define TOOLS_COMMON_JSON_H_

#include <nlohmann/json.hpp>

namespace linnet::tools {

using Json = nlohmann::ordered_json;

// A model's names need not be UTF-8, which JSON must be. In ASCII, none of them can steer a terminal.
inline std::string JsonText(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', true, Json::error_handler_t::replace);
}

}  // namespace linnet::tools

#endif  // TOOLS_COMMON_JSON_H_
