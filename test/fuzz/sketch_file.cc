// Builds the file of a sketch. The shape rules give the types that it must declare.
#include <numeric>

#include "fuzz/exercise.h"
#include "fuzz/sketch.h"
#include "nnacl/core/panels.h"
#include "nnacl/custom_register.h"
#include "nnacl/ops/tensor/transpose.h"
#include "support/model_builder.h"

namespace linnet::fuzz {
namespace {

using nnacl::Tensor;

nnacl::Status InferZeros(const nnacl::Call& call) {
  for (Tensor* output : call.outputs) *output = nnacl::MakeTensor(DataType_Float32, {});
  return NNACL_OK;
}

nnacl::Status WriteZeros(const nnacl::Call& call) {
  for (Tensor* output : call.outputs) *output->data<float>() = 0;
  return NNACL_OK;
}

// Its name is one of SomeText's.
const NnaclCustomOperator kZeros{"a", nnacl::AsInferShape<InferZeros>, nnacl::AsKernel<WriteZeros>};
REG_CUSTOM(kZeros)

test::Integers IntegersOf(const Numbers& numbers) {
  test::Integers integers(numbers.size());
  std::ranges::transform(numbers, integers.begin(), IntegerOf);
  return integers;
}

class SketchFile {
 public:
  // False if the node is refused, and then `refusal` says why.
  bool Add(const NodeSketch& sketch) {
    if (!has_shapes_) return Refuse("the shapes of the node before are not known");
    auto node = std::make_unique<schema::NodeT>();
    node->type = static_cast<schema::PrimType>(sketch.op->type);
    for (const OperandSketch& operand : sketch.inputs) {
      if (!AddOperand(operand, node->inputs.emplace_back(-1))) return false;
    }
    const std::vector<NnaclAttribute> attributes = AddAttributes(sketch, *node);
    std::vector<const Tensor*> inputs;
    for (const int index : node->inputs) inputs.push_back(index < 0 ? nullptr : &tensors_.at(index));
    std::vector<Tensor> results(sketch.outputs.size());
    std::vector<Tensor*> outputs;
    for (size_t i = 0; i < results.size(); ++i) outputs.push_back(sketch.outputs[i] != 0 ? &results[i] : nullptr);

    std::array<char, NNACL_MESSAGE_SIZE> message{};
    OpParameter parameter{sketch.op->type, attributes.data(), attributes.size(), 0, message.data()};
    const nnacl::Call call{inputs, outputs, &parameter};
    if (nnacl::CheckDeclaration(*sketch.op, call) != NNACL_OK) return Refuse("it breaks its declaration");
    const nnacl::Status status = nnacl::Infer(*sketch.op, call);
    if (status == NNACL_ERR) return Refuse(message.data());
    has_shapes_ = status == NNACL_OK;
    if (call.type() == PrimType_If || call.type() == PrimType_Loop) AddBodies(call, *node);

    // A result that only the next node reads can be fused away.
    if (std::ranges::count(node->inputs, previous_) > 0) std::erase(builder_.graph().outputs, previous_);
    for (const Tensor* output : outputs) node->outputs.push_back(output ? AddOutput(*output) : -1);
    previous_ = node->outputs.empty() ? -1 : node->outputs[0];
    if (call.type() == PrimType_Append && !MakeVariable(node->inputs[0])) return Refuse("it grows no constant");
    builder_.graph().nodes.push_back(std::move(node));
    return true;
  }

  test::File Finish() {
    for (const auto& [variable, next] : variables_) {
      builder_.graph().inputs.push_back(variable);
      builder_.Output(next);
    }
    for (const Body& body : bodies_) {
      builder_.BeginGraph();
      if (body.is_loop) {
        builder_.Input("trip", {}, DataType_Int64);
        builder_.Output(builder_.Input("condition", {}, DataType_Bool));
      }
      for (const DataType dtype : body.arguments) builder_.Output(builder_.Input("argument", {}, dtype));
    }
    return builder_.Finish();
  }

  std::vector<Array> inputs;
  std::string refusal;

 private:
  // It returns its arguments.
  struct Body {
    bool is_loop;
    std::vector<DataType> arguments;
  };

  bool Refuse(const char* reason) {
    refusal = reason;
    return false;
  }

  bool AddOperand(const OperandSketch& operand, int& index) {
    if (operand.source == Source::kPrevious) index = previous_;
    if (operand.source <= Source::kPrevious) return true;
    test::Integers shape = IntegersOf(operand.shape);
    if (!nnacl::IsValidShape(shape)) return Refuse("a shape is not valid");
    const bool is_packed =
        operand.source == Source::kPanels && shape.size() >= 2 && nnacl::kPanelTypes.contains(operand.dtype);
    Tensor tensor = nnacl::MakeTensor(operand.dtype, shape, nullptr, is_packed ? Format_Panels : Format_Plain);
    if (nnacl::ByteSize(tensor) > kMaxElements) return Refuse("an operand is too large");
    if ((is_packed || operand.source == Source::kConstant) && operand.dtype != DataType_String) {
      const Array& array = constants_.emplace_back(tensor, operand.values);
      tensors_[index = builder_.Constant(operand.dtype, shape, array.bytes(), tensor.format_)] = array.tensor();
      return true;
    }
    if (operand.source == Source::kStrided) std::ranges::reverse(shape);
    tensor.data_ = inputs.emplace_back(nnacl::MakeTensor(operand.dtype, shape), operand.values).tensor().data_;
    index = builder_.Input("input", shape, operand.dtype);
    if (operand.source == Source::kStrided) {
      test::Integers reversed(shape.size());
      std::iota(reversed.rbegin(), reversed.rend(), 0);
      index = builder_.Node(PrimType_Transpose, {index}, {test::Set(nnacl::kPerm, reversed)}, operand.dtype);
    } else if (operand.source == Source::kBoxed) {
      index = builder_.Node(PrimType_Box, {index}, {}, DataType_Handle);
      tensor = nnacl::MakeTensor(DataType_Handle, nnacl::Shape{1});
    }
    tensors_[index] = tensor;
    return true;
  }

  static std::vector<NnaclAttribute> AddAttributes(const NodeSketch& sketch, schema::NodeT& node) {
    std::vector<NnaclAttribute> views;
    for (const auto& [key, numbers] : sketch.attributes) {
      schema::AttributeT& stored = *node.attributes.emplace_back(std::make_unique<schema::AttributeT>());
      stored.key = key;
      const NnaclAttributeKind kind = sketch.op->FindAttribute(key)->kind();
      const auto show = [&](const auto& list) { views.push_back({key.c_str(), kind, list.data(), list.size()}); };
      if (kind == NNACL_INTS) show(stored.ints = IntegersOf(numbers));
      if (kind == NNACL_FLOATS) show(stored.floats = {numbers.begin(), numbers.end()});
      if (kind == NNACL_TEXT) show(stored.text = SomeText(numbers.empty() ? 0 : numbers[0]));
    }
    return views;
  }

  void AddBodies(const nnacl::Call& call, schema::NodeT& node) {
    Body body{call.type() == PrimType_Loop};
    for (size_t i = body.is_loop ? 2 : 1; i < call.inputs.size(); ++i) {
      call.SetType(call.input(i).dtype(), body.arguments.size());
      body.arguments.push_back(call.input(i).dtype());
    }
    for (const auto& attribute : node.attributes) {
      if (nnacl::FindOperator(call.type())->FindAttribute(attribute->key)->type != nnacl::Attribute::Type::kGraph)
        continue;
      bodies_.push_back(body);
      attribute->ints = {std::ssize(bodies_)};
    }
  }

  int AddOutput(const Tensor& tensor) {
    const int index = static_cast<int>(builder_.graph().tensors.size());
    schema::TensorT& stored = *builder_.graph().tensors.emplace_back(std::make_unique<schema::TensorT>());
    stored.name = "output";
    stored.dtype = static_cast<schema::DataType>(tensor.dtype());
    stored.format = static_cast<schema::Format>(tensor.format_);
    stored.unknown_rank = true;
    stored.containers = {schema::Container::List};
    stored.element_dtype = schema::DataType::Float32;
    tensors_[index] = tensor;
    if (tensor.format_ == Format_Plain) builder_.Output(index);
    return index;
  }

  bool MakeVariable(int index) {
    schema::TensorT& stored = *builder_.graph().tensors[index];
    if (stored.storage != schema::Storage::Constant) return false;
    stored.storage = schema::Storage::Variable;
    stored.first_shape = std::exchange(stored.shape, test::Integers(stored.shape.size(), -1));
    std::erase(builder_.graph().outputs, previous_);
    variables_.emplace_back(index, previous_);
    return true;
  }

  test::ModelBuilder builder_;
  std::map<int, Tensor> tensors_;
  std::vector<Array> constants_;
  std::vector<Body> bodies_;
  std::vector<std::pair<int, int>> variables_;
  int previous_ = -1;
  bool has_shapes_ = true;
};

}  // namespace

std::string RunSketch(const Sketch& sketch, std::initializer_list<const char*> providers, Dice& dice) {
  SketchFile builder;
  for (const NodeSketch& node : sketch) {
    if (!builder.Add(node)) return builder.refusal;
  }
  const test::File file = builder.Finish();
  const Owned<linnet_model> model = Load(file);
  if (!model) return linnet_last_error();
  std::string failure;
  for (const char* provider : providers) failure = RunModel(model.get(), provider, builder.inputs, dice);
  return failure;
}

}  // namespace linnet::fuzz
