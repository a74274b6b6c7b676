// What a model needs of a cropped runtime.
#ifndef TOOLS_CLI_CROP_NEEDS_H_
#define TOOLS_CLI_CROP_NEEDS_H_

#include <set>

#include "base/status.h"

namespace linnet::tools {

// Adds the entries that docs/cropping.md describes. None holds a name from the model.
// Returns whether it is a training file.
Result<bool> AddNeeds(const std::string& path, std::set<std::string>& lines);

}  // namespace linnet::tools

#endif  // TOOLS_CLI_CROP_NEEDS_H_
