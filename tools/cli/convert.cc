// linnet convert, and what linnet quantize shares with it.
#include <cstdio>
#include <deque>
#include <filesystem>

#include "cli/assignments.h"
#include "cli/commands.h"
#include "cli/npy.h"
#include "cli/progress.h"
#include "cli/samples.h"
#include "converter/import/external_data.h"

namespace linnet::tools {
namespace {

converter::NamedTensors ReadTensors(const Words& words, std::string_view flag, std::deque<Array>& owner) {
  converter::NamedTensors tensors;
  for (const auto& [name, text] : ParseAssignments(words, flag)) {
    std::optional<Array> numbers = ParseNumbers(text);
    tensors[name] = owner.emplace_back(numbers ? std::move(*numbers) : ReadNpy(InputFile(text))).view();
  }
  return tensors;
}

void ReadStatePairs(Words words, converter::Options& options) {
  options.auto_state = std::erase(words, "auto") > 0;
  options.state = ParseAssignments(words, "--state");
}

// A folder's name keeps its dots, as in Qwen2.5-0.5B.
std::string NameBeside(const std::string& source, const std::string& extension) {
  std::error_code absent;
  if (!std::filesystem::is_directory(source, absent))
    return std::filesystem::path(source).replace_extension(extension).string();
  return std::filesystem::canonical(source, absent).string() + extension;
}

void GuardConversion(const ConvertArguments& arguments, const std::string& report, OverwriteGuard& guard) {
  const std::string target = TargetOf(arguments);
  guard.AddInput("the model itself", arguments.source);
  converter::GuardExternalData(arguments.source, {target, report}, guard);
  const auto add_files = [&](const Words& words, std::string_view flag) {
    for (const auto& [name, text] : ParseAssignments(words, flag)) {
      if (!ParseNumbers(text)) guard.AddInput(StrCat("the ", flag, " of ", Quoted(name)), text);
    }
  };
  add_files(arguments.input_values, "--input-value");
  add_files(arguments.check_inputs, "--check-input");
  CheckGuard(guard.AddOutput("the result", target, FileKind::kLinnetModel));
  CheckGuard(guard.AddOutput("the report", report));
}

}  // namespace

std::string TargetOf(const ConvertArguments& arguments) {
  if (!arguments.target.empty()) return arguments.target;
  return NameBeside(arguments.source, ".lnt");
}

void PrepareOutputs(QuantizeArguments& arguments, OverwriteGuard& guard) {
  ConvertArguments& convert = arguments.convert;
  // The plain name is the float model's.
  if (convert.target.empty()) convert.target = NameBeside(convert.source, "." + arguments.mode + ".lnt");
  if (!arguments.calibration.empty()) {
    const SampleFolder samples(arguments.calibration, arguments.image);
    for (const std::string& path : samples.paths()) guard.AddInput("a sample", path);
  }
  GuardConversion(convert, arguments.report, guard);
}

converter::Report Convert(const ConvertArguments& arguments, std::string* file) {
  std::deque<Array> arrays;
  converter::Options options = arguments.options;
  options.input_shapes = ParseInputShapes(arguments.input_shapes);
  options.input_values = ReadTensors(arguments.input_values, "--input-value", arrays);
  options.check_inputs = ReadTensors(arguments.check_inputs, "--check-input", arrays);
  ReadStatePairs(arguments.state, options);
  ProgressLine progress;
  if (!arguments.quiet) options.progress = [&](std::string_view stage, double done) { progress.Show(stage, done); };
  return Take(file ? converter::ConvertToMemory(arguments.source, *file, options)
                   : converter::Convert(arguments.source, TargetOf(arguments), options));
}

void PrintOutcome(const ConvertArguments& arguments, const converter::Report& report) {
  if (arguments.quiet) return;
  for (const std::string& note : report.notes) std::printf("note: %s\n", note.c_str());
  if (!report.check.summary.empty()) std::puts(report.check.summary.c_str());
  std::printf("Wrote %s: %s, %zu nodes from %zu.\n", Visible(TargetOf(arguments)).c_str(),
              BytesText(report.file_size).c_str(), report.nodes, report.source_nodes);
}

void ConvertCommand(const ConvertArguments& arguments, OverwriteGuard& guard) {
  GuardConversion(arguments, "", guard);
  PrintOutcome(arguments, Convert(arguments));
}

}  // namespace linnet::tools
