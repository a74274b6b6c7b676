// Reads ONNX's tensors and types.
#ifndef CONVERTER_IMPORT_ONNX_TENSORS_H_
#define CONVERTER_IMPORT_ONNX_TENSORS_H_

#include "converter/import/onnx/model_file.h"
#include "converter/ir/model.h"

namespace linnet::converter {

// Fails for a type that Linnet lacks.
DataType ReadDtype(int64_t number);

// Each size that is not fixed is Varying().
Type ReadType(const onnx::TypeProto& type);
// The names of a tensor's sizes, with nothing where it has none.
std::vector<std::string> ReadSymbols(const onnx::TypeProto& type);

// As constants. They share the file's memory where its bytes can serve as they are.
Value ReadTensor(const onnx::TensorProto& tensor, ModelFile& file);
Value ReadTensor(const onnx::SparseTensorProto& tensor, ModelFile& file);

}  // namespace linnet::converter

#endif  // CONVERTER_IMPORT_ONNX_TENSORS_H_
