#include "converter/import/onnx/new_head.h"

#include <algorithm>
#include <cmath>
#include <random>
#include <unordered_map>

#include "converter/import/onnx/onnx.pb.h"
#include "converter/import/onnx/schedule.h"
#include "converter/ir/failure.h"
#include "converter/ir/value.h"

namespace linnet::converter {
namespace {

constexpr std::string_view kWeightName = "new_head.weight", kBiasName = "new_head.bias";
constexpr int64_t kMaxWeights = int64_t{1} << 28;

class HeadReplacer {
 public:
  HeadReplacer(onnx::GraphProto& graph, int64_t classes) : graph_(graph), classes_(classes) {
    for (onnx::NodeProto& node : *graph.mutable_node()) {
      if (node.output_size() > 0 && node.input_size() > 0) makers_[node.output(0)] = &node;
    }
    for (const onnx::TensorProto& tensor : graph.initializer()) {
      if (IsOfNewHead(tensor.name())) BadOption("it has an initializer ", Quoted(tensor.name()), " already");
      initializers_[tensor.name()] = &tensor;
    }
  }

  void ReplaceBefore(std::string name) {
    for (size_t steps = 0; steps < makers_.size() && makers_.contains(name); ++steps) {
      onnx::NodeProto& node = *makers_[name];
      if (node.op_type() == "Gemm" || node.op_type() == "MatMul" || node.op_type() == "Conv") return Replace(node);
      if (!LeadThrough(node))
        BadOption("the head cannot be replaced: ", ToString(SourceOf(node)),
                  " comes after the last layer; cut it off with --outputs");
      name = node.input(0);
    }
    BadOption("the head cannot be replaced: no Gemm, MatMul or Conv leads to the first output");
  }

 private:
  const onnx::TensorProto* Initializer(const onnx::NodeProto& node, int input) const {
    const auto found = input < node.input_size() ? initializers_.find(node.input(input)) : initializers_.end();
    return found == initializers_.end() ? nullptr : found->second;
  }

  static int64_t IntOf(const onnx::NodeProto& node, std::string_view name, int64_t fallback) {
    const auto found = std::ranges::find(node.attribute(), name, &onnx::AttributeProto::name);
    return found == node.attribute().end() ? fallback : found->i();
  }

  static void Become(onnx::NodeProto& node, const char* op_type, std::string input) {
    node.set_op_type(op_type);
    node.clear_attribute();
    node.clear_input();
    node.add_input(std::move(input));
  }

  // Makes a node after the layer take any number of classes, if it can.
  bool LeadThrough(onnx::NodeProto& node) const {
    static const NameSet kClassWise{"AveragePool",   "Cast",     "Dropout",    "Flatten",    "GlobalAveragePool",
                                    "GlobalMaxPool", "Identity", "LogSoftmax", "ReduceMean", "Relu",
                                    "Sigmoid",       "Softmax",  "Squeeze",    "Transpose"};
    if (node.op_type() == "Add" && node.input_size() == 2 && (Initializer(node, 0) || Initializer(node, 1))) {
      Become(node, "Identity", node.input(Initializer(node, 0) ? 1 : 0));
    } else if (const auto* shape = Initializer(node, 1);
               node.op_type() == "Reshape" && shape && shape->dims_size() == 1 && shape->dims(0) == 2) {
      Become(node, "Flatten", node.input(0));
    }
    return kClassWise.contains(node.op_type());
  }

  onnx::NodeProto& AddNode(const char* op_type, const std::string& input, const std::string& output) {
    onnx::NodeProto& node = *graph_.add_node();
    Become(node, op_type, input);
    node.add_output(output);
    return node;
  }

  // Uniform within the bound, and the same in every conversion. Returns the name of its copy in the layer's type.
  std::string AddInitializer(std::string_view name, const Integers& shape, double bound, int dtype) {
    onnx::TensorProto& tensor = *graph_.add_initializer();
    tensor.set_name(std::string(name));
    tensor.set_data_type(DataType_Float32);
    tensor.mutable_dims()->Add(shape.begin(), shape.end());
    std::mt19937 random;  // NOLINT(bugprone-random-generator-seed,cert-msc32-c,cert-msc51-cpp)
    for (int64_t left = nnacl::MakeTensor(DataType_Float32, shape).count(); left > 0; --left)
      tensor.add_float_data(static_cast<float>((std::ldexp(random(), -31) - 1) * bound));
    const std::string cast = StrCat(name, ".cast");
    onnx::AttributeProto& to = *AddNode("Cast", tensor.name(), cast).add_attribute();
    to.set_name("to");
    to.set_type(onnx::AttributeProto::INT);
    to.set_i(dtype);
    return cast;
  }

  void Replace(onnx::NodeProto& layer) {
    const onnx::TensorProto* old = Initializer(layer, 1);
    Integers shape = old ? Integers(old->dims().begin(), old->dims().end()) : Integers();
    if (shape.size() < 2 || shape.size() > nnacl::kMaxRank || !nnacl::IsValidShape(shape) ||
        IntOf(layer, "group", 1) != 1)
      BadOption("the head cannot be replaced: the weight of ", ToString(SourceOf(layer)),
                " is no initializer of a dense layer");
    int64_t& outputs = layer.op_type() == "Conv" || IntOf(layer, "transB", 0) != 0 ? shape.front() : shape.back();
    outputs = 1;
    const int64_t inputs = std::max<int64_t>(nnacl::MakeTensor(DataType_Float32, shape).count(), 1);
    // Nothing has yet compared the old weight's shape with its data.
    const int64_t most = std::min<int64_t>(kMaxWeights, MemoryScope::Limit() / sizeof(float)) / inputs;
    if (classes_ < 1 || classes_ > most) BadOption("a new head has 1 to ", most, " outputs here, not ", classes_);
    outputs = classes_;

    layer.mutable_input()->DeleteSubrange(1, layer.input_size() - 1);
    layer.add_input(AddInitializer(kWeightName, shape, 1 / std::sqrt(inputs), old->data_type()));
    const std::string bias = AddInitializer(kBiasName, {classes_}, 0, old->data_type());
    if (layer.op_type() != "MatMul") return layer.add_input(bias.c_str());
    AddNode("Add", "new_head.product", layer.output(0)).add_input(bias);
    layer.set_output(0, "new_head.product");
  }

  onnx::GraphProto& graph_;
  int64_t classes_;
  std::unordered_map<std::string, onnx::NodeProto*> makers_;
  std::unordered_map<std::string, const onnx::TensorProto*> initializers_;
};

}  // namespace

void ReplaceHead(onnx::ModelProto& model, const Options& options) {
  if (!options.training || !options.training->new_head) return;
  onnx::GraphProto& graph = *model.mutable_graph();
  if (options.outputs.empty() && graph.output().empty()) Fail("it has no outputs");
  HeadReplacer(graph, *options.training->new_head)
      .ReplaceBefore(options.outputs.empty() ? graph.output(0).name() : options.outputs[0]);
}

bool IsOfNewHead(std::string_view name) { return name == kWeightName || name == kBiasName; }

}  // namespace linnet::converter
