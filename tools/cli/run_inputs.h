// The inputs of `linnet run`.
#ifndef TOOLS_CLI_RUN_INPUTS_H_
#define TOOLS_CLI_RUN_INPUTS_H_

#include "cli/commands.h"

namespace linnet::tools {

struct RunInputs {
  // By the index of the input. Those that keep their defaults are left out.
  std::map<size_t, Array> arrays;
  bool has_image = false;
};

// The guard learns of each file.
RunInputs ReadInputs(const Model& model, const RunArguments& arguments, OverwriteGuard& guard);

}  // namespace linnet::tools

#endif  // TOOLS_CLI_RUN_INPUTS_H_
