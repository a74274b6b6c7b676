// linnet compile
#include "converter/emit/standalone/compile.h"

#include <cstdio>
#include <filesystem>
#include <fstream>
#include <set>

#include "cli/assignments.h"
#include "cli/commands.h"
#include "common/files.h"
#include "common/text.h"

namespace linnet::tools {
namespace {

namespace fs = std::filesystem;

// It names the files of an earlier run, which alone may be replaced.
constexpr std::string_view kManifest = "linnet-files.txt";

std::set<std::string> EarlierFiles(const fs::path& folder) {
  std::error_code absent;
  if (!fs::exists(folder, absent)) return {};
  if (!fs::is_directory(folder, absent)) Fail(Quoted(folder.string()), " is no folder");
  std::set<std::string> listed{std::string(kManifest)}, found;
  std::ifstream manifest(folder / kManifest);
  for (std::string line; std::getline(manifest, line);) listed.emplace(Trim(line));
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.is_directory() && !entry.is_symlink()) continue;
    const std::string path = entry.path().lexically_relative(folder).generic_string();
    if (!listed.contains(path) || entry.is_symlink())
      Fail("the folder ", Quoted(folder.string()), " holds ", Quoted(path),
           ", which `linnet compile` did not write; name a new or an empty folder");
    found.insert(path);
  }
  return found;
}

// The manifest comes first and last, so that the next run can replace whatever a failed one leaves.
void WriteFolder(const fs::path& folder, const std::map<std::string, std::string>& files) {
  const std::set<std::string> earlier = EarlierFiles(folder);
  std::string own, stale;
  for (const auto& [path, text] : files) own += path + "\n";
  for (const std::string& path : earlier) stale += path + "\n";
  fs::create_directories(folder);
  WriteFile((folder / kManifest).string(), own + stale);
  for (const auto& [path, text] : files) {
    fs::create_directories((folder / path).parent_path());
    WriteFile((folder / path).string(), text);
  }
  for (const std::string& path : earlier) {
    if (!files.contains(path) && path != kManifest) fs::remove(folder / path);
  }
  WriteFile((folder / kManifest).string(), own);
}

void PrintNeeds(const std::string& folder, const standalone::Compiled& compiled) {
  std::printf("Wrote %zu files to %s.\n", compiled.files.size() + 1, Visible(folder).c_str());
  std::printf("Flash: %zu bytes of weights, and an estimated %s of code on Cortex-M4.\n", compiled.weight_bytes,
              BytesText(static_cast<double>(compiled.code_bytes)).c_str());
  std::printf("RAM: %zu bytes of inputs and outputs, a few KB of stack, and the arena:\n",
              compiled.input_and_output_bytes);
  std::vector<Row> rows{{"  CPU", "bytes", "peak at"}};
  for (const auto& [cpus, arena, peak] : compiled.footprints)
    rows.push_back({"  " + cpus, std::to_string(arena), peak});
  PrintTable("lrl", rows);
}

}  // namespace

void CompileCommand(const CompileArguments& arguments) {
  const ConvertArguments& convert = arguments.convert;
  Check(standalone::CheckName(arguments.name));
  // Early, so that it is refused before the conversion.
  EarlierFiles(convert.target);
  standalone::CompileOptions options{arguments.name};
  std::optional<std::string> converted;
  if (KindOfFile(convert.source) == FileKind::kLinnetModel) {
    if (arguments.has_conversion_options) Fail("a .lnt file is converted already, and takes only --input-shape");
    options.input_shapes = ParseInputShapes(convert.input_shapes);
  } else {
    Convert(convert, &converted.emplace());
  }
  const standalone::Compiled compiled = Take(standalone::Compile(convert.source, converted, options));
  WriteFolder(convert.target, compiled.files);
  if (!convert.quiet) PrintNeeds(convert.target, compiled);
}

}  // namespace linnet::tools
