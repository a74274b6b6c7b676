// Pieces of arithmetic that the lowerings of several families share.
#ifndef CONVERTER_IR_FORMULAS_H_
#define CONVERTER_IR_FORMULAS_H_

#include "converter/ir/shorthand.h"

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

// Which diagonal each element of a matrix is on: its column less its row.
Value Diagonals(const Value& x);
// Zeroes what is below or above a diagonal, which is the main one if left out.
Value Triangle(const Value& x, const Value& diagonal, bool keeps_upper);

struct Moments {
  // `axes` left out means all of them. Both results keep those axes, with size 1.
  Moments(const Value& x, const IntVector& axes);

  Value mean, variance;
};

// Works `along` all the axes from `axis` on as if they were one, as the softmax family does before opset 13.
Value AlongTrailingAxes(Value (*along)(const Value& x, int64_t axis), const Value& x, int64_t axis);

}  // namespace linnet::converter

#endif  // CONVERTER_IR_FORMULAS_H_
