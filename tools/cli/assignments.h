// Arguments of the form NAME=VALUE.
#ifndef TOOLS_CLI_ASSIGNMENTS_H_
#define TOOLS_CLI_ASSIGNMENTS_H_

#include <map>

#include "common/array.h"

namespace linnet::tools {

// Values by name. A name ends at the first '='. Messages name `flag`.
std::map<std::string, std::string> ParseAssignments(const std::vector<std::string>& words, std::string_view flag);

std::map<std::string, Shape> ParseInputShapes(const std::vector<std::string>& words);

// Of "16000", "0.5,1" or "true": a scalar or a vector, of the first of int64, uint64 and float64 that holds them all.
// Empty if the text is not such a list.
std::optional<Array> ParseNumbers(std::string_view text);

}  // namespace linnet::tools

#endif  // TOOLS_CLI_ASSIGNMENTS_H_
