// Looks the elements of a tensor up in a constant table.
#ifndef CONVERTER_IMPORT_ONNX_TEXT_LOOKUP_H_
#define CONVERTER_IMPORT_ONNX_TEXT_LOOKUP_H_

#include "converter/ir/value.h"

namespace linnet::converter {

// The value of each query's key, or else `fallback`, which is zero if left out. Of equal keys the last counts, and NaN
// equals NaN.
Value Lookup(const Value& queries, const Value& keys, const Value& values, const Value& fallback = {});

// Whether each query is among the keys.
Value IsAmong(const Value& queries, const Value& keys);

}  // namespace linnet::converter

#endif  // CONVERTER_IMPORT_ONNX_TEXT_LOOKUP_H_
