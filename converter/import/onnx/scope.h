// Imports the nodes of one graph or function, and knows what its names stand for.
#ifndef CONVERTER_IMPORT_ONNX_SCOPE_H_
#define CONVERTER_IMPORT_ONNX_SCOPE_H_

#include "converter/import/onnx/high_rank.h"
#include "converter/import/onnx/importer.h"
#include "converter/import/onnx/library.h"
#include "converter/import/onnx/model_file.h"
#include "converter/options.h"

namespace linnet::converter {

class Trainables;

// What all scopes of one import share.
struct ImportState {
  ImportState(ModelFile& file, const Options& options)
      : file(file), options(options), library(file.model(), options.custom_ops) {}

  ModelFile& file;
  const Options& options;
  Library library;
  Scheduler scheduler;
  // A body or a function that is imported again gets the same constants.
  std::unordered_map<const void*, Value> constants;
  std::vector<std::string> notes;
  HighRankTensors high_rank;
  Trainables* trainables = nullptr;
  int64_t imported_nodes = 0;
  bool is_trial = false;
  std::function<void()> on_node = [] {};
};

class Scope {
 public:
  // Of the main graph, or with `outer` of a body.
  Scope(ImportState& state, const onnx::GraphProto& graph, const Scope* outer = nullptr);

  ImportState& state() const { return state_; }
  // The first binding of a name holds, so that a graph can be cut at one output of a node that it still needs.
  void Bind(std::string_view name, const Value& value);
  // Empty for a function's input that the call leaves out.
  Value Find(std::string_view name) const;
  // The type that the graph declares for a tensor, or null.
  const onnx::TypeProto* Declaration(std::string_view name) const;
  std::weak_ptr<const Scope*> WhileAlive() const { return self_; }

  // These two build at the cursor.
  void Import(const Schedule& schedule) { Import(schedule.nodes); }
  Values ImportBody(const onnx::GraphProto& body, const Values& arguments) const;

  // `tensor` is dense or sparse.
  template <typename Proto>
  Value ConstantOf(const Proto& tensor) const;

 private:
  using AttributeList = std::vector<OnnxNode::NamedAttribute>;

  // One call of a function.
  struct Call {
    const onnx::FunctionProto& function;
    AttributeList attributes;
    // Of the calling node.
    std::string name;
  };

  Scope(ImportState& state, const Call& call) : state_(state), call_(&call) {}

  using Nodes = std::span<const onnx::NodeProto* const>;

  Scope(ImportState& state, const Scope* outer) : state_(state), outer_(outer), call_(outer->call_) {}

  void Import(Nodes nodes);
  Values ImportNode(const onnx::NodeProto& node, const std::string& name);
  void BindOutputs(const onnx::NodeProto& node, const Values& outputs);
  // `nodes` begins with the If that gave these outputs.
  Values WithoutImpossibleBranch(const Values& outputs, Nodes nodes) const;
  // Why the rest of `nodes` could not run if the first gave values like these.
  std::optional<Failure> TryBranch(const Values& outputs, Nodes nodes) const;
  Values Inline(const Call& call, const Values& arguments) const;
  AttributeList AttributesOf(const onnx::NodeProto& node) const;

  ImportState& state_;
  const Scope* outer_ = nullptr;
  const Call* call_ = nullptr;
  const std::shared_ptr<const Scope*> self_ = std::make_shared<const Scope*>(this);
  const onnx::GraphProto* graph_ = nullptr;
  // Filled on first use, since few nodes ask.
  mutable std::unordered_map<std::string_view, const onnx::TypeProto*> declarations_;
  std::unordered_map<std::string_view, Value> values_;
  // Initializers are read when they are first needed.
  std::unordered_map<std::string_view, std::function<Value()>> initializers_;
};

}  // namespace linnet::converter

#endif  // CONVERTER_IMPORT_ONNX_SCOPE_H_
