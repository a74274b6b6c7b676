// Converts an ONNX or a MindSpore Lite model to a Linnet file. This is the converter's only entry point.
#ifndef CONVERTER_CONVERTER_H_
#define CONVERTER_CONVERTER_H_

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/status.h"
#include "converter/quantization.h"
#include "converter/training_options.h"
#include "linnet/linnet.h"

namespace linnet::converter {

struct Options {
  // Fixes the shapes of these inputs. A size of -1 stays as the model declares it.
  std::map<std::string, std::vector<int64_t>> input_shapes;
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

  // Without this, weights and arithmetic stay as the source model has them.
  std::optional<Quantization> quantization;
  // With this, the result is a file for linnet/trainer.h.
  std::optional<Training> training;

  // Keeps each unknown operator as a custom one. Those that are registered by now are kept in any case.
  bool custom_ops = false;
  // Without this, no pass runs: the file holds the nodes as they were imported, and is slow.
  bool optimize = true;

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

// After a failure, an existing file at `target` is as it was.
Result<Report> Convert(const std::string& source, const std::string& target, const Options& options = {});

// The same, but `file` gets the bytes.
Result<Report> ConvertToMemory(const std::string& source, std::string& file, const Options& options = {});

struct OnnxOperator {
  // Empty for the standard operators.
  std::string domain;
  std::string name;
  // Its limits; for one that is not supported, what to do instead.
  std::string note;
  bool supported = true;
};

// The ONNX operators that the converter knows, sorted by domain and name.
std::vector<OnnxOperator> OnnxOperators();

struct Primitive {
  struct Kernel {
    std::string provider, dtype, format;
  };

  std::string name;
  int number;
  bool shape_rule;
  std::vector<Kernel> kernels;
  // What the converter builds it from, if it has no kernel.
  std::vector<std::string> lowered_to;
  // The values of T, with the 16-bit floats that the converter computes in float32; and those alone.
  std::vector<std::string> dtypes, widened;
};

// MindSpore Lite's first 201 and all others that are declared, by number.
std::vector<Primitive> Primitives();

}  // namespace linnet::converter

#endif  // CONVERTER_CONVERTER_H_
