// KV caches [B, heads, capacity, D] with spare rows, into which ONNX Runtime's attention operators write.
#ifndef CONVERTER_IMPORT_ONNX_MICROSOFT_KV_CACHE_H_
#define CONVERTER_IMPORT_ONNX_MICROSOFT_KV_CACHE_H_

#include "converter/ir/builder.h"

namespace linnet::converter {

// The first `length` rows.
Value FirstRows(const Value& cache, const Value& length);

// `cache` with `rows` [B, heads, S, D] in the place of those from `past` on, which is one number.
Value Overwritten(const Value& cache, const Value& rows, const Value& past);

// For each sequence: as many rows of `cache` as `past` [B, 1] says, then `rows`, and then zeros. The capacity grows to
// `length` if it is less.
Value Extended(const Value& cache, const Value& rows, const Value& past, const Value& length);

// The rows that each beam of a beam search sees: up to `past`, those of the beams that `indirection`
// [B / beams, beams, capacity] names, and then its own.
Value FollowBeams(const Value& cache, const Value& indirection, const Value& past);

}  // namespace linnet::converter

#endif  // CONVERTER_IMPORT_ONNX_MICROSOFT_KV_CACHE_H_
