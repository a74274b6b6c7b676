// Gives gradients the shapes of the values that they belong to.
#ifndef CONVERTER_IR_GRADIENT_SHAPES_H_
#define CONVERTER_IR_GRADIENT_SHAPES_H_

#include "converter/ir/value.h"

namespace linnet::converter {

// In the type of a gradient of `x`.
Value ZerosLike(const Value& x);

// Records that `value` has the shape of `other` in every run.
const Value& ShapeLike(const Value& value, const Value& other);

// The same elements in the shape of `x`.
Value ReshapedLike(const Value& gradient, const Value& x);

// Sums over the axes along which `x` was broadcast to the shape of the gradient.
Value Unbroadcast(Value gradient, const Value& x);

// [rows, the last axis]
Value AsRows(const Value& x);

}  // namespace linnet::converter

#endif  // CONVERTER_IR_GRADIENT_SHAPES_H_
