// Tells the inputs with defaults from weights that an exporter has merely listed as inputs.
#ifndef CONVERTER_IMPORT_ONNX_DEFAULTS_H_
#define CONVERTER_IMPORT_ONNX_DEFAULTS_H_

#include "converter/import/onnx/schedule.h"
#include "converter/ir/model.h"

namespace linnet::converter {

// The initializers that a caller may override, in the order of the graph's inputs.
Names InputsWithDefaults(const onnx::ModelProto& model);

// False if the constant contradicts what the input declares.
bool GiveDefault(Port& input, const Value& constant);

}  // namespace linnet::converter

#endif  // CONVERTER_IMPORT_ONNX_DEFAULTS_H_
