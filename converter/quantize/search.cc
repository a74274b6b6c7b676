// Squared errors of different layers roughly add up at the outputs. So the search
//   1. measures how strongly each layer's own error reaches the outputs, with that layer alone quantised;
//   2. measures each layer's own error at each precision, which with that gain predicts its harm there;
//   3. orders all upgrades by the harm that they remove for their cost;
//   4. bisects for the fewest of those whose real error, on all the samples, is small enough.
#include "converter/quantize/search.h"

#include <cmath>
#include <sstream>

#include "converter/quantize/output_error.h"

namespace linnet::converter {
namespace {

constexpr size_t kPrecisionCount = static_cast<size_t>(Precision::kFloat32) + 1;

// Other inputs err more than the samples that set the ranges. The search aims this far below the bound, for as long as
// that costs no more than kSpareCost.
constexpr double kMargin = 0.65;
// A cost of 1 is the float model's time, or a third of its size: a quantised model has less room to grow than to slow.
constexpr double kCostOfSize = 3, kSpareCost = 0.25;

// In float multiplications, as fitted to the kernels with AVX-512 VNNI. A formula, unlike a clock, gives the same file
// each time.
double EstimatedTime(const LayerFormats& formats, size_t index, const LayerMeasure& measure, Precision precision) {
  constexpr double kByteProduct = 0.27, kBlockProduct = 0.44, kQuantize = 7, kFindRange = 8, kEpilogue = 6;
  constexpr double kRoundBlock = 1100, kBlockEpilogue = 14, kDequantize = 4, kSmallNodes = 1e5;
  const Layer& layer = formats.layers()[index];
  const nnacl::Tensor& weight = layer.weight().tensor();
  const double in_bytes =
      measure.products * (IsDepthwise(*layer.node) ? 1 : kByteProduct) + kEpilogue * measure.outputs;
  switch (precision) {
    case Precision::kStatic:
      // Any other precision also makes the layer before it write floats.
      return in_bytes + (formats.CanReadInt8(index) ? -2 * kQuantize : kQuantize) * measure.inputs;
    case Precision::kDynamic:
      return in_bytes + (kQuantize + kFindRange) * measure.inputs + kSmallNodes;
    case Precision::kInt4:
    case Precision::kBlocks:
      return kBlockProduct * measure.products + kBlockEpilogue * measure.outputs +
             kRoundBlock * measure.inputs / static_cast<double>(std::min(weight.dim(-1), kInt8Block));
    case Precision::kWeightOnly:
    case Precision::kFloat16:
      return measure.products + (layer.weight_index == 0 ? 0 : kDequantize * static_cast<double>(weight.count()));
    default:
      return measure.products;
  }
}

double BytesPerWeight(Precision precision) {
  constexpr double kInt4Bytes = 0.6;
  return precision == Precision::kInt4      ? kInt4Bytes
         : precision < Precision::kFloat16  ? 1
         : precision == Precision::kFloat16 ? 2
                                            : 4;
}

// Keeps the arithmetic finite.
double Squared(std::optional<double> error) {
  constexpr double kHopeless = 1e3;
  return std::pow(std::min(error.value_or(0), kHopeless), 2);
}

// The layers that share a weight move together, so that it is stored once.
struct WeightGroup {
  std::vector<size_t> layers;
  // Of the squared error, from their results to the outputs.
  double gain = 0;
};

struct Upgrade {
  size_t group;
  Precision precision;
  double cost, harm_per_cost;
};

class Search {
 public:
  Search(const SearchInputs& inputs, LayerFormats& formats)
      : inputs_(inputs), formats_(formats), lowest_(formats.Lowest()) {
    std::unordered_map<const ValueInfo*, size_t> indices;
    for (size_t i = 0; i < lowest_.size(); ++i) {
      const Value& weight = formats.layers()[i].weight();
      float_time_ += inputs.measures[i].products;
      const auto [entry, is_new] = indices.try_emplace(weight.get(), groups_.size());
      if (is_new) groups_.emplace_back();
      if (is_new) float_bytes_ += static_cast<double>(weight.tensor().count()) * sizeof(float);
      groups_[entry->second].layers.push_back(i);
    }
    // A few seconds' worth of multiplications, for all the trials together.
    constexpr double kWork = 2e11, kMinSamples = 2, kMaxSamples = 64;
    const auto trials = static_cast<double>(std::min(groups_.size(), kMaxTrials));
    const SampleSet few = inputs.samples.Subset(
        static_cast<size_t>(std::clamp(kWork / (float_time_ * trials), kMinSamples, kMaxSamples)));
    MeasureOwnErrors(few);
    MeasureGains(few);
    for (size_t group = 0; group < groups_.size(); ++group) ListUpgrades(group);
    std::ranges::stable_sort(upgrades_, std::greater(), &Upgrade::harm_per_cost);
  }

  size_t upgrade_count() const { return upgrades_.size(); }

  // How many of the first upgrades cost no more than this together.
  size_t Affordable(double cost) const {
    size_t count = 0;
    while (count < upgrades_.size() && (cost -= upgrades_[count].cost) >= 0) ++count;
    return count;
  }

  Choice After(size_t count) const {
    Choice choice = lowest_;
    for (const Upgrade& upgrade : std::span(upgrades_).first(count)) {
      for (const size_t layer : groups_[upgrade.group].layers)
        choice[layer] = std::max(choice[layer], upgrade.precision);
    }
    return formats_.AtLeast(std::move(choice));
  }

 private:
  // Each loads the whole model, so with more groups than this, neighbours share a trial.
  static constexpr size_t kMaxTrials = 96;

  void MeasureOwnErrors(const SampleSet& samples) {
    own_errors_.resize(lowest_.size());
    for (size_t level = 0; level < static_cast<size_t>(Precision::kFloat32); ++level) {
      const auto precision = static_cast<Precision>(level);
      FormatPlan plan(lowest_.size());
      for (size_t i = 0; i < plan.size(); ++i) {
        if (precision < lowest_[i] || !std::ranges::binary_search(formats_.Offered(i), precision)) continue;
        constexpr double kFloat16Error = 3e-4;
        if (precision == Precision::kFloat16) own_errors_[i][level] = Squared(kFloat16Error);
        if (precision != Precision::kFloat16) plan[i] = &formats_.Of(i, precision);
      }
      if (plan == FormatPlan(plan.size())) continue;
      const std::vector<LayerMeasure> measures =
          MeasureLayers(inputs_.graph, inputs_.interface, plan, samples, inputs_.progress);
      for (size_t i = 0; i < plan.size(); ++i) own_errors_[i][level] = Squared(measures[i].error);
      formats_.DropAllBut(lowest_);
    }
  }

  void MeasureGains(const SampleSet& samples) {
    // Where a trial shows no change, the layers' own errors still put them in order.
    constexpr double kMinGain = 1e-4;
    Reference reference(inputs_.graph, inputs_.interface, samples, true);
    const size_t trials = std::min(groups_.size(), kMaxTrials);
    for (size_t trial = 0; trial < trials; ++trial) {
      inputs_.progress("rank layers", static_cast<double>(trial) / static_cast<double>(trials));
      const size_t first = trial * groups_.size() / trials, end = (trial + 1) * groups_.size() / trials;
      const std::span<WeightGroup> tried = std::span(groups_).subspan(first, end - first);
      FormatPlan plan(lowest_.size());
      double own = 0;
      for (const WeightGroup& group : tried) {
        for (const size_t layer : group.layers) {
          plan[layer] = &formats_.Of(layer, lowest_[layer]);
          own += own_errors_[layer][static_cast<size_t>(lowest_[layer])];
        }
      }
      const double gain = own > 0 ? Squared(reference.ErrorOf(plan)) / own : 0;
      for (WeightGroup& group : tried) group.gain = gain + kMinGain;
    }
  }

  // The harm and the cost of a group whose layers have at least that precision.
  std::pair<double, double> Predict(const WeightGroup& group, Precision least) const {
    double harm = 0, time = 0, bytes = 0;
    for (const size_t layer : group.layers) {
      const Precision precision = *std::ranges::lower_bound(formats_.Offered(layer), std::max(least, lowest_[layer]));
      harm += group.gain * own_errors_[layer][static_cast<size_t>(precision)];
      time += EstimatedTime(formats_, layer, inputs_.measures[layer], precision);
      const auto weights = static_cast<double>(formats_.layers()[layer].weight().tensor().count());
      bytes = std::max(bytes, BytesPerWeight(precision) * weights);
    }
    return {harm, time / float_time_ + kCostOfSize * bytes / float_bytes_};
  }

  // Follows the lower convex hull of harm over cost, up to float32.
  void ListUpgrades(size_t index) {
    // Even an upgrade that is free has to be worth its place among the others.
    constexpr double kMinCost = 1e-4;
    const WeightGroup& group = groups_[index];
    Precision current = Precision::kFloat32;
    for (const size_t layer : group.layers) current = std::min(current, lowest_[layer]);
    for (double last_rate = INFINITY; current != Precision::kFloat32;) {
      const auto [harm, cost] = Predict(group, current);
      Upgrade best{.group = index, .precision = Precision::kFloat32, .cost = 0, .harm_per_cost = 0};
      for (size_t level = static_cast<size_t>(current) + 1; level < kPrecisionCount; ++level) {
        const auto [next_harm, next_cost] = Predict(group, static_cast<Precision>(level));
        const double rate = (harm - next_harm) / std::max(next_cost - cost, kMinCost);
        if (rate >= best.harm_per_cost) best = {index, static_cast<Precision>(level), next_cost - cost, rate};
      }
      last_rate = best.harm_per_cost = std::min(best.harm_per_cost, last_rate);
      current = upgrades_.emplace_back(best).precision;
    }
  }

  const SearchInputs& inputs_;
  LayerFormats& formats_;
  const Choice lowest_;
  double float_time_ = 1, float_bytes_ = 0;
  std::vector<WeightGroup> groups_;
  // Squared, for each layer and precision.
  std::vector<std::array<double, kPrecisionCount>> own_errors_;
  std::vector<Upgrade> upgrades_;
};

}  // namespace

std::pair<Choice, double> SearchPrecisions(const SearchInputs& inputs, LayerFormats& formats, double error,
                                           double bound) {
  const Choice lowest = formats.Lowest();
  if (error <= kMargin * bound) return {lowest, error};
  const Search search(inputs, formats);
  Reference reference(inputs.graph, inputs.interface, inputs.samples);
  // By the number of upgrades. All of them give the float model.
  std::map<size_t, double> errors{{0, error}, {search.upgrade_count(), 0}};
  const auto error_after = [&](size_t count) {
    if (!errors.contains(count)) {
      const Choice choice = search.After(count);
      formats.DropAllBut(choice);
      errors[count] = reference.ErrorOf(formats.PlanOf(choice), inputs.progress).value_or(0);
    }
    return errors[count];
  };
  const auto fewest_within = [&](double target, size_t too_few, size_t enough) {
    while (enough - too_few > 1) {
      const size_t middle = (too_few + enough) / 2;
      (error_after(middle) <= target ? enough : too_few) = middle;
    }
    return enough;
  };
  // Float16 weights do not count as quantised where integers were asked for.
  const Precision unquantised =
      std::ranges::min(lowest) < Precision::kFloat16 ? Precision::kFloat16 : Precision::kFloat32;
  const auto is_quantised = [&](size_t count) { return std::ranges::min(search.After(count)) < unquantised; };

  size_t count = search.Affordable(kSpareCost);
  while (count > 0 && !is_quantised(count)) --count;
  if (error_after(count) <= kMargin * bound) {
    count = fewest_within(kMargin * bound, 0, count);
  } else if (error <= std::min(bound, error_after(count))) {
    count = 0;
  } else if (error_after(count) > bound) {
    count = fewest_within(bound, count, search.upgrade_count());
    if (!is_quantised(count)) {
      while (count > 0 && !is_quantised(count)) --count;
      BadOption("no layer can be quantised within an error of ", Digits(bound),
                "; the least sensitive one alone gives ", Digits(error_after(count)),
                ". Check the samples, or allow more with --max-error");
    }
  }
  return {search.After(count), error_after(count)};
}

std::string Digits(double number) {
  std::ostringstream text;
  text.precision(3);
  text << number;
  return text.str();
}

}  // namespace linnet::converter
