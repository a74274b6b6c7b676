// Gives a classifier an untrained last layer, for other classes.
#ifndef CONVERTER_IMPORT_ONNX_NEW_HEAD_H_
#define CONVERTER_IMPORT_ONNX_NEW_HEAD_H_

#include <string_view>

#include "converter/options.h"

namespace linnet::onnx {
class ModelProto;
}  // namespace linnet::onnx

namespace linnet::converter {

// The first output is that of a Gemm, a MatMul or a Conv, but for operators that keep the classes apart.
void ReplaceHead(onnx::ModelProto& model, const Options& options);

// Whether that made the initializer.
bool IsOfNewHead(std::string_view name);

}  // namespace linnet::converter

#endif  // CONVERTER_IMPORT_ONNX_NEW_HEAD_H_
