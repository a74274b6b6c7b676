// Builds nodes on weights that are stored in fewer bits, as nnacl/ops/quantized/weight_only.h describes them.
#ifndef CONVERTER_IR_CONSTANTS_WEIGHT_ONLY_H_
#define CONVERTER_IR_CONSTANTS_WEIGHT_ONLY_H_

#include "converter/ir/builder.h"

namespace linnet::converter {

struct QuantizedWeight {
  // Stores the parts in panels, once for all that will read them.
  QuantizedWeight Packed() const;
  size_t bytes() const;

  // As float32 panels.
  Value Widened() const;
  Value Rows(const Value& indices) const;
  // In integers, on `x` rounded to 8 bits.
  Value Multiply(const Value& x, const Value& bias = {}, const Value& residual = {},
                 const Attributes& activation = {}) const;

  // [N, K...], and [N, blocks] twice. Floats have no zero points, and may lack the scales.
  Value codes, scales, zero_points;
  int64_t block_size = 0;
  // Stands in for the zero points.
  int64_t zero_point = 0;
  bool is_narrow = false;
};

// Whether a node can read this input as a QuantizedWeight. It is a matrix of float32 constants.
bool TakesQuantizedWeight(const Node& node, size_t input);

// The results of the node, with that input read from `weight`.
Values WithQuantizedWeight(const Node& node, size_t input, const QuantizedWeight& weight);

// Empty if a finite number would become infinite.
Value AsFloat16(const Value& constant);

}  // namespace linnet::converter

#endif  // CONVERTER_IR_CONSTANTS_WEIGHT_ONLY_H_
