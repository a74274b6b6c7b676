// What a conversion tells its caller.
#ifndef CONVERTER_REPORT_H_
#define CONVERTER_REPORT_H_

#include <optional>
#include <string>
#include <vector>

namespace linnet::converter {

struct LayerReport {
  std::string name, op;
  // "int8", "int4", "float16", "float32" and so on, and why, if that is not what the mode gives other layers.
  std::string format, note;
  // The relative L2 error of its own result in the mode's own format, on the float model's inputs to it. Empty if no
  // sample reaches it.
  std::optional<double> error;
  size_t bytes_before = 0, bytes_after = 0;
  double seconds_before = 0, seconds_after = 0;
};

struct QuantizationReport {
  std::vector<LayerReport> layers;
  // Of the worst output: the root mean square of the samples' relative L2 errors, or if it is no float, the share of
  // its elements that change. Empty if the model could not be run.
  std::optional<double> error;
  // 0 if the inputs were made up.
  size_t samples = 0;
  // Of the float model's file.
  size_t bytes_before = 0;
  // Of a run on the first sample and one thread, on this tier.
  double seconds_before = 0, seconds_after = 0;
  std::string isa;
};

struct CheckReport {
  // The tensors of the finished file that could be compared, and those that were.
  size_t comparable = 0;
  size_t compared = 0;
  // The largest relative L2 error among them.
  double worst_error = 0;
  // One line for the user: what was checked, what was not, and how to check the rest. Empty if the check is off.
  std::string summary;
};

struct Report {
  // What the user should know about the result, a sentence each.
  std::vector<std::string> notes;
  size_t source_nodes = 0;
  size_t nodes = 0;
  size_t file_size = 0;
  CheckReport check;
  QuantizationReport quantization;
};

}  // namespace linnet::converter

#endif  // CONVERTER_REPORT_H_
