#include "converter/quantize/quantizer.h"

#include "converter/import/common/given.h"
#include "converter/quantize/search.h"
#include "converter/quantize/timing.h"
#include "converter/quantize/trial.h"

namespace linnet::converter {
namespace {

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

bool IsForSpeed(const Quantization& request) {
  return request.mode == QuantizationMode::kInt8 || request.mode == QuantizationMode::kDynamic;
}

std::optional<double> BoundOf(const Quantization& request) {
  if (request.max_error || !IsForSpeed(request) || request.sample_names.empty()) return request.max_error;
  return kDefaultMaxError;
}

LayerReport Describe(const Layer& layer, const LayerFormat& layer_format, bool is_raised) {
  const Node& node = *layer.node;
  return {.name = node.origin.sources.empty() ? node.output()->name : node.origin.sources[0]->name,
          .op = node.origin.sources.empty() ? nnacl::NameOf(node.type) : node.origin.sources[0]->op_type,
          .format = layer_format.format,
          .note = is_raised ? StrCat("too sensitive", layer_format.note.empty() ? "" : ": ", layer_format.note)
                            : layer_format.note,
          .bytes_before = nnacl::ByteSize(layer.weight().tensor()),
          .bytes_after = layer_format.kind == LayerFormat::Kind::kFloat ? nnacl::ByteSize(layer.weight().tensor())
                                                                        : layer_format.bytes};
}

void Advise(const Quantization& request, const Choice& lowest, const Choice& chosen, Report& report) {
  const QuantizationReport& result = report.quantization;
  std::vector<std::string_view> raised;
  for (size_t i = 0; i < chosen.size(); ++i) {
    const LayerReport& layer = result.layers[i];
    if (chosen[i] != lowest[i]) {
      raised.emplace_back(layer.name);
    } else if (layer.format == "float32") {
      report.notes.push_back(StrCat("The layer ", Quoted(layer.name), " stays in float32: ", layer.note, "."));
    }
  }
  if (!raised.empty()) {
    report.notes.push_back(StrCat("To keep the error within ", Digits(BoundOf(request).value_or(0)), ", ",
                                  raised.size(), " of ", chosen.size(),
                                  " layers keep a higher precision: ", QuotedList(raised), "."));
  }
  if (!result.error)
    report.notes.emplace_back("The model refused all made-up inputs; give calibration samples to measure it.");
  if (!IsForSpeed(request) || result.seconds_after <= result.seconds_before) return;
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
  LayerFormats formats(layers, request_, calibration);
  const Choice lowest = formats.Lowest();
  Choice chosen = lowest;
  FormatPlan plan = formats.PlanOf(chosen, progress_);

  QuantizationReport& result = report.quantization;
  std::vector<LayerMeasure> measures(layers.size());
  if (samples_.size() > 0) {
    measures = MeasureLayers(graph, interface_, plan, samples_, progress_);
    std::optional<double> error = Reference(graph, interface_, samples_).ErrorOf(plan, progress_);
    const std::optional<double> bound = BoundOf(request_);
    if (bound && !error)
      BadOption(
          "the outputs are empty or zero for every calibration sample, which shows no error; give typical inputs");
    if (bound && error) {
      std::tie(chosen, error) =
          SearchPrecisions({graph, interface_, samples_, measures, progress_}, formats, *error, *bound);
      formats.DropAllBut(chosen);
      plan = formats.PlanOf(chosen);
    }
    result = {.error = error.value_or(0), .samples = request_.sample_names.size(), .isa = linnet_isa()};
  }
  for (size_t i = 0; i < layers.size(); ++i) {
    result.layers.push_back(Describe(layers[i], *plan[i], chosen[i] != lowest[i]));
    result.layers[i].error = measures[i].error;
  }
  progress_("time", 0);
  if (samples_.size() > 0) TimeLayers(graph, interface_, plan, samples_.Read(0), measures, result);
  Advise(request_, lowest, chosen, report);

  std::unique_ptr<Graph> quantised = Clone(graph);
  Apply(*quantised, plan);
  Finish(*quantised);
  return quantised;
}

}  // namespace linnet::converter
