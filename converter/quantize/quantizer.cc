#include "converter/quantize/quantizer.h"

#include <sstream>

#include "converter/quantize/measures.h"
#include "converter/quantize/recipes.h"
#include "converter/quantize/trial.h"

namespace linnet::converter {
namespace {

std::string Digits(double number) {
  std::ostringstream text;
  text.precision(3);
  text << number;
  return text.str();
}

const Quantization& Checked(const Quantization& request) {
  if (request.weight_bits != 7 && request.weight_bits != 8)
    BadOption("weights have 8 bits or 7, and not ", request.weight_bits);
  if (request.max_error && !(*request.max_error > 0)) BadOption("the largest error must be positive");
  if (!request.sample_names.empty()) return request;
  if (request.mode == QuantizationMode::kInt8)
    BadOption("the mode int8 needs calibration samples; the mode dynamic does without");
  if (request.max_error) BadOption("a limit on the error needs calibration samples to measure it on");
  return request;
}

// Leaves out as few layers as it must, those first that do the most harm on their own.
Choice WithinError(const Measures& measures, Choice chosen, double max_error, const Progress& progress) {
  constexpr size_t kSamplesToRank = 8;
  std::vector<std::pair<double, size_t>> harms;
  for (size_t i = 0; i < chosen.size(); ++i) {
    progress("rank layers", static_cast<double>(i) / static_cast<double>(chosen.size()));
    Choice alone(chosen.size());
    alone[i] = true;
    if (chosen[i]) harms.emplace_back(measures.OutputError(alone, kSamplesToRank), i);
  }
  std::ranges::sort(harms, std::greater());
  const auto without = [&](size_t count) {
    Choice rest = chosen;
    for (const auto& harm : std::span(harms).first(count)) rest[harm.second] = false;
    return rest;
  };
  size_t too_few = 0, enough = harms.size();
  while (enough - too_few > 1) {
    progress("choose layers", 1 - static_cast<double>(enough - too_few) / static_cast<double>(harms.size()));
    const size_t middle = (too_few + enough) / 2;
    (measures.OutputError(without(middle)) <= max_error ? enough : too_few) = middle;
  }
  if (enough == harms.size()) {
    BadOption("no layer can be quantised within an error of ", Digits(max_error),
              "; the least sensitive one alone gives ", Digits(measures.OutputError(without(enough - 1))));
  }
  return without(enough);
}

LayerReport Describe(const Layer& layer, const Recipe& recipe, bool is_chosen) {
  const Node& node = *layer.node;
  const size_t bytes = nnacl::ByteSize(layer.weight().tensor());
  const bool is_left_out = !is_chosen && recipe.kind != Recipe::Kind::kFloat;
  return {.name = node.origin.sources.empty() ? node.output()->name : node.origin.sources[0]->name,
          .op = node.origin.sources.empty() ? nnacl::NameOf(node.type) : node.origin.sources[0]->op_type,
          .format = is_left_out ? "float32" : recipe.format,
          .note = is_left_out ? "too sensitive" : recipe.note,
          .bytes_before = bytes,
          .bytes_after = is_chosen ? recipe.bytes : bytes};
}

void Advise(const Quantization& request, std::span<const Recipe> recipes, Report& report) {
  const QuantizationReport& result = report.quantization;
  for (size_t i = 0; i < recipes.size(); ++i) {
    if (recipes[i].kind == Recipe::Kind::kFloat)
      report.notes.push_back(
          StrCat("The layer ", Quoted(result.layers[i].name), " stays in float32: ", recipes[i].note, "."));
  }
  if (!result.error)
    report.notes.emplace_back("The model refused all made-up inputs; give calibration samples to measure it.");
  const bool is_for_speed = request.mode == QuantizationMode::kInt8 || request.mode == QuantizationMode::kDynamic;
  if (!is_for_speed || result.seconds_after <= result.seconds_before) return;
  const bool gains_from_narrow = request.weight_bits == 8 && result.isa.starts_with("avx");
  report.notes.push_back(StrCat("On this CPU (", result.isa, "), int8 is slower than float: ",
                                Digits(1e3 * result.seconds_after), " ms against ", Digits(1e3 * result.seconds_before),
                                ".", gains_from_narrow ? " Without VNNI, weights of 7 bits are faster." : ""));
}

}  // namespace

Result<QuantizationMode> ParseQuantizationMode(std::string_view name) {
  constexpr std::array kNames{"int8", "dynamic", "int4", "fp16"};
  const auto* found = std::ranges::find(kNames, name);
  if (found != kNames.end()) return static_cast<QuantizationMode>(found - kNames.begin());
  return Error(Code::kInvalidArgument, "there is no mode ", Quoted(name), "; choose int8, dynamic, int4 or fp16");
}

Quantizer::Quantizer(const Interface& interface, const std::vector<StatePair>& state, const Quantization& request,
                     const Options& options)
    : interface_(interface),
      request_(Checked(request)),
      progress_(options.progress ? options.progress : [](std::string_view, double) {}),
      samples_(interface, state, request) {}

std::unique_ptr<Graph> Quantizer::Run(Graph& graph, Report& report) {
  const std::vector<Layer> layers = LayersOf(graph);
  if (layers.empty()) BadOption("the model has no float32 weights to quantise; if it is quantised already, convert it");
  const bool has_given_samples = !request_.sample_names.empty();
  if (!has_given_samples) samples_.MakeUp(Trial(graph, interface_, [](Graph&) { return Values(); }).loaded());
  Calibration calibration;
  // Even made-up inputs show which channels of a transformer are loud, and int4 needs no more than that.
  const bool can_learn = has_given_samples || request_.mode == QuantizationMode::kInt4;
  if (can_learn && samples_.size() > 0 && request_.mode != QuantizationMode::kFloat16) {
    calibration = Calibrate(graph, interface_, samples_, request_.mode == QuantizationMode::kInt8, progress_);
  }
  const std::vector<Recipe> recipes = MakeRecipes(graph, request_, calibration, progress_);
  Choice chosen;
  for (const Recipe& recipe : recipes) chosen.push_back(recipe.kind != Recipe::Kind::kFloat);

  QuantizationReport& result = report.quantization;
  std::optional<Measures> measures;
  if (samples_.size() > 0) {
    measures.emplace(graph, interface_, recipes, samples_, progress_);
    double error = measures->OutputError(chosen, SIZE_MAX, progress_);
    if (request_.max_error && error > *request_.max_error && std::ranges::count(chosen, true) > 0) {
      chosen = WithinError(*measures, chosen, *request_.max_error, progress_);
      error = measures->OutputError(chosen);
    }
    result = {.error = error, .samples = request_.sample_names.size(), .isa = linnet_isa()};
  }
  for (size_t i = 0; i < layers.size(); ++i) {
    result.layers.push_back(Describe(layers[i], recipes[i], chosen[i]));
    if (measures) result.layers[i].error = measures->LayerError(i);
  }
  progress_("time", 0);
  if (measures) measures->Time(chosen, result);
  Advise(request_, recipes, report);

  std::unique_ptr<Graph> quantised = Clone(graph);
  Apply(*quantised, recipes, chosen);
  Finish(*quantised);
  return quantised;
}

}  // namespace linnet::converter
