// The values of the flags that set limits. Messages name `flag`.
#ifndef TOOLS_CLI_LIMITS_H_
#define TOOLS_CLI_LIMITS_H_

#include <cstdint>
#include <string_view>

namespace linnet::tools {

// Of "1000" or "1e6".
uint64_t ParseCount(std::string_view text, std::string_view flag);

// Of "4096", "1.5GB", "2G" or "512 MiB".
uint64_t ParseSize(std::string_view text, std::string_view flag);

}  // namespace linnet::tools

#endif  // TOOLS_CLI_LIMITS_H_
