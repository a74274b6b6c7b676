#include "support/model_builder.h"

#include <cmath>
#include <random>

namespace linnet::test {

std::vector<float> Noise(size_t count, unsigned seed) {
  std::mt19937 random(seed);
  std::vector<float> values(count);
  for (float& value : values) value = std::uniform_real_distribution<float>(-1, 1)(random);
  return values;
}

schema::AttributeT Set(const nnacl::Attribute& declared, Integers values) {
  schema::AttributeT attribute;
  attribute.key = declared.key;
  attribute.ints = std::move(values);
  return attribute;
}

void ModelBuilder::BeginGraph() { model_.graphs.push_back(std::make_unique<schema::GraphT>()); }

int ModelBuilder::AddTensor(const std::string& name, DataType dtype, const Integers& shape) {
  schema::TensorT& tensor = *graph().tensors.emplace_back(std::make_unique<schema::TensorT>());
  tensor.name = name;
  tensor.dtype = static_cast<schema::DataType>(dtype);
  tensor.shape = shape;
  return static_cast<int>(graph().tensors.size()) - 1;
}

int ModelBuilder::Input(const std::string& name, const Integers& shape, DataType dtype) {
  return graph().inputs.emplace_back(AddTensor(name, dtype, shape));
}

int ModelBuilder::Constant(DataType dtype, const Integers& shape, Bytes bytes, Format format) {
  const int index = AddTensor("constant", dtype, shape);
  schema::TensorT& tensor = *graph().tensors.back();
  tensor.storage = schema::Storage::Constant;
  tensor.format = static_cast<schema::Format>(format);
  tensor.offset = writer_.AddWeights(weights_.emplace_back(bytes.begin(), bytes.end()));
  tensor.size = bytes.size();
  return index;
}

int ModelBuilder::Constant(const Integers& vector) {
  return Constant(DataType_Int64, {std::ssize(vector)}, as_bytes(std::span(vector)));
}

int ModelBuilder::Constant(const Integers& shape, const std::vector<float>& values) {
  return Constant(DataType_Float32, shape, as_bytes(std::span(values)));
}

int ModelBuilder::Weights(const Integers& shape, Format format) {
  const nnacl::Tensor tensor = nnacl::MakeTensor(DataType_Float32, shape, nullptr, format);
  const int64_t depth = tensor.count(1, tensor.rank());
  const std::vector<float> noise = Noise(tensor.count(), weights_.size() + 1);
  std::vector<float> stored(nnacl::ByteSize(tensor) / sizeof(float));
  for (int64_t i = 0; i < tensor.count(); ++i) {
    stored[nnacl::MatrixOffset(format, depth, i / depth, i % depth)] = noise[i] / std::sqrt(static_cast<float>(depth));
  }
  return Constant(DataType_Float32, shape, as_bytes(std::span(stored)), format);
}

int ModelBuilder::Node(PrimType type, const std::vector<int>& inputs, const std::vector<schema::AttributeT>& attributes,
                       DataType dtype) {
  schema::NodeT& node = *graph().nodes.emplace_back(std::make_unique<schema::NodeT>());
  node.type = static_cast<schema::PrimType>(type);
  node.name = StrCat("n", graph().tensors.size());
  node.inputs = inputs;
  node.outputs = {AddTensor(node.name, dtype, {})};
  graph().tensors.back()->unknown_rank = true;
  for (const schema::AttributeT& attribute : attributes) {
    node.attributes.push_back(std::make_unique<schema::AttributeT>(attribute));
  }
  return node.outputs[0];
}

File ModelBuilder::Finish() {
  File file;
  auto pieces = writer_.Finish(model_);
  for (const Bytes piece : *pieces) file.insert(file.end(), piece.begin(), piece.end());
  return file;
}

}  // namespace linnet::test
