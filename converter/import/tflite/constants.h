// Reads the data of tensors.
#ifndef CONVERTER_IMPORT_TFLITE_CONSTANTS_H_
#define CONVERTER_IMPORT_TFLITE_CONSTANTS_H_

#include "converter/import/tflite/file.h"

namespace linnet::converter::tflite {

// In the tensor's own type, dense, and with a byte for each narrow element. Empty for a tensor without data.
Value ConstantOf(const File& file, const format::Tensor& tensor);

}  // namespace linnet::converter::tflite

#endif  // CONVERTER_IMPORT_TFLITE_CONSTANTS_H_
