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
using Text = std::optional<std::string>;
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

// `request` is a _records.Quantization, and `feeds` holds its calibration. `loans` keeps only the latest feed.
converter::Quantization ReadQuantization(nb::handle request, Callback& feeds, Loans& loans) {
  Result<converter::QuantizationMode> mode = converter::ParseQuantizationMode(FromText(request.attr("mode")));
  if (!mode.ok()) Raise(mode.status().message());
  converter::Quantization quantization{*mode, nb::cast<int>(request.attr("weight_bits")),
                                       nb::cast<std::optional<double>>(request.attr("max_error"))};
  for (size_t i = 0, count = nb::len(nb::object(request.attr("calibration"))); i < count; ++i)
    quantization.sample_names.push_back(StrCat("calibration[", i, "]"));
  quantization.read_sample = [&](size_t index, auto /*inputs*/, auto /*optional*/) -> Result<converter::NamedTensors> {
    converter::NamedTensors sample;
    feeds.With([&](nb::handle all) {
      loans.Clear();
      sample = LendAll(nb::object(all[nb::int_(index)]), loans);
    });
    if (feeds.has_failed()) return Error(Code::kInvalidInput, "a sample cannot be read");
    return sample;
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

nb::object Convert(nb::handle source, nb::handle target, const Text& signature, const Text& variant,
                   const Shapes& input_shapes, nb::handle input_values, const Names& inputs, const Names& outputs,
                   const Names& extra_outputs, bool expose_all, bool custom_ops, bool optimize, bool check,
                   nb::handle check_inputs, double check_budget, nb::object progress, nb::handle state,
                   const Text& cache, const Text& trainable, const Text& loss, const Text& optimizer,
                   std::optional<int64_t> class_axis, std::optional<int64_t> new_head, bool train_batch_norm,
                   bool dropout, std::optional<uint64_t> memory_limit, nb::handle quantization, bool uses_integers) {
  Loans loans;
  Callback listener(std::move(progress));
  converter::Options options{.signature = signature.value_or(""),
                             .variant = variant.value_or(""),
                             .input_shapes = input_shapes.value_or(Shapes::value_type()),
                             .input_values = LendAll(input_values, loans),
                             .inputs = inputs.value_or(Names::value_type()),
                             .outputs = outputs.value_or(Names::value_type()),
                             .extra_outputs = extra_outputs.value_or(Names::value_type()),
                             .expose_all = expose_all,
                             .custom_ops = custom_ops,
                             .optimize = optimize,
                             .uses_integers = uses_integers,
                             .check = check,
                             .check_inputs = LendAll(check_inputs, loans),
                             .check_budget = check_budget,
                             .memory_limit = memory_limit.value_or(0)};
  ReadState(state, options);
  if (cache) {
    Result<converter::CacheType> type = converter::ParseCacheType(*cache);
    if (!type.ok()) Raise(type.status().message());
    options.cache = *type;
  }
  Loans sample_loans;
  Callback feeds(nb::getattr(quantization, "calibration", nb::none()));
  if (!quantization.is_none()) options.quantization = ReadQuantization(quantization, feeds, sample_loans);
  if (const converter::Training usual; trainable || new_head) {
    options.training = {trainable.value_or(""),
                        loss.value_or(usual.loss),
                        optimizer.value_or(usual.optimizer),
                        class_axis,
                        new_head,
                        train_batch_norm,
                        dropout};
  } else if (loss || optimizer || class_axis || train_batch_norm || dropout) {
    Raise("the options for training need `trainable` or `new_head`");
  }
  Signals signals;
  options.progress = [&](std::string_view stage, double done) {
    if (listener) listener.With([&](nb::handle call) { call(ToText(stage), done); });
    if (listener.has_failed() || signals.Arrived()) throw std::runtime_error("it was interrupted");
  };
  const std::string source_path = FromPath(source);
  const std::string target_path = FromPath(target);
  Result<converter::Report> report = WithoutGil([&] { return converter::Convert(source_path, target_path, options); });
  if (feeds.has_failed()) std::rethrow_exception(feeds.TakeFailure());
  if (listener.has_failed() || signals.has_failed())
    std::rethrow_exception((listener.has_failed() ? listener : signals).TakeFailure());
  if (!report.ok()) Raise(report.status().message(), static_cast<linnet_status>(report.status().code()));

  nb::list notes;
  for (const std::string& note : report->notes) notes.append(ToText(note));
  const converter::CheckReport& checked = report->check;
  return Record("Report")(
      notes, report->source_nodes, report->nodes, report->file_size,
      Record("CheckReport")(checked.comparable, checked.compared, checked.worst_error, ToText(checked.summary)),
      options.quantization ? Describe(report->quantization) : nb::none());
}

template <std::vector<converter::SourceOperator> (*kList)()>
nb::list ListOperators() {
  nb::list operators;
  for (const converter::SourceOperator& op : kList())
    operators.append(Record("OnnxOperator")(op.domain, op.name, op.note, op.supported));
  return operators;
}

}  // namespace

void BindConverter(nb::module_& module) {
  const converter::Options defaults;
  module.def(
      "convert", Convert, nb::arg("source"), nb::arg("target"), nb::kw_only(), nb::arg("signature") = nb::none(),
      nb::arg("variant") = nb::none(), nb::arg("input_shapes") = nb::none(), nb::arg("input_values") = nb::none(),
      nb::arg("inputs") = nb::none(), nb::arg("outputs") = nb::none(), nb::arg("extra_outputs") = nb::none(),
      nb::arg("expose_all") = defaults.expose_all, nb::arg("custom_ops") = defaults.custom_ops,
      nb::arg("optimize") = defaults.optimize, nb::arg("check") = defaults.check, nb::arg("check_inputs") = nb::none(),
      nb::arg("check_budget") = defaults.check_budget, nb::arg("progress") = nb::none(), nb::arg("state") = nb::none(),
      nb::arg("cache") = nb::none(), nb::arg("trainable") = nb::none(), nb::arg("loss") = nb::none(),
      nb::arg("optimizer") = nb::none(), nb::arg("class_axis") = nb::none(), nb::arg("new_head") = nb::none(),
      nb::arg("train_batch_norm") = false, nb::arg("dropout") = false, nb::arg("memory_limit") = nb::none(),
      nb::arg("_quantization") = nb::none(), nb::arg("_uses_integers") = true,
      "Converts a model's file or folder to .lnt, and returns a Report. A failure leaves the target as it was.");
  module.def("onnx_operators", ListOperators<converter::OnnxOperators>, "The ONNX operators that the converter knows.");
  module.def("tflite_operators", ListOperators<converter::TfliteOperators>, "The same for TFLite.");
}

}  // namespace linnet::python
