// The ONNX nodes that are no ONNX operators: primitives of the domain ai.linnet, and custom operators.
#ifndef CONVERTER_IMPORT_ONNX_PRIMITIVES_H_
#define CONVERTER_IMPORT_ONNX_PRIMITIVES_H_

#include "converter/import/onnx/importer.h"

namespace linnet::converter {

inline constexpr std::string_view kPrimitiveDomain = "ai.linnet";

// The primitive that a node names, if it is of that domain. A name may leave out its "Fusion".
std::optional<PrimType> PrimitiveOf(const onnx::NodeProto& node);
// Whether the node runs even if nothing reads its outputs.
bool HasEffect(const onnx::NodeProto& node);

// For a node of that domain.
const Importer& PrimitiveImporter(const onnx::NodeProto& node);

// "com.example.Warp", or for the standard domain just "Warp".
std::string CustomName(std::string_view domain, std::string_view op_type);
const Importer& CustomImporter();

}  // namespace linnet::converter

#endif  // CONVERTER_IMPORT_ONNX_PRIMITIVES_H_
