// benchmark_model. Scripts parse its lines, so their wording is that of the tools that it stands in for.
#include <cstdio>

#include "base/port/process.h"
#include "benchmark_model/accuracy.h"
#include "benchmark_model/inputs.h"
#include "benchmark_model/profile.h"
#include "benchmark_model/source.h"
#include "common/difference.h"
#include "common/files.h"
#if LINNET_CONVERTER
#include "converter/import/external_data.h"
#endif

namespace linnet::tools {
namespace {

void PrintSamples(const Samples& times) {
  std::printf("count=%zu first=%.0f curr=%.0f min=%.0f max=%.0f avg=%.2f std=%.0f p5=%.0f median=%.0f p95=%.0f\n",
              times.count(), 1e6 * times.first(), 1e6 * times.last(), 1e6 * times.Percentile(0),
              1e6 * times.Percentile(100), 1e6 * times.Mean(), 1e6 * times.Deviation(), 1e6 * times.Percentile(5),
              1e6 * times.Percentile(50), 1e6 * times.Percentile(95));
}

// All but the files of inputs, whose flags only the model can explain.
OverwriteGuard GuardFor(const Flags& flags) {
  OverwriteGuard guard;
  guard.AddInput("the model", flags.model);
  guard.AddInput("the file of expected outputs", flags.expected_file);
  for (const std::string& plugin : Split(flags.plugins, ',')) guard.AddInput("a plug-in", plugin);
#if LINNET_CONVERTER
  converter::GuardExternalData(flags.model, {flags.csv_file, flags.trace_file}, guard);
#endif
  return guard;
}

// It takes a copy, so that the check can be repeated when more inputs are known.
void CheckOutputs(const Flags& flags, OverwriteGuard guard) {
  CheckGuard(guard.AddOutput("the profile", flags.csv_file));
  CheckGuard(guard.AddOutput("the trace", flags.trace_file));
}

void RunOnce(Session& session) {
  // Each run does the same work only if it starts from the same state.
  Check(session.ResetState());
  if (const Outcome outcome = session.Run(); !outcome) {
    Fail(outcome.message(), "\nIf the inputs are the cause, describe them with --input_layer, --input_layer_shape ",
         "and --input_layer_value_range or --input_layer_value_files.");
  }
}

class Benchmark {
 public:
  Benchmark(Flags flags, OverwriteGuard guard)
      : flags_(std::move(flags)), guard_(std::move(guard)), source_(flags_.model) {}

  void Run() {
    if (!flags_.name.empty()) std::printf("Benchmark name: [%s]\n", flags_.name.c_str());
    const std::optional<double> memory_before = MemoryMb("VmHWM:");
    Initialize();
    const std::optional<double> memory_initialized = MemoryMb("VmHWM:");
    SetInputs();
    if (flags_.verbose) PrintSettings();
    const bool could_use_float16 = session_.uses_float16();
    if (!flags_.dry_run) Measure();
    PrintTimings();
    if (const std::optional<double> peak = MemoryMb("VmHWM:"); peak && memory_before && memory_initialized) {
      std::printf("Memory footprint delta from the start of the tool (MB): init=%.3f overall=%.3f\n",
                  *memory_initialized - *memory_before, *peak - *memory_before);
      if (flags_.report_peak_memory) std::printf("Overall peak memory footprint (MB): %.3f\n", *peak);
    }
    std::printf("Tensors and scratch memory (MB): %.3f\n", session_.memory() / (1024.0 * 1024));
    if (flags_.session.profiling && !flags_.dry_run) ReportProfile();
    if (session_.uses_float16() && !flags_.dry_run) CompareWithFloat32();
    if (flags_.session.float16_arithmetic && !session_.uses_float16())
      std::printf("Note: %s.\n", WhyNotFloat16(could_use_float16));
    if (!flags_.expected_file.empty() && !flags_.dry_run) CheckAccuracy(session_, flags_);
    if (flags_.mindspore) std::printf("Run Benchmark %s Success.\n", file_name().c_str());
  }

 private:
  std::string file_name() const { return flags_.model.substr(flags_.model.rfind('/') + 1); }

  void Initialize() {
    const double start = Now();
    session_ = Take(Session::Create(source_.Load(), flags_.session));
    init_seconds_ = Now() - start;
    std::printf("The input model file size (MB): %.6f\n", source_.file_size() / 1e6);
    std::printf("Initialized session in %.3fms.\n", 1e3 * init_seconds_);
    if (flags_.mindspore) std::printf("PrepareTime = %.3f ms\n", 1e3 * init_seconds_);
  }

  void SetInputs() {
    inputs_ = MakeInputs(session_.model(), flags_, guard_);
    CheckOutputs(flags_, guard_);
    for (const auto& [i, array] : inputs_) {
      const linnet_value_info& input = session_.model().input(i);
      Check(session_.SetInput(i, array.view()));
      // The time of a model with open sizes means nothing without them.
      const std::string shape = ShapeText(array.view().dims());
      if (flags_.verbose || shape != ShapeText(input)) {
        std::printf("Input %s, %s %s, has shape %s.\n", Quoted(input.name).c_str(), TypeText(input).c_str(),
                    ShapeText(input).c_str(), shape.c_str());
      }
    }
  }

  void PrintSettings() const {
    std::printf("Linnet %s, tier %s, provider %s, %d threads.\n", linnet_version(), linnet_isa(),
                flags_.session.provider.value_or("default").c_str(), flags_.session.threads);
  }

  Samples RunFor(Duration duration, const std::function<void()>& after) {
    std::printf("Running benchmark for at least %d iterations and at least %g seconds.\n", duration.runs,
                duration.min_seconds);
    std::fflush(stdout);
    Samples times = TimeRuns(
        flags_, duration, [this] { RunOnce(session_); }, after);
    PrintSamples(times);
    return times;
  }

  void Measure() {
    warmup_ = RunFor(flags_.warmup, [] {});
    measured_ =
        RunFor({std::max(flags_.measured.runs, 1), flags_.measured.min_seconds}, [this] { profile_.Add(session_); });
  }

  void CompareWithFloat32() {
    SessionOptions options = flags_.session;
    options.float16_arithmetic = false;
    Session exact = Take(Session::Create(session_.model(), options));
    for (const auto& [i, array] : inputs_) Check(exact.SetInput(i, array.view()));
    const Duration duration{std::max(flags_.measured.runs, 2), flags_.measured.min_seconds};
    const Samples times = TimeRuns(
        flags_, duration, [&] { RunOnce(exact); }, [] {});
    double error = 0;
    for (size_t i = 0; i < exact.model().output_count(); ++i) {
      const TensorView reference = Take(exact.Output(i));
      if (IsNumeric(reference.dtype))
        error = std::max(error, MeasureDifference(reference, Take(session_.Output(i))).error);
    }
    std::printf("float16 is %.2f times as fast as float32, and its largest output error is %.2g on these inputs.\n",
                times.Percentile(50) / measured_.Percentile(50), error);
  }

  void PrintTimings() const {
    std::printf(
        "%sInference timings in us: Init: %.0f, First inference: %.0f, Warmup (avg): %.2f, Inference (avg): %.2f\n",
        flags_.output_prefix.c_str(), 1e6 * init_seconds_, 1e6 * (warmup_.count() > 0 ? warmup_ : measured_).first(),
        1e6 * warmup_.Mean(), 1e6 * measured_.Mean());
    if (!flags_.mindspore) return;
    std::printf("Model = %s, NumThreads = %d, MinRunTime = %f ms, MaxRuntime = %f ms, AvgRunTime = %f ms\n",
                file_name().c_str(), flags_.session.threads, 1e3 * measured_.Percentile(0),
                1e3 * measured_.Percentile(100), 1e3 * measured_.Mean());
  }

  void ReportProfile() const {
    const double peak = linnet_measure_peak_flops();
    const std::vector<ProfileLine> lines = profile_.Lines();
    PrintProfile(lines, peak);
    if (!flags_.csv_file.empty()) WriteFile(flags_.csv_file, ProfileCsv(lines, peak));
    if (!flags_.trace_file.empty()) WriteFile(flags_.trace_file, TraceJson(session_));
  }

  Flags flags_;
  OverwriteGuard guard_;
  ModelSource source_;
  Session session_;
  std::map<size_t, Array> inputs_;
  double init_seconds_ = 0;
  Samples warmup_;
  Samples measured_;
  Profile profile_;
};

}  // namespace
}  // namespace linnet::tools

int main(int argc, char** argv) {
  using namespace linnet::tools;
  return RunProgram([&] {
    std::optional<Flags> flags = ParseFlags(argc, argv);
    if (!flags) return;
    for (const std::string& plugin : Split(flags->plugins, ',')) Check(linnet::LoadPlugin(plugin));
    linnet::OverwriteGuard guard = GuardFor(*flags);
    CheckOutputs(*flags, guard);
    Benchmark(std::move(*flags), std::move(guard)).Run();
  });
}
