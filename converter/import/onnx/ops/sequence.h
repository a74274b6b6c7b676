// Sequences and optionals, as vectors of handles.
#ifndef CONVERTER_IMPORT_ONNX_OPS_SEQUENCE_H_
#define CONVERTER_IMPORT_ONNX_OPS_SEQUENCE_H_

#include "converter/ir/value.h"

namespace linnet::converter {

bool IsOptional(const Value& x);
Value MakeOptional(const Value& element);

// The element of a list or an optional at a position, which may count from the end.
Value ElementAt(const Value& list, const Value& position);

}  // namespace linnet::converter

#endif  // CONVERTER_IMPORT_ONNX_OPS_SEQUENCE_H_
