// What both programs need of CLI11. It is slow to compile, so one file of each program includes this.
#ifndef TOOLS_COMMON_COMMAND_LINE_H_
#define TOOLS_COMMON_COMMAND_LINE_H_

#include <CLI/CLI.hpp>

#include "common/failure.h"

namespace linnet::tools {

inline CLI::Validator ProviderCheck() { return CLI::IsMember({"native", "xnnpack", "reference"}); }

// False if the words asked only for help or the version, which is then printed.
inline bool ParseCommandLine(CLI::App& app, std::vector<std::string> words) {
  app.set_version_flag("--version", linnet_version());
  std::reverse(words.begin(), words.end());
  try {
    app.parse(words);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return false;
  } catch (const CLI::ParseError& error) {
    FailUsage(error.what(), "; see --help");
  }
  return true;
}

}  // namespace linnet::tools

#endif  // TOOLS_COMMON_COMMAND_LINE_H_
