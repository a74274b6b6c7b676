// Turns an ONNX file into a plain graph of primitives, cut and frozen as the options say.
#ifndef CONVERTER_IMPORT_ONNX_IMPORT_H_
#define CONVERTER_IMPORT_ONNX_IMPORT_H_

#include "converter/ir/model.h"
#include "converter/options.h"
#include "converter/report.h"

namespace linnet::converter {

// Sets the notes and the count of source nodes in `report`.
Model ImportOnnx(const std::string& path, const Options& options, Report& report, GraphUse use);

}  // namespace linnet::converter

#endif  // CONVERTER_IMPORT_ONNX_IMPORT_H_
