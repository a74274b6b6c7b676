// What a caller asks of a conversion.
#ifndef CONVERTER_OPTIONS_H_
#define CONVERTER_OPTIONS_H_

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

enum class CacheType { kFloat32, kFloat16, kInt8 };

// Of "fp32", "fp16" or "int8".
Result<CacheType> ParseCacheType(std::string_view name);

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

struct Training {
  // An ECMAScript regular expression, which must match the whole name of an initializer.
  std::string trainable;
  // cross_entropy, mse, bce or smooth_l1.
  std::string loss = "cross_entropy";
  // sgd, momentum, adam, adamw or rmsprop.
  std::string optimizer = "sgd";
  // For cross_entropy. By default it is the last of up to three axes, and otherwise axis 1.
  std::optional<int64_t> class_axis;
  // Replaces the last layer with an untrained one that has so many outputs, and trains it.
  std::optional<int64_t> new_head;
  // In a step, batch norms use the statistics of the batch, and update their own.
  bool batch_norm = false;
  // In a step, all Dropout nodes drop. Without this, only those do that were exported for training.
  bool dropout = false;
};

struct Options {
  // Which signature of a TFLite model to convert. By default it is "serving_default", or else the first.
  std::string signature;
  // Which graphs of a folder to convert, such as "q4". By default they are the only complete ones, or else "fp32".
  std::string variant;

  // Fixes the shapes of these inputs. A size of -1 stays as an ONNX model declares it, and is open in any other.
  std::map<std::string, std::vector<int64_t>> input_shapes;
  // A TFLite input whose first size is open gets the one that the file also stores, as it does in LiteRT until resized.
  bool takes_stored_batch = false;
  // Turns these inputs into constants, from data that is borrowed until Convert returns. Numbers are cast to the
  // input's type, and one number fills its shape.
  NamedTensors input_values;

  // These tensors become inputs, and whatever computed them is cut away. Other inputs stay if they are still needed.
  std::vector<std::string> inputs;
  // These tensors become the only outputs.
  std::vector<std::string> outputs;
  // These tensors become outputs too, after the others.
  std::vector<std::string> extra_outputs;
  // So does every tensor that a node of the main graph computes, which leaves little to fuse.
  bool expose_all = false;

  // Each of these inputs becomes state that the session keeps, and the output that it maps to is its next value.
  std::map<std::string, std::string> state;
  // So does each input "past..." that has an output "present...".
  bool auto_state = false;
  // Of the KV caches among the state. By default they stay as they are, but a folder that is quantised gets float16.
  std::optional<CacheType> cache;

  // Without this, weights and arithmetic stay as the source model has them.
  std::optional<Quantization> quantization;
  // With this, the result is a file for linnet/trainer.h.
  std::optional<Training> training;

  // Keeps each unknown operator as a custom one. Those that are registered by now are kept in any case.
  bool custom_ops = false;
  // Without this, no pass runs: the file holds the nodes as they were imported, and is slow.
  bool optimize = true;
  // Without this, the layers of a quantised model compute in floats.
  bool uses_integers = true;

  // Compares the finished file on the tuned kernels with the imported graph on the reference kernels.
  bool check = true;
  // Inputs for that check. Those that are left out are made up.
  NamedTensors check_inputs;
  // The work that the reference kernels may do, in billions of operations. A billion takes about a second.
  double check_budget = 3;

  // The bytes that its tensors may take together. 0 stands for half of the machine's memory.
  uint64_t memory_limit = 0;

  // Hears the name of the current stage, and the share of it that is done, from 0 to 1. If it throws, the conversion
  // ends.
  std::function<void(std::string_view stage, double done)> progress;
};

// Whether the options mean this input to become state, if it has an output to go with it.
bool AsksForState(const Options& options, const std::string& input);

// "past_key_values.0.key" goes with "present.0.key" or "present_key_values.0.key", and "past_3" with "present_3".
std::vector<std::string> NamesOfPresent(const std::string& past);

}  // namespace linnet::converter

#endif  // CONVERTER_OPTIONS_H_
