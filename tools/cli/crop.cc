// linnet crop
#include "nnacl/core/crop.h"

#include <cstdio>
#include <filesystem>
#include <random>

#include "cli/commands.h"
#include "cli/crop/needs.h"
#include "common/files.h"
#include "linnet/trainer.hpp"

namespace linnet::tools {
namespace {

// The passes have run in full only on the file that a trainer exports, so that one may have other operators.
void AddNeedsOfExport([[maybe_unused]] const std::string& path, [[maybe_unused]] std::set<std::string>& lines) {
#if NNACL_TRAINING
  const std::filesystem::path exported =
      std::filesystem::temp_directory_path() / StrCat("linnet-crop-", std::random_device()(), ".lnt");
  Check(Take(Trainer::Create(Take(Model::Load(path)))).Export(exported.string()));
  const Result<bool> added = AddNeeds(exported.string(), lines);
  std::filesystem::remove(exported);
  Check(added.status());
#endif
}

}  // namespace

void CropCommand(const CropArguments& arguments) {
  OverwriteGuard guard;
  for (const std::string& path : arguments.models) guard.AddInput("one of the models", path);
  CheckGuard(guard.AddOutput("the list", arguments.target));
  std::set<std::string> lines;
  if (arguments.float16) lines.insert("kernel Halves");
  for (const std::string& path : arguments.models) {
    if (Take(AddNeeds(path, lines))) AddNeedsOfExport(path, lines);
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
