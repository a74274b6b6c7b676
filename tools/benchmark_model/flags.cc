#include "benchmark_model/flags.h"

#include <cmath>
#include <cstdio>

#include "common/command_line.h"

namespace linnet::tools {
namespace {

constexpr const char* kMindSpore = "MindSpore Lite's flags";

// What the two tools let one ask for, and Linnet takes in another form or not at all.
struct Requests {
  int threads = -1;
  bool xnnpack = false;
  std::string provider;
  int bind_mode = 0;
  std::string device = "CPU";
};

void DeclareTensorFlowFlags(CLI::App& app, Flags& flags, Requests& requests) {
  app.add_option("--graph", flags.model, "The .lnt file, or an .onnx, .tflite or .ms file to convert first");
  app.add_option("--plugin", flags.plugins, "Libraries of custom operators: path,path");
  app.add_option("--num_threads", requests.threads, "The most threads of a run; below 1 means 1");
  app.add_option("--num_runs", flags.measured.runs, "The least number of measured runs [50]");
  app.add_option("--min_secs", flags.measured.min_seconds, "The least time of the measured runs [1]");
  app.add_option("--max_secs", flags.max_seconds, "The most time of the warm-up, and of the measured runs [150]");
  app.add_option("--warmup_runs", flags.warmup.runs, "The least number of warm-up runs [1]");
  app.add_option("--warmup_min_secs", flags.warmup.min_seconds, "The least time of the warm-up [0.5]");
  app.add_option("--run_delay", flags.run_delay, "Seconds between runs");
  app.add_option("--run_frequency", flags.run_frequency, "Runs a second; overrides --run_delay");
  app.add_flag("--dry_run", flags.dry_run, "Load the model and its inputs, but do not run it");
  app.add_option("--input_layer", flags.input_names, "The inputs that --input_layer_shape is about: a,b");
  app.add_option("--input_layer_shape", flags.input_shapes, "Their shapes: 1,30:1,10");
  app.add_option("--input_layer_value_range", flags.input_ranges, "Ranges of random values: a,1,2:b,0,254");
  app.add_option("--input_layer_value_files", flags.named_input_files, "Files of raw bytes: a:path,b:path");
  app.add_flag("--use_xnnpack", requests.xnnpack, "The same as --provider=xnnpack");
  app.add_option("--provider", requests.provider, "Whose kernels run")->check(ProviderCheck());
  app.add_flag("--enable_op_profiling", flags.session.profiling, "Print the time and the speed of each call");
  app.add_option("--profiling_output_csv_file", flags.csv_file, "Write that profile as CSV");
  app.add_option("--trace_file", flags.trace_file, "Write the last run as a trace for Perfetto");
  app.add_flag("--report_peak_memory_footprint", flags.report_peak_memory, "Print the peak of resident memory");
  app.add_flag("--verbose", flags.verbose, "Print the settings");
  app.add_option("--benchmark_name", flags.name, "A name to print with the results");
  app.add_option("--output_prefix", flags.output_prefix, "Text to print before the line of timings");
}

void DeclareMindSporeFlags(CLI::App& app, Flags& flags, Requests& requests) {
  app.option_defaults()->group(kMindSpore);
  app.add_option("--modelFile", flags.model, "The model; selects these defaults and that tool's lines");
  app.add_option("--inDataFile", flags.input_files, "Files of raw bytes, one an input: path,path");
  app.add_option("--inputShapes", flags.input_shapes, "A shape for each input: 1,32:1,8");
  app.add_option("--loopCount", flags.measured.runs, "The number of measured runs [10]");
  app.add_option("--warmUpLoopCount", flags.warmup.runs, "The number of warm-up runs [3]");
  app.add_option("--numThreads", requests.threads, "The most threads of a run [2]");
  app.add_flag("--timeProfiling", flags.session.profiling, "The same as --enable_op_profiling");
  app.add_option("--benchmarkDataFile", flags.expected_file, "Expected outputs: lines of name rank sizes, then values");
  app.add_option("--accuracyThreshold", flags.accuracy_threshold, "The most mean bias, in percent [0.5]");
  app.add_option("--cosineDistanceThreshold", flags.cosine_threshold, "The least mean cosine similarity");
  app.add_option("--cpuBindMode", requests.bind_mode, "1 keeps the threads on the big cores");
  app.add_flag("--enableFp16,--allow_fp16", flags.session.float16_arithmetic,
               "Compute in float16, on Arm CPUs that can, and compare that with float32");
  app.add_option("--device", requests.device, "CPU")->check(CLI::IsMember({"CPU"}));
}

void Warn(const std::string& message) { std::fprintf(stderr, "warning: %s\n", message.c_str()); }

void Resolve(const Requests& requests, Flags& flags) {
  if (flags.model.empty()) FailUsage("name a model: --graph=MODEL.lnt");
  if (requests.threads > LINNET_MAX_THREADS) FailUsage("at most ", LINNET_MAX_THREADS, " threads can be used");
  for (const double number : {flags.warmup.min_seconds, flags.measured.min_seconds, flags.max_seconds, flags.run_delay,
                              flags.run_frequency, flags.accuracy_threshold, flags.cosine_threshold}) {
    if (!std::isfinite(number)) FailUsage("times and thresholds are finite numbers");
  }
  flags.session.threads = std::max(requests.threads, 1);
  if (requests.xnnpack) flags.session.provider = "xnnpack";
  if (!requests.provider.empty()) flags.session.provider = requests.provider;
  if (!flags.csv_file.empty() || !flags.trace_file.empty()) flags.session.profiling = true;
  flags.session.big_cores = requests.bind_mode == 1;
  if (flags.session.big_cores) Check(Outcome(linnet_use_big_cores()));
  if (requests.bind_mode != 0 && requests.bind_mode != 1)
    Warn("this --cpuBindMode has no effect; choose CPUs with taskset");
}

}  // namespace

std::optional<Flags> ParseFlags(int argc, char** argv) {
  std::vector<std::string> words(argv + 1, argv + argc);
  // Scripts write --input_layer= for a default, where CLI11 would take the next word as the value.
  std::erase_if(words,
                [](const std::string& word) { return word.starts_with("--") && word.find('=') + 1 == word.size(); });
  const auto names_model_file = [](const std::string& word) { return word.starts_with("--modelFile"); };

  Flags flags;
  Requests requests;
  if (std::any_of(words.begin(), words.end(), names_model_file)) {
    flags = {
        .mindspore = true, .warmup = {3, 0}, .measured = {10, 0}, .max_seconds = std::numeric_limits<double>::max()};
    requests.threads = 2;
  }
  CLI::App app("Measures how fast a Linnet model runs. Flags are written --name=value.", "benchmark_model");
  app.allow_extras()->option_defaults()->take_last();
  DeclareTensorFlowFlags(app, flags, requests);
  DeclareMindSporeFlags(app, flags, requests);
  if (!ParseCommandLine(app, std::move(words))) return std::nullopt;
  for (const std::string& word : app.remaining()) Warn("ignoring the unknown flag " + Quoted(word));
  Resolve(requests, flags);
  return flags;
}

}  // namespace linnet::tools
