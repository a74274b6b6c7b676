// linnet convert, and what linnet quantize shares with it.
#include <cstdio>
#include <deque>
#include <filesystem>

#include "cli/assignments.h"
#include "cli/commands.h"
#include "cli/npy.h"
#include "cli/progress.h"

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

}  // namespace

std::string TargetOf(const ConvertArguments& arguments) {
  std::string target = arguments.target;
  if (target.empty()) target = std::filesystem::path(arguments.source).replace_extension(".lnt");
  if (std::error_code missing; std::filesystem::equivalent(arguments.source, target, missing)) {
    FailUsage(Quoted(target), " is the model itself; give an .onnx file, and another name for the result with -o");
  }
  return target;
}

converter::Report Convert(const ConvertArguments& arguments) {
  const std::string target = TargetOf(arguments);
  std::deque<Array> arrays;
  converter::Options options = arguments.options;
  options.input_shapes = ParseInputShapes(arguments.input_shapes);
  options.input_values = ReadTensors(arguments.input_values, "--input-value", arrays);
  options.check_inputs = ReadTensors(arguments.check_inputs, "--check-input", arrays);
  ReadStatePairs(arguments.state, options);
  ProgressLine progress;
  if (!arguments.quiet) options.progress = [&](std::string_view stage, double done) { progress.Show(stage, done); };
  return Take(converter::Convert(arguments.source, target, options));
}

void PrintOutcome(const ConvertArguments& arguments, const converter::Report& report) {
  if (arguments.quiet) return;
  for (const std::string& note : report.notes) std::printf("note: %s\n", note.c_str());
  if (!report.check.summary.empty()) std::puts(report.check.summary.c_str());
  std::printf("Wrote %s: %s, %zu nodes from %zu.\n", Visible(TargetOf(arguments)).c_str(),
              BytesText(report.file_size).c_str(), report.nodes, report.source_nodes);
}

void ConvertCommand(const ConvertArguments& arguments) { PrintOutcome(arguments, Convert(arguments)); }

}  // namespace linnet::tools
