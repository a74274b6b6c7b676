// Normalisations that are written out as arithmetic. FoldScales gives them their scales and biases afterwards.
#include "converter/passes/axes.h"
#include "converter/passes/passes.h"
#include "nnacl/ops/math/reduce.h"

namespace linnet::converter {
namespace {

Pattern MeanOf(const Pattern& x) {
  return Op(PrimType_ReduceFusion, {x}, [](const Node& node) {
    return node.Get(nnacl::kReduceMode) == nnacl::ReduceMode::kMean && node.Get(nnacl::kKeepDims);
  });
}

// The primitives work on the last axes, so others are transposed there. In a channels-last model that cancels.
Value Normalize(PrimType type, const Value& x, const Node& mean, const Node& mean_square, double epsilon) {
  const std::optional<Integers> axes = ReducedAxesOf(mean);
  if (x.dtype() != DataType_Float32 || !axes || axes->empty() || axes != ReducedAxesOf(mean_square)) return {};
  Integers perm = Iota(x.rank());
  std::stable_partition(perm.begin(), perm.end(),
                        [&](int64_t axis) { return !std::ranges::binary_search(*axes, axis); });
  const Value y = Emit(type, {Transposed(x, perm)}, {{nnacl::kAxis, -std::ssize(*axes)}, {nnacl::kEpsilon, epsilon}});
  return Transposed(y, Inverse(perm));
}

bool IsNeutral(const Value& weight, double number) { return !weight || IsFilledWith(weight, number); }

// PyTorch writes a group norm as an instance norm of x reshaped to [N, groups, -1]. With one group, the transposes
// around that have merged into the reshapes.
Value GroupNormFromInstanceNorm(const Node& node) {
  if (!IsReshape(&node)) return {};
  const auto unswapped = [](const Value& value) {
    const Node* transpose = MadeBy(value, PrimType_Transpose);
    return transpose && PermOf(*transpose) == Integers{0, 2, 1} ? transpose->input(0) : value;
  };
  const Node* norm = MadeBy(unswapped(node.input(0)), PrimType_GroupNormFusion);
  const Value grouped = norm ? unswapped(norm->input(0)) : Value();
  if (!grouped || !IsReshape(grouped->producer) || grouped.rank() != 3) return {};
  const Value& x = grouped->producer->input(0);
  const int64_t groups = norm->Get(nnacl::kGroups);
  const bool is_swapped = norm->output() != node.input(0) && grouped != norm->input(0);
  const bool fits = (is_swapped || groups == 1) && norm->input(0).dim(2) == groups && x.rank() >= 2 &&
                    x.dim(0) == grouped.dim(0) && x.static_dim(1) && x.dim(1).value() % groups == 0 &&
                    x.shape() == node.output().shape() && IsNeutral(norm->input(1), 1) && IsNeutral(norm->input(2), 0);
  return fits ? ChannelsFirst(Rebuild(*norm, {ChannelsLast(x)}).front()) : Value();
}

}  // namespace

void FuseNorms(Graph& graph) {
  const Pattern x = Any(), epsilon = AnyNumber(), scale = Any(), bias = Any();
  const Pattern mean = MeanOf(x), centered = x - mean;
  const Pattern variance = MeanOf(Op(PrimType_Square, {centered})), mean_square = MeanOf(Op(PrimType_Square, {x}));
  const auto inverse_root = [&](const Pattern& moment) { return Op(PrimType_Rsqrt, {moment + epsilon}); };
  const auto over_root = [&](const Pattern& value, const Pattern& moment) {
    return (value / Op(PrimType_Sqrt, {moment + epsilon})) | (value * inverse_root(moment));
  };
  const auto layer_norm = [&](const Match& m) {
    return Normalize(PrimType_LayerNormFusion, m[x], m.node(mean), m.node(variance), m.number(epsilon));
  };
  const auto rms_norm = [&](const Match& m) {
    return Normalize(PrimType_RmsNorm, m[x], m.node(mean_square), m.node(mean_square), m.number(epsilon));
  };

  // TensorFlow scales the gain first, and then applies it to x and to the mean separately.
  const Pattern gain = Op(PrimType_MulFusion, {inverse_root(variance), scale});
  const auto scaled_layer_norm = [&](const Match& m) {
    const Value y = layer_norm(m);
    return y ? y * m[scale] + m[bias] : y;
  };

  Rewrite(graph, {
                     {over_root(centered, variance), layer_norm},
                     {x * gain + (bias - mean * gain), scaled_layer_norm},
                     {over_root(x, mean_square), rms_norm},
                     GroupNormFromInstanceNorm,
                 });
}

}  // namespace linnet::converter
