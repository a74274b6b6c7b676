// The activation that ONNX Runtime's FusedConv and FusedGemm name in an attribute.
#ifndef CONVERTER_IMPORT_ONNX_OPS_FUSED_ACTIVATION_H_
#define CONVERTER_IMPORT_ONNX_OPS_FUSED_ACTIVATION_H_

#include "converter/ir/builder.h"

namespace linnet::converter {

// `name` is that of an ONNX operator, or empty for none.
Value FusedActivation(const std::string& name, const std::vector<float>& parameters, const Value& x);

}  // namespace linnet::converter

#endif  // CONVERTER_IMPORT_ONNX_OPS_FUSED_ACTIVATION_H_
