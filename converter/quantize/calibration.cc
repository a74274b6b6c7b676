#include "converter/quantize/calibration.h"

#include <cmath>
#include <ranges>
#include <unordered_set>

#include "converter/ir/rewrite/pattern.h"
#include "converter/quantize/trial.h"
#include "nnacl/ops/common/attributes.h"
#include "nnacl/ops/nn/linear.h"

namespace linnet::converter {
namespace {

// An input of a layer.
struct Site {
  size_t layer, input;
};

class Calibrator {
 public:
  Calibrator(Graph& graph, bool finds_codings) : layers_(LayersOf(graph)) {
    for (const Layer& layer : layers_) {
      if (layer.can_calibrate) readers_.insert(layer.node);
    }
    // Backwards, since a residual is worth rounding only if the sum is, and only if it never is a float.
    for (size_t i = layers_.size(); i-- > 0;) {
      const Node& node = *layers_[i].node;
      if (!layers_[i].can_calibrate) continue;
      Observe({i, 0});
      const Value& residual = node.input(nnacl::kLayerResidual);
      if (!finds_codings || !residual || !WriterOf(residual) || !IsOnlyForLayers(residual)) continue;
      const bool is_input = std::ranges::any_of(residual->uses, [](const Use& use) { return use.index == 0; });
      if (is_input || (calibration_.contains(node.output().get()) && IsOnlyForLayers(node.output())))
        Observe({i, nnacl::kLayerResidual}).serves_residuals = true;
    }
  }

  // The tensors to observe, in a copy of the graph.
  Values Watched(Graph& copy) const {
    const std::vector<Layer> layers = LayersOf(copy);
    Values values;
    for (const Site& site : sites_) values.push_back(layers[site.layer].node->input(site.input));
    return values;
  }

  void Measure(const Trial& trial) {
    for (size_t i = 0; i < sites_.size(); ++i) At(i).channels.Add(trial.Added(i));
  }

  void Count(const Trial& trial) {
    for (size_t i = histograms_.size(); i < sites_.size(); ++i) histograms_.emplace_back(At(i).channels, Divisors(i));
    for (size_t i = 0; i < sites_.size(); ++i) histograms_[i].Add(trial.Added(i));
  }

  Calibration Result() && {
    for (size_t i = 0; i < histograms_.size(); ++i) {
      At(i).coding = CodingOf(i);
      At(i).byte_writer = Int8WriterOf(ValueAt(i));
    }
    return std::move(calibration_);
  }

 private:
  const Value& ValueAt(size_t site) const { return layers_[sites_[site].layer].node->input(sites_[site].input); }
  Calibrated& At(size_t site) { return calibration_[ValueAt(site).get()]; }

  Calibrated& Observe(const Site& site) {
    const auto [entry, is_new] = calibration_.try_emplace(layers_[site.layer].node->input(site.input).get());
    if (is_new) sites_.push_back(site);
    return entry->second;
  }

  bool IsOnlyForLayers(const Value& value) const {
    return std::ranges::all_of(value->uses, [&](const Use& use) {
      return readers_.contains(use.node) &&
             (use.index == 0 || (use.index == nnacl::kLayerResidual && use.node->Get(nnacl::kGroups) == 1 &&
                                 use.node->output().shape() == value.shape()));
    });
  }

  // The layer whose epilogue will round the value.
  const Node* WriterOf(const Value& value) const {
    const Node* pool = MadeBy(value, PrimType_MaxPoolFusion);
    const Node* node = pool ? pool->input(0)->producer : value->producer;
    return readers_.contains(node) ? node : nullptr;
  }

  bool AddsInt8(const Node& layer) const {
    const auto residual = calibration_.find(layer.input(nnacl::kLayerResidual).get());
    return residual != calibration_.end() && residual->second.serves_residuals;
  }

  // An epilogue that writes bytes can clamp, but has no other activation and no float residual.
  const Node* Int8WriterOf(const Value& value) const {
    const Node* writer = IsOnlyForLayers(value) ? WriterOf(value) : nullptr;
    const bool can_write = writer && ActivationOf(*writer).kind <= nnacl::ActivationKind::kClamp &&
                           (!writer->input(nnacl::kLayerResidual) || AddsInt8(*writer));
    return can_write ? writer : nullptr;
  }

  // A layer with a residual has one scale for its result. Only a depthwise layer takes over steps at no loss.
  bool MayHaveManySteps(size_t site) const {
    const Value& value = ValueAt(site);
    const Node* writer = WriterOf(value);
    const auto keeps_channels_apart = [](const Use& use) {
      return use.index == 0 && use.node->type == PrimType_Conv2DFusion && use.node->input(1).dim(-1) == 1;
    };
    return writer && !AddsInt8(*writer) && std::ranges::all_of(value->uses, keeps_channels_apart);
  }

  // A quiet channel gets a finer step. It may not always be as quiet as in the samples, so it keeps room to spare.
  std::vector<float> Divisors(size_t site) {
    constexpr float kRoom = 2, kMinShare = 1.0F / 256;
    const ChannelStatistics& channels = At(site).channels;
    std::vector<float> divisors(channels.size(), 1);
    if (!MayHaveManySteps(site)) return divisors;
    float low = 0, high = 0;
    for (size_t c = 0; c < divisors.size(); ++c) {
      low = std::min(low, channels.low(c));
      high = std::max(high, channels.high(c));
    }
    const auto share = [](float part, float whole) { return std::isnormal(whole) ? part / whole : 0; };
    for (size_t c = 0; c < divisors.size(); ++c) {
      const float reach = std::max({share(channels.low(c), low), share(channels.high(c), high), kMinShare});
      divisors[c] = std::min(kRoom * std::sqrt(reach), 1.0F);
    }
    return divisors;
  }

  Coding CodingOf(size_t site) {
    const Int8Range range = histograms_[site].BestRange();
    Coding coding{histograms_[site].divisors(), range.zero_point};
    if (!MayHaveManySteps(site) || coding.steps.empty()) coding.steps = {1};
    // An epilogue has one clamp for all channels. Where none reaches beyond it, saturation does its work.
    const Node* writer = WriterOf(ValueAt(site));
    const nnacl::Activation clamp = writer ? ActivationOf(*writer) : nnacl::Activation();
    const bool is_capped = clamp.kind == nnacl::ActivationKind::kClamp && clamp.beta > 0 && range.zero_point == 0;
    for (float& step : coding.steps) step = std::min(step * range.step, is_capped ? clamp.beta / UINT8_MAX : INFINITY);
    return coding;
  }

  std::vector<Layer> layers_;
  std::unordered_set<const Node*> readers_;
  std::vector<Site> sites_;
  Calibration calibration_;
  std::vector<Histogram> histograms_;
};

}  // namespace

Calibration Calibrate(Graph& graph, const Interface& interface, const SampleSet& samples, bool finds_codings,
                      const Progress& progress) {
  Calibrator calibrator(graph, finds_codings);
  Trial trial(graph, interface, [&](Graph& copy) { return calibrator.Watched(copy); });
  // A histogram needs the extremes first.
  const size_t runs = (finds_codings ? 2 : 1) * samples.size();
  for (size_t run = 0; run < runs; ++run) {
    progress("calibrate", static_cast<double>(run) / static_cast<double>(runs));
    trial.Run(samples, run % samples.size());
    run < samples.size() ? calibrator.Measure(trial) : calibrator.Count(trial);
  }
  return std::move(calibrator).Result();
}

}  // namespace linnet::converter
