// linnet crop
#include <cstdio>
#include <filesystem>

#include "cli/commands.h"
#include "cli/needs.h"
#include "common/files.h"

namespace linnet::tools {

void CropCommand(const CropArguments& arguments) {
  std::set<std::string> lines;
  if (arguments.float16) lines.insert("kernel Halves");
  for (const std::string& path : arguments.models) {
    if (std::error_code absent; std::filesystem::equivalent(path, arguments.target, absent))
      FailUsage("the list would replace the model ", Quoted(path));
    Check(AddNeeds(path, lines));
  }
  std::string text = "# What some models need of Linnet. Build with -DLINNET_OPS=<this file>.\n";
  for (const std::string& line : lines) text += line + "\n";
  if (arguments.target.empty()) {
    std::fputs(text.c_str(), stdout);
  } else {
    WriteFile(arguments.target, text);
  }
}

}  // namespace linnet::tools
