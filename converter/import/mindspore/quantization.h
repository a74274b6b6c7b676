// Quantised tensors. The graph computes in float32, on the values that their integers stand for.
#ifndef CONVERTER_IMPORT_MINDSPORE_QUANTIZATION_H_
#define CONVERTER_IMPORT_MINDSPORE_QUANTIZATION_H_

#include "converter/import/mindspore/file.h"

namespace linnet::converter::ms {

bool IsQuantized(const format::Tensor& tensor);

// `reader` is a node that reads a constant, and tells along which axis its channels lie.
Value Dequantized(const Value& stored, const format::Tensor& tensor, const File& file,
                  const format::Node* reader = nullptr);
Value Quantized(const Value& real, const format::Tensor& tensor);

}  // namespace linnet::converter::ms

#endif  // CONVERTER_IMPORT_MINDSPORE_QUANTIZATION_H_
