// Reading and reshaping of the small operands that say where and how much: axes, sizes and counts.
#ifndef CONVERTER_IR_OPERANDS_H_
#define CONVERTER_IR_OPERANDS_H_

#include "converter/ir/builder.h"

namespace linnet::converter {

// The one element of `x`, as a scalar of that type.
Value OnlyElement(const Value& x, DataType dtype = DataType_Int64);

// The rank of `x`, as an int64 scalar.
Value RankOf(const Value& x);

// 0, 1, ..., up to the size of an axis of `x`.
Value IndicesAlong(const Value& x, int64_t axis);

// A scalar that is 0, false or the empty string.
Value Zero(DataType dtype);

// `defaults`, which has an entry for each axis, with `values` in the place of those of `axes`.
Value WithEntries(const Value& defaults, const Value& axes, const Value& values);

// `x` with the axis `from` at the place `to`, and the others in their order.
Value MoveAxis(const Value& x, int64_t from, int64_t to);

// `x` backwards along its first axis.
Value Reversed(const Value& x);

// Where a bool vector is true.
Value TruePositions(const Value& mask);

// Fails every run in which a bool scalar is false, or the conversion if that is known.
void Require(const Value& condition, const std::string& problem);

}  // namespace linnet::converter

#endif  // CONVERTER_IR_OPERANDS_H_
