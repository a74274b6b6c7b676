// Moves what comes just before a layer into its weights.
#include <cmath>

#include "converter/ir/formulas.h"
#include "converter/ir/shorthand.h"
#include "converter/passes/axes.h"
#include "converter/passes/passes.h"
#include "converter/passes/shared_weights.h"
#include "converter/passes/windows.h"
#include "nnacl/ops/nn/linear.h"

namespace linnet::converter {
namespace {

// Numbers that are known for good, and that the file would hold as they are.
bool IsPlainWeight(const Value& weight) {
  return weight.is_constant() && weight.dtype() == DataType_Float32 && !weight->encoding && !weight->derivation &&
         CanCopyForEachReader(weight);
}

bool IsAllFinite(const Value& x) {
  if (!x.is_constant()) return false;
  return std::ranges::all_of(std::span(x.tensor().data<float>(), x.tensor().count()),
                             [](float number) { return std::isfinite(number); });
}

bool HasPlainParameters(const Node& layer) {
  const Value& bias = layer.input(nnacl::kLayerBias);
  return IsPlainWeight(layer.input(nnacl::kLayerWeight)) && (!bias || IsPlainWeight(bias));
}

// layer(activation(x) * scale + shift), as in PP-LCNet. Padding would not be shifted, so the layer has none. Where
// the shift cancels the product, folding it costs the sum its low bits, so it must be small beside the scale and 1.
Value AbsorbAffine(const Node& node) {
  if ((node.type != PrimType_FullConnection && !IsPointwise(node)) || !HasPlainParameters(node)) return {};
  const Pattern scale = AnyNumber(), shift = AnyNumber();
  const Pattern x = Satisfying([](const Value& value) {
    return value->producer && ActivationOf(*value->producer).kind != nnacl::ActivationKind::kNone;
  });
  const Pattern product = x * scale;
  return Match::Find(product + shift, node.input(0), [&](const Match& m) {
    constexpr double kModerate = 1 << 10;
    const double gain = std::abs(m.number(scale));
    if (!HasOneUse(node.input(0)) || !HasOneUse(m[product]) || m[x].shape() != node.input(0).shape() ||
        gain < 1 / kModerate || gain > kModerate || std::abs(m.number(shift)) > 8 * std::min(gain, 0.5))
      return Value();
    const Value &weight = node.input(nnacl::kLayerWeight), &bias = node.input(nnacl::kLayerBias);
    const Value scaled = weight * m.number(scale),
                shifts = Reduce(nnacl::ReduceMode::kSum, weight, AxisRange(1, weight.rank())) * m.number(shift);
    if (!IsAllFinite(scaled) || !IsAllFinite(shifts)) return Value();
    return RebuildWith(node,
                       {{0, m[x]}, {nnacl::kLayerWeight, scaled}, {nnacl::kLayerBias, bias ? bias + shifts : shifts}});
  });
}

// JAX embeds by multiplying with one-hot rows. Each result is a row of a table, which has one more for an index that
// matches nothing.
Value OneHotAsGather(const Node& node) {
  if (node.type != PrimType_FullConnection || node.input(nnacl::kLayerResidual) || !HasPlainParameters(node)) return {};
  const Value &weight = node.input(nnacl::kLayerWeight), &bias = node.input(nnacl::kLayerBias);
  const Pattern ids = Any(), classes = Satisfying([&](const Value&value) {
                               return value.is_constant() && nnacl::kIndices.contains(value.dtype()) &&
                                      value.rank() > 0 && value.dim(-1) == weight.dim(1) &&
                                      value.integers() == Iota(weight.dim(1).value());
                             });
  const Pattern one_hot = Op(PrimType_Cast, {Op(PrimType_Equal, {ids, classes}) | Op(PrimType_Equal, {classes, ids})});
  return Match::Find(one_hot, node.input(0), [&](const Match& m) {
    if (m[ids].rank() != node.output().rank() || m[ids].dim(-1) != 1 || !IsAllFinite(weight)) return Value();
    const Value rows = Pad(Transpose(weight, {1, 0}), {0, 0, 1, 0}), index = Squeeze(m[ids], {-1});
    const Value table = Activate(bias ? rows + bias : rows, ActivationOf(node));
    const Value spare = Scalar(index.dtype(), weight.dim(1).value());
    return Gather(table, Select(Less(index, 0), spare, Min(index, spare)));
  });
}

}  // namespace

void FoldLayerInputs(Graph& graph) { Rewrite(graph, {AbsorbAffine, OneHotAsGather}); }

}  // namespace linnet::converter
