// A graph, and what its callers see of it.
#ifndef CONVERTER_IR_MODEL_H_
#define CONVERTER_IR_MODEL_H_

#include <map>

#include "converter/ir/graph.h"

namespace linnet::converter {

// An input or an output.
struct Port {
  std::string name;
  Type type;
  // For each axis, the name of a size that varies, or nothing.
  std::vector<std::string> symbols;
  // A constant, for an input that the caller may leave out. Such inputs come after the others.
  Value default_value;
  // A second name, or nothing.
  std::string alias;
  // For a quantised tensor, real = (stored - zero_point) * scale. The scale is 0 for any other.
  float scale = 0;
  int32_t zero_point = 0;
};

struct Interface {
  // In the order of the graph's.
  std::vector<Port> inputs, outputs;
  std::vector<std::pair<std::string, std::string>> metadata;
  // Files that travel with the model, as constant bytes.
  std::vector<std::pair<std::string, Value>> attachments;
  // The first values of the variables. As many of the last inputs are those variables, and of the last outputs their
  // next values. One that is no constant stands for zeros.
  Values variables;
};

// Whether a graph runs for answers, or within a step of training, where dropout and batch norms may differ.
enum class GraphUse : bool { kInference, kStep };

// An initializer that training changes.
struct Weight {
  std::string name;
  // A float32 constant without a derivation.
  Value initial;
  // A running statistic has no gradient. In the graph of a step, the next values of all these are the last outputs.
  bool is_statistic = false;
};

struct DecoderFacts {
  // Each input that is a cache, and the output that goes with it.
  std::map<std::string, std::string> caches;
  // Whether the source has them in float16. The graph has them in float32.
  bool has_narrow_caches = false;
  // The most tokens that it takes.
  int64_t context = 0;
  // The cached half of a pair of decoders is traced with one new token, and may be wrong for more.
  bool may_take_one_token = false;
};

struct Model {
  std::unique_ptr<Graph> graph;
  Interface interface;
  // For a training file: what the derivations of the graph's constants begin with, and a checksum of the source.
  std::vector<Weight> weights;
  uint32_t fingerprint = 0;
  // Of a model that a folder declares to be a decoder.
  std::optional<DecoderFacts> decoder;
};

}  // namespace linnet::converter

#endif  // CONVERTER_IR_MODEL_H_
