#include "converter/quantize/timing.h"

#include <chrono>
#include <cmath>
#include <numeric>

#include "converter/quantize/trial.h"

namespace linnet::converter {
namespace {

// A model whose calls are timed layer by layer.
class Stopwatch {
 public:
  Stopwatch(const Graph& graph, const Interface& interface, const FormatPlan& plan)
      : trial_(
            graph, interface, [&](Graph& copy) { return Prepare(copy, plan); }, true),
        seconds_(plan.size()) {}

  // Keeps the fastest run.
  void Run(const Arrays& inputs, std::span<const double> work) {
    api::Session& session = trial_.session();
    OrThrow(RunSession(session, inputs));
    std::vector<double> seconds(seconds_.size());
    double total = 0;
    for (size_t i = 0; i < session.profile_count(); ++i) {
      const linnet_profile_entry& call = session.profile(i);
      total += call.seconds;
      if (const auto layer = layers_.find(call.node); layer != layers_.end()) Share(call, layer->second, work, seconds);
    }
    if (total < total_) std::tie(total_, seconds_) = std::pair(total, seconds);
  }

  double total() const { return total_; }
  double seconds(size_t layer) const { return seconds_[layer]; }
  size_t file_size() const { return trial_.loaded().file_size(); }

 private:
  // What is built from a layer inherits its name, which need not be unique in the source model.
  Values Prepare(Graph& copy, const FormatPlan& plan) {
    for (const Layer& layer : LayersOf(copy)) {
      const std::string& name = layers_.emplace(StrCat("\x01", layers_.size()), layers_.size()).first->first;
      layer.node->origin.sources = {std::make_shared<SourceNode>(SourceNode{name})};
    }
    Apply(copy, plan);
    return {};
  }

  // Layers that run as one call share its time by their arithmetic. The kernel's name lists them, with any pools.
  static void Share(const linnet_profile_entry& call, size_t first, std::span<const double> work,
                    std::vector<double>& seconds) {
    const std::string_view kernel = call.kernel;
    size_t count = 1;
    for (size_t at = kernel.find('+'); at != std::string_view::npos; at = kernel.find('+', at + 1))
      count += !kernel.substr(at).starts_with("+pool") && !kernel.starts_with("widen");
    const std::span<const double> shares = work.subspan(first, std::min(count, work.size() - first));
    const double sum = std::reduce(shares.begin(), shares.end());
    for (size_t i = 0; i < shares.size(); ++i) seconds[first + i] += call.seconds * shares[i] / sum;
  }

  std::map<std::string, size_t, std::less<>> layers_;
  Trial trial_;
  std::vector<double> seconds_;
  double total_ = INFINITY;
};

}  // namespace

void TimeLayers(const Graph& graph, const Interface& interface, const FormatPlan& plan, const Arrays& inputs,
                std::span<const LayerMeasure> measures, QuantizationReport& report) {
  using Clock = std::chrono::steady_clock;
  Stopwatch before(graph, interface, FormatPlan(plan.size())), after(graph, interface, plan);
  std::vector<double> work;
  for (const LayerMeasure& measure : measures) work.push_back(std::max(measure.products, 1.0));
  // The two take turns, so that a busy machine slows both. Each runs twice, to find its own weights in the caches.
  constexpr int kMinRounds = 2, kMaxRounds = 20;
  const auto deadline = Clock::now() + std::chrono::milliseconds(500);
  for (int round = 0; round < kMinRounds || (round < kMaxRounds && Clock::now() < deadline); ++round) {
    for (Stopwatch* model : {&before, &before, &after, &after}) model->Run(inputs, work);
  }
  report.bytes_before = before.file_size();
  report.seconds_before = before.total();
  report.seconds_after = after.total();
  for (size_t i = 0; i < report.layers.size(); ++i) {
    report.layers[i].seconds_before = before.seconds(i);
    report.layers[i].seconds_after = after.seconds(i);
  }
}

}  // namespace linnet::converter
