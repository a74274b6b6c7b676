// linnet convert
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <deque>
#include <filesystem>

#include "cli/assignments.h"
#include "cli/commands.h"
#include "cli/npy.h"

namespace linnet::tools {
namespace {

// On a terminal, one line that is rewritten. In a log, a line a stage, once the work has taken long enough to wonder.
class ProgressLine {
 public:
  ProgressLine() = default;
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() {
    if (terminal_ && !shown_.empty()) std::fputs(kEraseLine, stderr);
  }

  void Show(std::string_view stage, double done) {
    const std::string line = StrCat(Visible(stage), terminal_ ? Printf(" %.0f%%", 100 * done) : "...");
    if (line == shown_ || (!terminal_ && Clock::now() - start_ < std::chrono::seconds(2))) return;
    std::fprintf(stderr, "%s%s%s", terminal_ ? kEraseLine : "", line.c_str(), terminal_ ? "" : "\n");
    shown_ = line;
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr const char* kEraseLine = "\r\033[K";

  bool terminal_ = isatty(STDERR_FILENO) != 0;
  Clock::time_point start_ = Clock::now();
  std::string shown_;
};

converter::NamedTensors ReadTensors(const Words& words, std::string_view flag, std::deque<Array>& owner) {
  converter::NamedTensors tensors;
  for (const auto& [name, text] : ParseAssignments(words, flag)) {
    std::optional<Array> numbers = ParseNumbers(text);
    tensors[name] = owner.emplace_back(numbers ? std::move(*numbers) : ReadNpy(InputFile(text))).view();
  }
  return tensors;
}

std::string ChooseTarget(const ConvertArguments& arguments) {
  std::string target = arguments.target;
  if (target.empty()) target = std::filesystem::path(arguments.source).replace_extension(".lnt");
  if (std::error_code missing; std::filesystem::equivalent(arguments.source, target, missing)) {
    FailUsage(Quoted(target), " is the model itself; give an .onnx file, and another name for the result with -o");
  }
  return target;
}

}  // namespace

void ConvertCommand(const ConvertArguments& arguments) {
  const std::string target = ChooseTarget(arguments);
  std::deque<Array> arrays;
  converter::Options options = arguments.options;
  options.input_shapes = ParseInputShapes(arguments.input_shapes);
  options.input_values = ReadTensors(arguments.input_values, "--input-value", arrays);
  options.check_inputs = ReadTensors(arguments.check_inputs, "--check-input", arrays);
  const converter::Report report = [&] {
    ProgressLine progress;
    if (!arguments.quiet) options.progress = [&](std::string_view stage, double done) { progress.Show(stage, done); };
    return Take(converter::Convert(arguments.source, target, options));
  }();
  if (arguments.quiet) return;
  for (const std::string& note : report.notes) std::printf("note: %s\n", note.c_str());
  if (!report.check.summary.empty()) std::puts(report.check.summary.c_str());
  std::printf("Wrote %s: %s, %zu nodes from %zu.\n", Visible(target).c_str(), BytesText(report.file_size).c_str(),
              report.nodes, report.source_nodes);
}

}  // namespace linnet::tools
