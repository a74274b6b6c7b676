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

struct Quantization {
  QuantizationMode mode = QuantizationMode::kInt8;
  // 8 or 7, for kInt8 and kDynamic.
  int weight_bits = 8;
  // Keeps the most sensitive layers in float32 until no output has a larger relative L2 error on the samples.
  std::optional<double> max_error;

  // What messages call each sample. kInt8 and max_error need some; otherwise the errors are measured on made-up inputs.
  std::vector<std::string> sample_names;
  // Reads a sample for a model with these inputs, several times over. Its data is borrowed until the next call.
  std::function<Result<NamedTensors>(size_t index, std::span<const linnet_value_info> inputs)> read_sample;
};

struct LayerReport {
  std::string name, op;
  // "int8", "int4", "float16", "float32" and so on, and why, if that is not what the mode gives other layers.
  std::string format, note;
  // The relative L2 error of its own result, on the float model's inputs to it. Empty if it was not measured.
  std::optional<double> error;
  size_t bytes_before = 0, bytes_after = 0;
  double seconds_before = 0, seconds_after = 0;
};

struct QuantizationReport {
  std::vector<LayerReport> layers;
  // The largest relative L2 error of an output, over all the samples together. Empty if the model could not be run.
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
