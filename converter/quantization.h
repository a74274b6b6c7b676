// What a caller asks of the quantiser, and what it reports.
#ifndef CONVERTER_QUANTIZATION_H_
#define CONVERTER_QUANTIZATION_H_

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/status.h"
#include "linnet/linnet.h"

namespace linnet::converter {

// Tensors by their ONNX names.
using NamedTensors = std::map<std::string, linnet_tensor>;

// docs/quantization.md describes these.
enum class QuantizationMode { kInt8, kDynamic, kInt4, kFloat16 };

// Of "int8", "dynamic", "int4" or "fp16".
Result<QuantizationMode> ParseQuantizationMode(std::string_view name);

inline constexpr double kDefaultMaxError = 0.1;

struct Quantization {
  QuantizationMode mode = QuantizationMode::kInt8;
  // 8 or 7, for kInt8 and kDynamic.
  int weight_bits = 8;
  // The most sensitive layers keep more precision, until no output has a larger error on the samples. With samples,
  // kInt8 and kDynamic take kDefaultMaxError for none.
  std::optional<double> max_error;

  // What messages call each sample. kInt8 and max_error need some; otherwise the errors are measured on made-up inputs.
  std::vector<std::string> sample_names;
  // Reads a sample for a model with these inputs, several times over. Its data is borrowed until the next call. An
  // optional input that it leaves out has its default, or if it is state, what the sample before has left behind.
  std::function<Result<NamedTensors>(size_t index, std::span<const linnet_value_info> inputs,
                                     std::span<const linnet_value_info> optional)>
      read_sample;
};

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

}  // namespace linnet::converter

#endif  // CONVERTER_QUANTIZATION_H_
