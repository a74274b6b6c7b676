// What the importers of ONNX Runtime's attention operators share.
#ifndef CONVERTER_IMPORT_ONNX_MICROSOFT_ATTENTION_H_
#define CONVERTER_IMPORT_ONNX_MICROSOFT_ATTENTION_H_

#include "converter/import/onnx/importer.h"

namespace linnet::converter {

// The attribute `scale`. Empty if it is absent or 0, which both mean 1 / sqrt(D).
std::optional<float> GivenScale(OnnxNode& node);

// An input of one element, as an int64 vector.
Value LengthInput(const OnnxNode& node, size_t index);

}  // namespace linnet::converter

#endif  // CONVERTER_IMPORT_ONNX_MICROSOFT_ATTENTION_H_
