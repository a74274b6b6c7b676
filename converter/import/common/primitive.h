// Builds a node that a source model gives as a primitive: one of the ONNX domain ai.linnet, or of a .ms file.
#ifndef CONVERTER_IMPORT_COMMON_PRIMITIVE_H_
#define CONVERTER_IMPORT_COMMON_PRIMITIVE_H_

#include "converter/ir/builder.h"

namespace linnet::converter {

// EmitMany, and besides: a list's `dtype` attribute follows from the list; Select with a scalar condition picks a half
// of its other inputs; an assignment updates its variable; and a refusal shows the declaration.
Values EmitPrimitive(PrimType type, Values inputs, Attributes attributes = {}, size_t output_count = 1);

// Runs `action`, and ends the message of its failure with the declaration of `type`.
Values WithDeclaration(PrimType type, const std::function<Values()>& action);

// Why a primitive has no declaration.
const char* ReasonForAbsence(PrimType type);

// A node of a custom operator. Where its rule is not registered or cannot tell, `declared` gives the outputs' types.
Values EmitCustom(const std::string& name, const Values& inputs, Attributes attributes, std::vector<Type> declared);

}  // namespace linnet::converter

#endif  // CONVERTER_IMPORT_COMMON_PRIMITIVE_H_
