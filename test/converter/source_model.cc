#include "source_model.h"

#include <filesystem>
#include <fstream>
#include <numeric>

#include "support/model_builder.h"

namespace linnet::converter {

SourceModel::SourceModel(const Integers& input_shape)
    : folder_(std::filesystem::temp_directory_path() / "linnet-XXXXXX") {
  if (!mkdtemp(folder_.data())) throw std::runtime_error("cannot make " + folder_);
  model_.set_ir_version(10);
  model_.add_opset_import()->set_version(21);
  onnx::ValueInfoProto& input = *model_.mutable_graph()->add_input();
  input.set_name("x");
  onnx::TypeProto::Tensor& type = *input.mutable_type()->mutable_tensor_type();
  type.set_elem_type(DataType_Float32);
  for (const int64_t size : input_shape) type.mutable_shape()->add_dim()->set_dim_value(size);
  model_.mutable_graph()->add_output();
}

SourceModel::~SourceModel() { std::filesystem::remove_all(folder_); }

std::string SourceModel::Add(const std::string& name, const std::string& op_type,
                             const std::vector<std::string>& inputs) {
  onnx::NodeProto& node = *model_.mutable_graph()->add_node();
  node.set_op_type(op_type);
  node.mutable_input()->Add(inputs.begin(), inputs.end());
  node.add_output(name);
  model_.mutable_graph()->mutable_output(0)->set_name(name);
  return name;
}

std::string SourceModel::Weights(const Integers& shape) {
  onnx::TensorProto& tensor = *model_.mutable_graph()->add_initializer();
  const int number = model_.graph().initializer_size();
  const std::vector<float> values = test::Noise(std::reduce(shape.begin(), shape.end(), 1, std::multiplies()), number);
  tensor.set_name(StrCat("w", number));
  tensor.set_data_type(DataType_Float32);
  tensor.mutable_dims()->Add(shape.begin(), shape.end());
  tensor.mutable_float_data()->Add(values.begin(), values.end());
  return tensor.name();
}

void SourceModel::Save() { std::ofstream(folder_ + "/model.onnx", std::ios::binary) << model_.SerializeAsString(); }

Result<Report> SourceModel::Convert(std::span<const Pass> passes, const Options& options) const {
  return ConvertWith(passes, folder_ + "/model.onnx", target(), options);
}

}  // namespace linnet::converter
