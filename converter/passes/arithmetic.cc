#include "converter/ir/shorthand.h"
#include "converter/passes/axes.h"
#include "converter/passes/passes.h"

namespace linnet::converter {
namespace {

Pattern FilledWith(double number) {
  return Satisfying([number](const Value& value) { return IsFilledWith(value, number); });
}

Value SmallPower(const Value& x, double exponent) {
  if (exponent == 1) return x;
  if (exponent == 2) return Emit(PrimType_Square, {x});
  if (exponent == 3) return SmallPower(x, 2) * x;
  if (exponent == 4) return SmallPower(SmallPower(x, 2), 2);
  if (!IsFloat(x.dtype())) return {};
  if (exponent == 0.5) return Sqrt(x);
  if (exponent == -0.5) return Emit(PrimType_Rsqrt, {x});
  return exponent == -1 ? Emit(PrimType_Reciprocal, {x}) : Value();
}

// A mask that is broadcast last stays a view, and never takes the memory of its full shape.
Value BroadcastLast(const Node& node) {
  if (node.op().fusion != nnacl::Fusion::kElementwise) return {};
  for (size_t i = 0; i < node.inputs().size(); ++i) {
    const Node* broadcast = MadeBy(node.input(i), PrimType_BroadcastTo);
    if (!broadcast) continue;
    Value y = RebuildWith(node, {{i, broadcast->input(0)}});
    if (y.shape() == node.output().shape()) return y;
    const auto is_small = [](const Value& operand) {
      return operand.scalar() || MadeBy(operand, PrimType_BroadcastTo);
    };
    if (std::ranges::all_of(node.inputs(), is_small)) return Expand(y, broadcast->input(1));
  }
  return {};
}

// Its parts all have tuned kernels. An infinite maximum must not be subtracted from itself.
Value ExpandLogSumExp(const Node& node) {
  using enum nnacl::ReduceMode;
  if (node.type != PrimType_ReduceFusion || node.Get(nnacl::kReduceMode) != kLogSumExp) return {};
  const Value &x = node.input(0), &axes = node.input(1), largest = Reduce(kMax, x, axes, true);
  const Value origin = Select(Emit(PrimType_IsFinite, {largest}), largest, 0);
  const Value y = Log(Reduce(kSum, Exp(x - origin), axes, true)) + origin;
  return node.Get(nnacl::kKeepDims) ? y : Reduce(kSum, y, axes);
}

}  // namespace

void SimplifyArithmetic(Graph& graph) {
  const Pattern x = Any(), other = Any(), exponent = AnyNumber(), zeros = FilledWith(0), ones = FilledWith(1);
  const Pattern neutral = (x + zeros) | (x - zeros) | (x * ones) | (x / ones) | Op(PrimType_LogicalAnd, {ones, x}) |
                          Op(PrimType_LogicalAnd, {x, ones}) | Op(PrimType_Select, {ones, x, other}) |
                          Op(PrimType_Select, {zeros, other, x});
  const Pattern reciprocal = ones / x;
  const auto same_shape = [&](const Match& m, const Pattern& result) { return m[x].shape() == m[result].shape(); };
  Rewrite(
      graph,
      {
          {neutral, [&](const Match& m) { return same_shape(m, neutral) ? m[x] : Value(); }},
          {Op(PrimType_PowFusion, {x, exponent}), [&](const Match& m) { return SmallPower(m[x], m.number(exponent)); }},
          {x * x, [&](const Match& m) { return SmallPower(m[x], 2); }},
          {reciprocal, [&](const Match& m) { return same_shape(m, reciprocal) ? SmallPower(m[x], -1) : Value(); }},
          {Op(PrimType_Reciprocal, {Op(PrimType_Sqrt, {x})}), [&](const Match& m) { return SmallPower(m[x], -0.5); }},
          BroadcastLast,
          ExpandLogSumExp,
      });
}

}  // namespace linnet::converter
