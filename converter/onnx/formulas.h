// Pieces of arithmetic that the lowerings of several families share.
#ifndef CONVERTER_ONNX_FORMULAS_H_
#define CONVERTER_ONNX_FORMULAS_H_

#include "converter/graph/shorthand.h"

namespace linnet::converter {

using nnacl::ReduceMode;

// A narrow float as float32, and anything else as it is. A formula of several steps starts with this, so that it does
// not round or overflow between them.
Value Widened(const Value& x);
// The same, but an integer becomes a float64.
Value AsReal(const Value& x);

Value Abs(const Value& x);
Value Square(const Value& x);

// The integers from `first` up to, and not including, `last`.
Integers AxisRange(int64_t first, int64_t last);

// `operand` with trailing axes of size 1, so that it broadcasts against `x` from `axis` on.
Value AlignedAt(const Value& operand, const Value& x, int64_t axis);

// Works `along` all the axes from `axis` on as if they were one, as the softmax family does before opset 13.
Value AlongTrailingAxes(Value (*along)(const Value& x, int64_t axis), const Value& x, int64_t axis);

}  // namespace linnet::converter

#endif  // CONVERTER_ONNX_FORMULAS_H_
