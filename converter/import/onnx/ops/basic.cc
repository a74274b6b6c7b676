// Constants, and the operators that map straight onto one primitive of the core.
#include "converter/import/onnx/importer.h"

namespace linnet::converter {
namespace {

Value ImportConstant(OnnxNode& node) {
  const auto only_element = [](const Value& vector) { return Reshape(vector, Integers{}); };
  if (node.Has("value_float")) return Scalar(DataType_Float32, node.Float("value_float"));
  if (node.Has("value_int")) return Scalar(DataType_Int64, node.Int("value_int"));
  if (node.Has("value_string")) return only_element(Constant(std::vector{node.String("value_string")}));
  if (node.Has("value_floats")) return Constant(node.Floats("value_floats"));
  if (node.Has("value_ints")) return Constant(node.Ints("value_ints"));
  if (node.Has("value_strings")) return Constant(node.Strings("value_strings"));
  Value tensor = node.Tensor(node.Has("sparse_value") ? "sparse_value" : "value");
  if (!tensor) Fail("it has no value");
  return tensor;
}

Value ImportIdentity(OnnxNode& node) { return node.input(0); }

Value ImportTranspose(OnnxNode& node) { return Transpose(node.input(0), node.Ints("perm")); }

const Importers kBasicImporters{"",
                                {
                                    {"Constant", ImportConstant},
                                    {"Identity", ImportIdentity},
                                    {"Transpose", ImportTranspose},
                                }};

}  // namespace
}  // namespace linnet::converter
