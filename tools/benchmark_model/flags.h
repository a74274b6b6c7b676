// The flags of TensorFlow Lite's benchmark_model and of MindSpore Lite's benchmark, as one set of settings.
#ifndef TOOLS_BENCHMARK_MODEL_FLAGS_H_
#define TOOLS_BENCHMARK_MODEL_FLAGS_H_

#include <optional>
#include <string>

#include "linnet/linnet.hpp"

namespace linnet::tools {

// Runs go on until both the count and the least time are reached, or the most time.
struct Duration {
  int runs;
  double min_seconds;
};

struct Flags {
  std::string model;
  // Paths between commas.
  std::string plugins;
  // Called with --modelFile: that tool's defaults apply, and its lines are printed too.
  bool mindspore = false;
  SessionOptions session;

  Duration warmup{1, 0.5};
  Duration measured{50, 1};
  double max_seconds = 150;
  double run_delay = -1;
  double run_frequency = -1;
  bool dry_run = false;

  // As typed. What they mean depends on the model's inputs.
  std::string input_names;
  std::string input_shapes;
  std::string input_ranges;
  std::string named_input_files;
  std::string input_files;

  std::string expected_file;
  double accuracy_threshold = 0.5;
  // Below -1, the cosine is not checked.
  double cosine_threshold = -1.1;

  std::string csv_file;
  std::string trace_file;
  bool report_peak_memory = false;
  bool verbose = false;
  std::string name;
  std::string output_prefix;
};

// Empty if the command line asked only for help, which is then printed.
std::optional<Flags> ParseFlags(int argc, char** argv);

}  // namespace linnet::tools

#endif  // TOOLS_BENCHMARK_MODEL_FLAGS_H_
