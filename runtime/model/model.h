// A verified, immutable graph over a mapped file.
#ifndef RUNTIME_MODEL_MODEL_H_
#define RUNTIME_MODEL_MODEL_H_

#include <deque>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "linnet/linnet.h"
#include "nnacl/core/operator.h"
#include "runtime/model/storage.h"

namespace linnet {

namespace schema {
struct Training;
}  // namespace schema

using nnacl::Tensor;

// Stands for an operand that is left out.
inline constexpr int32_t kAbsent = -1;

struct Value {
  const char* name;
  // A constant is whole. Of other values this has the type, and the declared shape with negative unknown sizes.
  Tensor tensor;
  bool is_constant;
  // Then `tensor` is its first value, which has no data if it is all zeros.
  bool is_variable = false;
  // Then `tensor` is what this input is unless the caller sets it.
  bool has_default = false;
  // A variable that an Append makes longer is stored with this axis outermost, so that it grows at its end.
  std::optional<int> growing_axis;
};

struct Node {
  const nnacl::Operator* op;
  const char* name;
  std::span<const int32_t> inputs;
  std::span<const int32_t> outputs;
  std::vector<NnaclAttribute> attributes;

  OpParameter Parameter(char* message) const { return {op->type, attributes.data(), attributes.size(), 0, message}; }
  template <typename Declared>
  auto Get(const Declared& attribute) const {
    const OpParameter parameter = Parameter(nullptr);
    return attribute.Read(nnacl::FindAttribute(parameter, attribute.key));
  }
  bool NeedsActivations() const;
  // Turns what a rule or a kernel reported into an error that names the node.
  Status Failure(nnacl::Status status, const char* message, Code code = Code::kInvalidInput) const;
};

struct Graph {
  std::vector<Value> values;
  std::vector<Node> nodes;
  std::span<const int32_t> inputs;
  std::span<const int32_t> outputs;
};

struct Model {
  std::unique_ptr<ModelStorage> file;
  Bytes weights;
  // Of a training file.
  const schema::Training* training = nullptr;
  // How deep its bodies lie within each other.
  size_t nesting = 0;
  // The first is the main one.
  std::vector<Graph> graphs;
  // The main graph has one more of each for every variable.
  std::vector<linnet_value_info> inputs;
  std::vector<linnet_value_info> outputs;
  std::vector<linnet_value_info> variables;
  // So many of the last inputs have defaults.
  size_t defaults = 0;
  std::vector<std::pair<const char*, const char*>> metadata;
  std::vector<linnet_attachment> attachments;

  // What the fields above point to, where the file does not hold it in that form. What callers may look at between
  // runs is copied, since the file may be rewritten meanwhile.
  std::vector<std::byte> graph_bytes;
  std::deque<std::string> texts;
  std::deque<std::vector<NnaclString>> strings;
  std::deque<std::vector<linnet_container>> containers;
};

// Bodies within bodies. Each level takes some stack when it runs.
inline constexpr int kMaxNesting = 64;

// Checks all that can be checked without the inputs' shapes.
Result<std::shared_ptr<const Model>> LoadModel(std::unique_ptr<ModelStorage> file);
Result<std::shared_ptr<const Model>> LoadModel(const std::string& path);

}  // namespace linnet

#endif  // RUNTIME_MODEL_MODEL_H_
