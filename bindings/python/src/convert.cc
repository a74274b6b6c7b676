// linnet.convert, on which linnet.quantize builds, and linnet.onnx_operators.
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "converter/converter.h"
#include "values.h"

namespace linnet::python {
namespace {

using Names = std::optional<std::vector<std::string>>;
using Shapes = std::optional<std::map<std::string, std::vector<int64_t>>>;

converter::NamedTensors LendAll(nb::handle mapping, Loans& loans) {
  converter::NamedTensors tensors;
  if (mapping.is_none()) return tensors;
  for (const nb::handle key : mapping) {
    const std::string name = FromText(key);
    tensors[name] = loans.Lend(nb::object(mapping[key]), name);
  }
  return tensors;
}

void ReadState(nb::handle state, converter::Options& options) {
  if (state.is_none()) return;
  options.auto_state = PyUnicode_Check(state.ptr()) && FromText(state) == "auto";
  if (options.auto_state) return;
  if (!nb::hasattr(state, "keys")) throw nb::type_error("state is a mapping from inputs to outputs, or \"auto\"");
  for (const nb::handle input : state) options.state[FromText(input)] = FromText(nb::object(state[input]));
}

// `request` is a _records.Quantization.
converter::Quantization ReadQuantization(nb::handle request, Loans& loans) {
  Result<converter::QuantizationMode> mode = converter::ParseQuantizationMode(FromText(request.attr("mode")));
  if (!mode.ok()) Raise(mode.status().message());
  converter::Quantization quantization{*mode, nb::cast<int>(request.attr("weight_bits")),
                                       nb::cast<std::optional<double>>(request.attr("max_error"))};
  std::vector<converter::NamedTensors> samples;
  for (const nb::handle feed : request.attr("calibration")) {
    quantization.sample_names.push_back(StrCat("calibration[", samples.size(), "]"));
    samples.push_back(LendAll(feed, loans));
  }
  quantization.read_sample = [samples = std::move(samples)](size_t index, std::span<const linnet_value_info>) {
    return samples[index];
  };
  return quantization;
}

nb::object Describe(const converter::QuantizationReport& report) {
  nb::list layers;
  for (const converter::LayerReport& layer : report.layers) {
    layers.append(Record("LayerReport")(ToText(layer.name), ToText(layer.op), layer.format, layer.note, layer.error,
                                        layer.bytes_before, layer.bytes_after, layer.seconds_before,
                                        layer.seconds_after));
  }
  return Record("QuantizationReport")(layers, report.error, report.samples, report.bytes_before, report.seconds_before,
                                      report.seconds_after);
}

nb::object Convert(nb::handle source, nb::handle target, const Shapes& input_shapes, nb::handle input_values,
                   const Names& inputs, const Names& outputs, const Names& extra_outputs, bool expose_all,
                   bool custom_ops, bool optimize, bool check, nb::handle check_inputs, double check_budget,
                   nb::object progress, nb::handle state, nb::handle quantization) {
  Loans loans;
  Callback listener(std::move(progress));
  converter::Options options{.input_shapes = input_shapes.value_or(Shapes::value_type()),
                             .input_values = LendAll(input_values, loans),
                             .inputs = inputs.value_or(Names::value_type()),
                             .outputs = outputs.value_or(Names::value_type()),
                             .extra_outputs = extra_outputs.value_or(Names::value_type()),
                             .expose_all = expose_all,
                             .custom_ops = custom_ops,
                             .optimize = optimize,
                             .check = check,
                             .check_inputs = LendAll(check_inputs, loans),
                             .check_budget = check_budget};
  ReadState(state, options);
  if (!quantization.is_none()) options.quantization = ReadQuantization(quantization, loans);
  if (listener) {
    options.progress = [&](std::string_view stage, double done) {
      listener.With([&](nb::handle call) { call(ToText(stage), done); });
    };
  }
  const std::string source_path = FromPath(source);
  const std::string target_path = FromPath(target);
  Result<converter::Report> report = WithoutGil([&] { return converter::Convert(source_path, target_path, options); });
  listener.Rethrow();
  if (!report.ok()) Raise(report.status().message());

  nb::list notes;
  for (const std::string& note : report->notes) notes.append(ToText(note));
  const converter::CheckReport& checked = report->check;
  return Record("Report")(
      notes, report->source_nodes, report->nodes, report->file_size,
      Record("CheckReport")(checked.comparable, checked.compared, checked.worst_error, ToText(checked.summary)),
      options.quantization ? Describe(report->quantization) : nb::none());
}

nb::list OnnxOperators() {
  nb::list operators;
  for (const converter::OnnxOperator& op : converter::OnnxOperators()) {
    operators.append(Record("OnnxOperator")(op.domain, op.name, op.note, op.supported));
  }
  return operators;
}

}  // namespace

void BindConverter(nb::module_& module) {
  const converter::Options defaults;
  module.def(
      "convert", Convert, nb::arg("source"), nb::arg("target"), nb::kw_only(), nb::arg("input_shapes") = nb::none(),
      nb::arg("input_values") = nb::none(), nb::arg("inputs") = nb::none(), nb::arg("outputs") = nb::none(),
      nb::arg("extra_outputs") = nb::none(), nb::arg("expose_all") = defaults.expose_all,
      nb::arg("custom_ops") = defaults.custom_ops, nb::arg("optimize") = defaults.optimize,
      nb::arg("check") = defaults.check, nb::arg("check_inputs") = nb::none(),
      nb::arg("check_budget") = defaults.check_budget, nb::arg("progress") = nb::none(), nb::arg("state") = nb::none(),
      nb::arg("_quantization") = nb::none(),
      "Converts an .onnx or .ms file to .lnt, and returns a Report. A failure leaves an existing target as it was.");
  module.def("onnx_operators", OnnxOperators, "The ONNX operators that the converter knows.");
}

}  // namespace linnet::python
