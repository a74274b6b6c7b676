#include "converter/quantize/measures.h"

#include <chrono>
#include <cmath>
#include <numeric>

#include "converter/ir/shorthand.h"
#include "converter/quantize/trial.h"
#include "nnacl/ops/common/number.h"

namespace linnet::converter {
namespace {

double At(const nnacl::Tensor& tensor, int64_t index) {
  return tensor.dtype() == DataType_Float32 ? tensor.data<float>()[index] : nnacl::LoadReal(tensor, index);
}

Value SumOfSquares(const Value& x) { return Reduce(nnacl::ReduceMode::kSum, x * x); }

// A model whose calls are timed layer by layer.
class Stopwatch {
 public:
  Stopwatch(const Graph& graph, const Interface& interface, std::span<const Recipe> recipes, const Choice& chosen)
      : trial_(
            graph, interface, [&](Graph& copy) { return Prepare(copy, recipes, chosen); }, true),
        seconds_(recipes.size()) {}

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
  Values Prepare(Graph& copy, std::span<const Recipe> recipes, const Choice& chosen) {
    for (const Layer& layer : LayersOf(copy)) {
      const std::string& name = layers_.emplace(StrCat("\x01", layers_.size()), layers_.size()).first->first;
      layer.node->origin.sources = {std::make_shared<SourceNode>(SourceNode{name})};
    }
    Apply(copy, recipes, chosen);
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

double Measures::Sums::Ratio() const { return error == 0 ? 0 : std::isnan(error) ? INFINITY : std::sqrt(error / norm); }

Measures::Measures(const Graph& graph, const Interface& interface, std::span<const Recipe> recipes,
                   const SampleSet& samples, const Progress& progress)
    : graph_(graph), interface_(interface), recipes_(recipes), samples_(samples), work_(recipes.size(), 1) {
  Trial trial(graph, interface, [&](Graph& copy) {
    const std::vector<Layer> layers = LayersOf(copy);
    Values sums;
    for (size_t i = 0; i < layers.size(); ++i) {
      Node& node = *layers[i].node;
      if (&node.graph() != &copy) continue;
      const Cursor cursor(*std::next(node.position()), {});
      const Value& y = node.output();
      sums.insert(sums.end(), {SumOfSquares(Build(layers[i], recipes[i], false)[0] - y), SumOfSquares(y),
                               Emit(PrimType_Size, {y})});
      layer_sums_[i] = {};
      work_[i] = static_cast<double>(layers[i].weight().tensor().count()) /
                 static_cast<double>(layers[i].weight().tensor().dim(0));
    }
    return sums;
  });
  for (size_t sample = 0; sample < samples.size(); ++sample) {
    progress("measure layers", static_cast<double>(sample) / static_cast<double>(samples.size()));
    samples.Run(sample, trial.session());
    expected_.push_back(trial.Outputs());
    size_t next = 0;
    for (auto& [layer, sums] : layer_sums_) {
      sums.error += At(trial.Added(next++), 0);
      sums.norm += At(trial.Added(next++), 0);
      const double elements = std::max(At(trial.Added(next++), 0), 1.0);
      if (sample == 0) work_[layer] *= elements;
    }
  }
}

std::optional<double> Measures::LayerError(size_t layer) const {
  const auto found = layer_sums_.find(layer);
  return found == layer_sums_.end() ? std::nullopt : std::optional(found->second.Ratio());
}

double Measures::OutputError(const Choice& chosen, size_t most_samples, const Progress& progress) const {
  Trial trial(graph_, interface_, [&](Graph& copy) {
    Apply(copy, recipes_, chosen);
    return Values();
  });
  std::map<size_t, Sums> sums;
  for (size_t sample = 0; sample < std::min(most_samples, samples_.size()); ++sample) {
    if (progress) progress("measure outputs", static_cast<double>(sample) / static_cast<double>(samples_.size()));
    samples_.Run(sample, trial.session());
    const Arrays outputs = trial.Outputs();
    if (outputs.size() != expected_[sample].size()) return INFINITY;
    for (size_t i = 0; i < outputs.size(); ++i) {
      const nnacl::Tensor &got = outputs[i].tensor, &want = expected_[sample][i].tensor;
      if (!IsFloat(want.dtype())) continue;
      if (!nnacl::SameShape(got, want)) return INFINITY;
      Sums& own = sums[i];
      for (int64_t k = 0, count = want.count(); k < count; ++k) {
        const double wanted = At(want, k);
        if (!std::isfinite(wanted)) continue;
        own.error += (At(got, k) - wanted) * (At(got, k) - wanted);
        own.norm += wanted * wanted;
      }
    }
  }
  double worst = 0;
  for (const auto& [output, own] : sums) worst = std::max(worst, own.Ratio());
  return worst;
}

void Measures::Time(const Choice& chosen, QuantizationReport& report) const {
  using Clock = std::chrono::steady_clock;
  Stopwatch before(graph_, interface_, recipes_, Choice(chosen.size())), after(graph_, interface_, recipes_, chosen);
  const Arrays inputs = samples_.Read(0);
  // The two take turns, so that a busy machine slows both. Each runs twice, to find its own weights in the caches.
  constexpr int kFewestRounds = 2, kMostRounds = 20;
  const auto deadline = Clock::now() + std::chrono::milliseconds(500);
  for (int round = 0; round < kFewestRounds || (round < kMostRounds && Clock::now() < deadline); ++round) {
    for (Stopwatch* model : {&before, &before, &after, &after}) model->Run(inputs, work_);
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
