// What the passes for quantised graphs share. Until the last of them, a layer is its float operator between a
// Dequantize and a Quantize.
#ifndef CONVERTER_PASSES_QUANTIZED_INT8_H_
#define CONVERTER_PASSES_QUANTIZED_INT8_H_

#include "converter/ir/rewrite/patch.h"

namespace linnet::converter {

// A float tensor that is (bytes - zero_point) * scale. The bytes are uint8 unless asked otherwise, and the other two
// have one element.
struct Stored {
  bool is_fixed() const { return scale.is_constant() && (!zero_point || zero_point.is_constant()); }
  // These two need it to be fixed.
  double fixed_scale() const { return scale.scalar().value_or(0); }
  int64_t fixed_zero_point() const { return zero_point ? zero_point.integers()[0] : 0; }

  Value bytes, scale, zero_point;
};

// Whether a Quantize or a Dequantize has one scale and one zero point. Where sizes vary, no rule has matched the two.
bool IsPerTensor(const Node& node);

// Whether the node only picks elements of its first input, and so may as well come before or after a rounding.
bool PicksElements(const Node& node);

// The node's result, when its first input is `x`.
Value PickFrom(const Node& node, const Value& picked, const Value& x);

// Looks through such nodes, and repeats them on the bytes.
std::optional<Stored> StoredAs(const Value& real, DataType dtype = DataType_UInt8);

// The result of `quantize` as a table of the bytes that its input is a function of, element by element.
Value AsTableLookup(const Node& quantize, const Value& real);

}  // namespace linnet::converter

#endif  // CONVERTER_PASSES_QUANTIZED_INT8_H_
