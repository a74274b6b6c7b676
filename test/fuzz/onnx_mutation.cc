// Mutates an ONNX model as a tree, so that most results parse and reach the operators' own code.
#include <map>

#include "converter/converter.h"
#include "converter/import/onnx/onnx.pb.h"
#include "fuzz/exercise.h"
#include "fuzz/wild.h"
#include "nnacl/ops/common/number.h"

namespace linnet::fuzz {
namespace {

// Protobuf's lists count in int.
template <typename List>
auto& Pick(List& list, Dice& dice) {
  return list[static_cast<int>(dice.Below(list.size()))];
}

template <typename List>
void Shuffle(List& list, Dice& dice) {
  if (list.empty()) return;
  list.SwapElements(static_cast<int>(dice.Below(list.size())), list.size() - 1);
  if (dice.OneIn(2)) {
    list.RemoveLast();
  } else if (dice.OneIn(2)) {
    *list.Add() = typename List::value_type(Pick(list, dice));
  }
}

template <typename T>
void Change(google::protobuf::RepeatedField<T>& list, double fresh, Dice& dice) {
  Numbers numbers(list.begin(), list.end());
  ChangeList(numbers, fresh, dice);
  list.Clear();
  for (const double number : numbers) list.Add(std::is_integral_v<T> ? static_cast<T>(IntegerOf(number)) : number);
}

int DrawDtype(Dice& dice) {
  constexpr int kUsual[]{DataType_Float32, DataType_Int64, DataType_Int32};
  return dice.OneIn(2) ? dice.Among(kUsual) : static_cast<int>(dice.Below(DataType_Handle));
}

// Gives it as much data as its shape needs, if that is little.
void Fill(onnx::TensorProto& tensor, Dice& dice) {
  const nnacl::Dims shape(tensor.dims().data(), tensor.dims_size());
  if (tensor.data_type() <= 0 || tensor.data_type() >= DataType_Handle || !nnacl::IsValidShape(shape)) return;
  const nnacl::Tensor like = nnacl::MakeTensor(static_cast<DataType>(tensor.data_type()), shape);
  if (!nnacl::kNumeric.contains(like.dtype()) || like.count() > 1024) return;
  const Array array(like, DrawValues(dice.Below(5), nnacl::kFloats.contains(like.dtype()), dice));
  tensor.set_raw_data(std::string(TextOf(array.bytes())));
}

void Change(onnx::TensorProto& tensor, Dice& dice) {
  if (dice.OneIn(2)) {
    if (tensor.int64_data_size() > 0) return Change(*tensor.mutable_int64_data(), DrawValue(false, dice), dice);
    if (tensor.float_data_size() > 0) return Change(*tensor.mutable_float_data(), DrawValue(true, dice), dice);
    std::string& raw = *tensor.mutable_raw_data();
    if (dice.OneIn(2)) return OverwriteNumber({reinterpret_cast<uint8_t*>(raw.data()), raw.size()}, dice);
  } else if (dice.OneIn(4)) {
    tensor.set_data_type(DrawDtype(dice));
  } else {
    Change(*tensor.mutable_dims(), DrawSize(dice), dice);
  }
  if (!dice.OneIn(16)) Fill(tensor, dice);
}

void Change(onnx::ValueInfoProto& value, Dice& dice) {
  onnx::TypeProto::Tensor& type = *value.mutable_type()->mutable_tensor_type();
  if (dice.OneIn(8)) return type.set_elem_type(DrawDtype(dice));
  if (dice.OneIn(16)) return type.clear_shape();
  auto& dims = *type.mutable_shape()->mutable_dim();
  if (!dims.empty() && dice.OneIn(4)) return Shuffle(dims, dice);
  onnx::TypeProto::Dimension& dim = dims.empty() || dice.OneIn(8) ? *dims.Add() : Pick(dims, dice);
  dim.Clear();
  dice.OneIn(4) ? dim.set_dim_param(dice.OneIn(2) ? "m" : "n") : dim.set_dim_value(IntegerOf(DrawSize(dice)));
}

// Many operators do their own arithmetic only on operands that are constant.
void MakeInputConstant(onnx::GraphProto& graph, Dice& dice) {
  const onnx::ValueInfoProto& input = Pick(graph.input(), dice);
  onnx::TensorProto& tensor = *graph.add_initializer();
  tensor.set_name(input.name());
  tensor.set_data_type(input.type().tensor_type().elem_type());
  for (const auto& dim : input.type().tensor_type().shape().dim()) tensor.add_dims(dim.dim_value());
  Fill(tensor, dice);
}

void Change(onnx::GraphProto& graph, Dice& dice);

void Change(onnx::AttributeProto& attribute, Dice& dice) {
  if (attribute.has_g()) return Change(*attribute.mutable_g(), dice);
  if (attribute.has_t()) return Change(*attribute.mutable_t(), dice);
  if (attribute.has_i()) return attribute.set_i(IntegerOf(DrawValue(false, dice)));
  if (attribute.has_f()) return attribute.set_f(static_cast<float>(DrawValue(true, dice)));
  if (attribute.floats_size() > 0) return Change(*attribute.mutable_floats(), DrawValue(true, dice), dice);
  if (attribute.strings_size() > 0) return Shuffle(*attribute.mutable_strings(), dice);
  if (!attribute.has_s()) return Change(*attribute.mutable_ints(), DrawValue(false, dice), dice);
  std::string& text = *attribute.mutable_s();
  const size_t size = text.size();
  text.resize(size + 8);
  text.resize(LLVMFuzzerMutate(reinterpret_cast<uint8_t*>(text.data()), size, text.size()));
}

std::string SomeName(const onnx::GraphProto& graph, Dice& dice) {
  std::vector<std::string> names{""};
  for (const auto& input : graph.input()) names.push_back(input.name());
  for (const auto& initializer : graph.initializer()) names.push_back(initializer.name());
  for (const auto& node : graph.node()) names.insert(names.end(), node.output().begin(), node.output().end());
  return dice.Among(names);
}

void Change(onnx::NodeProto& node, const onnx::GraphProto& graph, Dice& dice) {
  static const std::vector operators = converter::OnnxOperators();
  // The latest of each name that an operator has had, in any model.
  static std::map<std::string, std::map<std::string, onnx::AttributeProto>> seen;
  auto& known = seen[node.op_type()];
  for (const auto& attribute : node.attribute()) known[attribute.name()] = attribute;
  if (node.attribute_size() > 0 && !dice.OneIn(3)) {
    dice.OneIn(8) ? Shuffle(*node.mutable_attribute(), dice) : Change(Pick(*node.mutable_attribute(), dice), dice);
  } else if (!known.empty() && dice.OneIn(2)) {
    *node.add_attribute() = std::next(known.begin(), dice.Below(known.size()))->second;
  } else if (dice.OneIn(4)) {
    const converter::SourceOperator& op = dice.Among(operators);
    node.set_op_type(op.name);
    node.set_domain(op.domain);
  } else if (dice.OneIn(4)) {
    Shuffle(dice.OneIn(2) ? *node.mutable_input() : *node.mutable_output(), dice);
  } else if (dice.OneIn(8)) {
    node.add_output(StrCat("extra", dice.Below(4)));
  } else {
    (node.input().empty() || dice.OneIn(3) ? *node.add_input() : Pick(*node.mutable_input(), dice)) =
        SomeName(graph, dice);
  }
}

void Change(onnx::GraphProto& graph, Dice& dice) {
  // They would refuse most changes before any pass ran.
  graph.clear_value_info();
  for (auto& output : *graph.mutable_output()) {
    if (!dice.OneIn(16)) output.clear_type();
  }
  if (graph.input_size() > 0 && dice.OneIn(3)) {
    dice.OneIn(3) ? MakeInputConstant(graph, dice) : Change(Pick(*graph.mutable_input(), dice), dice);
  } else if (graph.initializer_size() > 0 && dice.OneIn(3)) {
    Change(Pick(*graph.mutable_initializer(), dice), dice);
  } else if (dice.OneIn(16)) {
    graph.add_output()->set_name(SomeName(graph, dice));
  } else if (dice.OneIn(16)) {
    dice.OneIn(2) ? Shuffle(*graph.mutable_node(), dice) : Shuffle(*graph.mutable_input(), dice);
  } else if (graph.node_size() > 0) {
    Change(Pick(*graph.mutable_node(), dice), graph, dice);
  }
}

}  // namespace

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t capacity, unsigned seed) {
  Dice dice(seed);
  onnx::ModelProto model;
  if (dice.OneIn(8) || !model.ParseFromArray(data, static_cast<int>(size)))
    return LLVMFuzzerMutate(data, size, capacity);
  if (model.opset_import_size() > 0 && dice.OneIn(16)) {
    Pick(*model.mutable_opset_import(), dice).set_version(static_cast<int64_t>(dice.Below(29)));
  } else if (model.functions_size() > 0 && dice.OneIn(2)) {
    auto& nodes = *Pick(*model.mutable_functions(), dice).mutable_node();
    if (!nodes.empty()) Change(Pick(nodes, dice), model.graph(), dice);
  } else {
    Change(*model.mutable_graph(), dice);
  }
  const std::string bytes = model.SerializeAsString();
  return bytes.size() <= capacity ? bytes.copy(reinterpret_cast<char*>(data), capacity) : size;
}

}  // namespace linnet::fuzz
