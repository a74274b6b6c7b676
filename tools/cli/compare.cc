// linnet compare
#include <chrono>
#include <cmath>
#include <cstdio>
#include <filesystem>

#include "cli/commands.h"
#include "cli/progress.h"
#include "cli/samples.h"
#include "common/difference.h"
#include "common/json.h"

namespace linnet::tools {
namespace {

class Contestant {
 public:
  Contestant(const std::string& path, bool float16) : name_(Quoted(path)) {
    const std::filesystem::path extension = std::filesystem::path(path).extension();
    if (extension == ".onnx" || extension == ".tflite" || extension == ".ms")
      Take(converter::ConvertToMemory(path, file_, {.check = false}));
    const Model loaded = Take(file_.empty() ? Model::Load(path) : Model::FromBuffer(std::as_bytes(std::span(file_))));
    // With one seed for both, the noise that a model draws does not count as error.
    session_ = Take(Session::Create(loaded, {.float16_arithmetic = float16, .seed = 0}));
    for (size_t i = 0; i < loaded.input_count() + loaded.default_count(); ++i)
      (i < loaded.input_count() ? inputs_ : optional_inputs_).push_back(loaded.input(i));
  }

  const std::string& name() const { return name_; }
  const Model& model() const { return session_.model(); }
  bool uses_float16() const { return session_.uses_float16(); }
  // The fastest, since the first run of each shape also plans.
  double seconds_per_run() const { return seconds_per_run_; }

  void Run(const SampleFolder& samples, size_t index) {
    sample_ = samples.Read(index, inputs_, optional_inputs_);
    const auto check = [&](const Outcome& outcome) {
      if (!outcome) Fail(Quoted(samples.paths()[index]), " does not fit ", name_, ": ", outcome.message());
    };
    for (const linnet_value_info& input : inputs_) {
      if (!sample_.contains(input.name)) Fail(Quoted(samples.paths()[index]), " lacks the input ", Quoted(input.name));
      const TensorView view = sample_.at(input.name).view();
      for (size_t i = 0, count = IsNumeric(view.dtype) ? CountOf(view.dims()) : 0; i < count; ++i) {
        if (std::isnan(RealAt(view, i)))
          Fail(Quoted(samples.paths()[index]), ": the value for ", Quoted(input.name), " has NaN");
      }
      check(session_.SetInput(input.name, view));
    }
    for (size_t i = 0; i < optional_inputs_.size(); ++i) {
      const auto given = sample_.find(optional_inputs_[i].name);
      check(given == sample_.end() ? session_.UseDefault(inputs_.size() + i)
                                   : session_.SetInput(inputs_.size() + i, given->second.view()));
    }
    // The samples are one stream, as for the quantiser. One that does not fit the state begins another.
    const auto start = std::chrono::steady_clock::now();
    if (!session_.Run()) {
      check(session_.ResetState());
      check(session_.Run());
    }
    const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - start;
    seconds_per_run_ = std::min(seconds_per_run_, spent.count());
  }

  TensorView Output(const std::string& name) const { return Take(session_.Output(name)); }

 private:
  std::string name_, file_;
  Session session_;
  std::vector<linnet_value_info> inputs_, optional_inputs_;
  std::map<std::string, Array> sample_;
  double seconds_per_run_ = INFINITY;
};

// Of one output, over the samples.
struct Tally {
  void Add(const TensorView& reference, const TensorView& other, const std::string& sample) {
    const auto [error, cosine] = MeasureDifference(reference, other);
    errors += error;
    cosines += cosine;
    worst_cosine = std::min(worst_cosine, cosine);
    if (error > worst_error) std::tie(worst_error, worst_sample) = std::pair(error, sample);
  }

  std::string name;
  double errors = 0, cosines = 0, worst_error = -1, worst_cosine = 1;
  std::string worst_sample;
};

std::vector<Tally> SharedOutputs(const Contestant& reference, const Contestant& other) {
  std::vector<Tally> tallies;
  for (size_t i = 0; i < reference.model().output_count(); ++i) {
    const linnet_value_info& output = reference.model().output(i);
    if (output.container_count == 0 && IsNumeric(output.dtype) && other.model().FindOutput(output.name))
      tallies.push_back({output.name});
  }
  if (tallies.empty()) Fail(reference.name(), " and ", other.name(), " have no numeric output of the same name");
  return tallies;
}

void Print(const std::vector<Tally>& tallies, size_t samples, double speedup, bool as_json) {
  const auto count = static_cast<double>(samples);
  std::vector<Row> rows{{"output", "mean error", "worst error", "mean cosine", "worst cosine", "worst sample"}};
  Json outputs = Json::array();
  for (const Tally& tally : tallies) {
    rows.push_back({Visible(tally.name), Printf("%.3g", tally.errors / count), Printf("%.3g", tally.worst_error),
                    Printf("%.6f", tally.cosines / count), Printf("%.6f", tally.worst_cosine),
                    Visible(tally.worst_sample)});
    outputs.push_back({{"name", tally.name},
                       {"mean_error", tally.errors / count},
                       {"worst_error", tally.worst_error},
                       {"mean_cosine", tally.cosines / count},
                       {"worst_cosine", tally.worst_cosine},
                       {"worst_sample", tally.worst_sample}});
  }
  if (as_json) {
    std::puts(JsonText({{"samples", samples}, {"outputs", outputs}, {"speedup", speedup}}, 2).c_str());
    return;
  }
  PrintTable("lrrrrl", rows);
  std::printf("Over %zu sample(s). An error is the L2 norm of the difference over that of the first model's output.\n",
              samples);
  std::printf("On one thread, the second model's fastest run is %.2f times as fast as the first one's.\n", speedup);
}

}  // namespace

void CompareCommand(const CompareArguments& arguments) {
  if (arguments.second.empty() && !arguments.float16) FailUsage("name a second model, or give --float16");
  const SampleFolder samples(arguments.data, arguments.image);
  const auto note = [&](const char* text) { std::fprintf(arguments.json ? stderr : stdout, "note: %s\n", text); };
  if (!samples.note().empty()) note(samples.note().c_str());
  Contestant reference(arguments.first, false),
      other(arguments.second.empty() ? arguments.first : arguments.second, arguments.float16);
  const bool could_use_float16 = other.uses_float16();
  std::vector<Tally> tallies = SharedOutputs(reference, other);
  const size_t count = samples.paths().size();
  {
    ProgressLine progress;
    for (size_t i = 0; i < count; ++i) {
      progress.Show("compare", static_cast<double>(i) / static_cast<double>(count));
      reference.Run(samples, i);
      other.Run(samples, i);
      for (Tally& tally : tallies)
        tally.Add(reference.Output(tally.name), other.Output(tally.name), samples.paths()[i]);
    }
  }
  if (arguments.float16 && !other.uses_float16()) note(WhyNotFloat16(could_use_float16));
  Print(tallies, count, reference.seconds_per_run() / other.seconds_per_run(), arguments.json);
}

}  // namespace linnet::tools
