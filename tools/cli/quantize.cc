// linnet quantize
#include "cli/commands.h"
#include "cli/report.h"
#include "cli/samples.h"

namespace linnet::tools {

void QuantizeCommand(const QuantizeArguments& arguments) {
  if (arguments.calibration.empty() && (arguments.mode == "int8" || arguments.max_error)) {
    FailUsage(arguments.mode == "int8" ? "--mode int8" : "--max-error", " needs typical inputs; add --calibration DIR",
              arguments.max_error ? "" : ", or choose --mode dynamic");
  }
  ConvertArguments convert = arguments.convert;
  converter::Quantization& request = convert.options.quantization.emplace(converter::Quantization{
      Take(converter::ParseQuantizationMode(arguments.mode)), arguments.weight_bits, arguments.max_error});

  std::optional<SampleFolder> folder;
  std::map<std::string, Array> sample;
  std::exception_ptr bad_sample;
  if (!arguments.calibration.empty()) {
    for (const std::string& path : folder.emplace(arguments.calibration, arguments.image).paths())
      request.sample_names.push_back(Quoted(path));
    if (!folder->note().empty() && !convert.quiet) std::printf("note: %s\n", folder->note().c_str());
    request.read_sample = [&](size_t index, std::span<const linnet_value_info> inputs,
                              std::span<const linnet_value_info> optional) -> Result<converter::NamedTensors> {
      try {
        sample = folder->Read(index, inputs, optional);
      } catch (const Failure& failure) {
        bad_sample = std::current_exception();
        return Error(Code::kInvalidInput, failure.what());
      }
      converter::NamedTensors tensors;
      for (const auto& [name, array] : sample) tensors[name] = array.view();
      return tensors;
    };
  }
  converter::Report report;
  try {
    report = Convert(convert);
  } catch (const Failure&) {
    // That one knows whether the command line is to blame.
    std::rethrow_exception(bad_sample ? bad_sample : std::current_exception());
  }
  if (!arguments.report.empty()) WriteFile(arguments.report, ReportPage(convert.source, arguments.mode, report));
  if (!convert.quiet) PrintReport(report);
  PrintOutcome(convert, report);
}

}  // namespace linnet::tools
