// Adds nodes to a graph, so that a lowering reads like its formula:  x * Sigmoid(x * 1.702)
//
// Nodes go where the innermost Cursor (graph.h) of this thread points; importers and rewrites are called with one in
// place. Each new node is checked against its declaration, gets Casts around it if it does not compute in its operands'
// type, and has its types and shapes inferred. If its inputs are constants, so is its result, unless that is far
// larger or takes too much work (constants/folding.h).
#ifndef CONVERTER_IR_BUILDER_H_
#define CONVERTER_IR_BUILDER_H_

#include <functional>

#include "converter/ir/attributes.h"
#include "converter/ir/value.h"

namespace linnet::converter {

// Emit(PrimType_Softmax, {x}, {{kAxis, -1}})
Value Emit(PrimType type, Values inputs, Attributes attributes = {});
// Ask for all outputs up to the last that you need. Optional ones that nothing reads are dropped later.
Values EmitMany(PrimType type, Values inputs, Attributes attributes, size_t output_count);

// An int64 vector as an operand: a value, a list of numbers, or a mix of numbers, scalars and vectors to be joined, as
// in {SizeOf(x, 0), -1, 4}. `{}` leaves the operand out, whereas `Integers{}` is an empty vector.
struct IntVector {
  IntVector() = default;
  IntVector(Value vector) : value(std::move(vector)) {}
  IntVector(const Integers& numbers) : value(Constant(numbers)) {}
  IntVector(std::initializer_list<Value> pieces);

  Value value;
};

// A constant of rank 0.
Value Scalar(DataType dtype, const Value& number);
// `x` itself if it has that type.
Value Cast(const Value& x, DataType dtype);

// These broadcast as in NumPy. Integer division rounds towards zero.
Value operator+(const Value& a, const Value& b);
Value operator-(const Value& a, const Value& b);
Value operator*(const Value& a, const Value& b);
Value operator/(const Value& a, const Value& b);
Value operator-(const Value& x);
Value Min(const Value& a, const Value& b);
Value Max(const Value& a, const Value& b);
Value Equal(const Value& a, const Value& b);
Value Less(const Value& a, const Value& b);
Value Greater(const Value& a, const Value& b);
Value Not(const Value& x);
Value And(const Value& a, const Value& b);
Value Or(const Value& a, const Value& b);
Value Select(const Value& condition, const Value& a, const Value& b);
Value Exp(const Value& x);
Value Log(const Value& x);
Value Sqrt(const Value& x);
Value MatMul(const Value& a, const Value& b);

// The shape as an int64 vector; the part of it from `start` up to `end`; the size of one axis, as a vector of one.
Value ShapeOf(const Value& x);
Value ShapeOf(const Value& x, int64_t start, int64_t end = INT64_MAX);
Value SizeOf(const Value& x, int64_t axis);

// As in ONNX: 0 keeps the size of that axis, and -1 takes the rest.
Value Reshape(const Value& x, const IntVector& shape);
// Here 0 is a size like any other.
Value ReshapeExactly(const Value& x, const IntVector& shape);
Value Squeeze(const Value& x, const IntVector& axes);
Value Unsqueeze(const Value& x, const IntVector& axes);
Value Transpose(const Value& x, const Integers& perm);
// [N, C, spatial...] to [N, spatial..., C], and back.
Value ChannelsLast(const Value& x);
Value ChannelsFirst(const Value& x);
Value Slice(const Value& x, const IntVector& starts, const IntVector& ends, const IntVector& axes = {},
            const IntVector& steps = {});
Value Concat(const Values& pieces, int64_t axis);
Value Gather(const Value& data, const Value& indices, int64_t axis = 0);
Value Expand(const Value& x, const IntVector& shape);

// `x`, of an operator that only takes this rank. Fails if it has another; an unknown rank is checked by the run.
Value WithRank(const Value& x, int rank);

// A body may use any value from outside. With a constant condition, only the taken branch is built, in place.
Values If(const Value& condition, const std::function<Values()>& then_branch,
          const std::function<Values()>& else_branch);

// Puts one branch of an If, 0 or 1, in its place, and makes any run that takes the other fail with `problem`.
Values KeepBranch(Node& node, size_t branch, const Failure& problem);

// `body` maps (iteration, condition, carried...) to (condition, carried..., slices...), and the result is (carried...,
// stacked slices...). `trips` and `condition` may be left out. `body` is called again while carried shapes turn out to
// vary, and only what its last call built is kept.
Values Loop(const Value& trips, const Value& condition, const Values& carried,
            const std::function<Values(const Values&)>& body);

}  // namespace linnet::converter

#endif  // CONVERTER_IR_BUILDER_H_
