// Moves what follows a layer into it: first scales and shifts, then a residual, then an activation.
#include <cmath>
#include <unordered_map>

#include "converter/passes/axes.h"
#include "converter/passes/passes.h"
#include "converter/passes/shared_weights.h"
#include "converter/passes/windows.h"
#include "nnacl/ops/common/attributes.h"
#include "nnacl/ops/math/activation.h"
#include "nnacl/ops/nn/linear.h"
#include "nnacl/ops/tensor/pad.h"

namespace linnet::converter {
namespace {

// The producer of `value`, if it has one of these types and can still take on the work of its only reader.
const Node* OpenLayer(const Value& value, std::initializer_list<PrimType> types) {
  if (!HasOneUse(value) || std::ranges::count(types, value->producer->type) == 0) return nullptr;
  return MadeBy(value, value->producer->type);
}

const Node* OpenLinearLayer(const Value& value) {
  return OpenLayer(value, {PrimType_Conv2DFusion, PrimType_Conv2dTransposeFusion, PrimType_FullConnection,
                           PrimType_BlockedFullConnection});
}

const Node* OpenNorm(const Value& value) {
  const bool is_norm = HasOneUse(value) && value->producer->op().fusion == nnacl::Fusion::kNormalization;
  return is_norm ? MadeBy(value, value->producer->type) : nullptr;
}

// The last axes of a layer's result, for each element of which it has a bias.
Sizes ChannelsOf(const Node& layer) {
  const Value& y = layer.output();
  const bool has_axis = layer.op().FindAttribute(nnacl::kAxis.key) != nullptr;
  return {y.shape().begin() + y.axis(has_axis ? layer.Get(nnacl::kAxis) : -1), y.shape().end()};
}

// A finite constant that varies only along `channels`, in just that shape.
Value PerChannel(const Value& operand, const Sizes& channels) {
  const std::optional<Integers> shape = StaticValues(channels);
  if (!operand.is_constant() || !shape) return {};
  const Sizes own(operand.shape().end() - std::min<size_t>(operand.rank(), channels.size()), operand.shape().end());
  const auto fits = [](const Dim& size, const Dim& channel) { return size == 1 || size == channel; };
  if (Product(own) != Product(operand.shape()) || !std::equal(own.rbegin(), own.rend(), channels.rbegin(), fits))
    return {};
  // A trainer refuses the step that would make a weight infinite.
  const bool finite = operand->derivation ||
                      std::ranges::all_of(operand.numbers(), [](double number) { return std::isfinite(number); });
  return finite ? Expand(Reshaped(operand, own), *shape) : Value();
}

// A weight that many layers read takes a scale only if all of them apply the same, or each would need a copy.
class ScalableWeights {
 public:
  bool MayScale(const Node& layer, const Value& operand) {
    const Value& weight = layer.input(nnacl::kLayerWeight);
    if (const auto found = verdicts_.find(weight.get()); found != verdicts_.end()) return found->second.may_scale;
    if (CanCopyForEachReader(weight)) return true;
    const PrimType type = layer.output()->uses[0].node->type;
    const bool is_common = std::ranges::all_of(weight->uses, [&](const Use& use) {
      if (use.node->type != layer.type || use.index != nnacl::kLayerWeight || !HasOneUse(use.node->output()))
        return false;
      const auto [next, index] = use.node->output()->uses[0];
      return next->type == type && next->input(1 - index) == operand;
    });
    verdicts_[weight.get()] = {weight, is_common};
    return is_common;
  }

  // The results for all readers share their data, though each has one use until duplicates are merged.
  void Record(const Value& weight, const Value& scaled) {
    if (verdicts_.contains(weight.get())) verdicts_[scaled.get()] = {scaled, false};
  }

 private:
  struct Verdict {
    // So that no other value takes its address.
    Value weight;
    bool may_scale = false;
  };

  std::unordered_map<const ValueInfo*, Verdict> verdicts_;
};

// `combine(parameter, operand)` multiplies or divides.
Value Scale(const Node& layer, const Value& operand, Value (*combine)(const Value&, const Value&),
            ScalableWeights& weights) {
  const Sizes channels = ChannelsOf(layer);
  const Value &weight = layer.input(nnacl::kLayerWeight), &bias = layer.input(nnacl::kLayerBias);
  const Value factors = PerChannel(operand, channels);
  if (!factors || layer.type == PrimType_BlockedFullConnection || (weight && !weight.is_constant()) ||
      (bias && !bias.is_constant()))
    return {};
  if (!PerChannel(combine(1, factors), channels) || (weight && !weights.MayScale(layer, operand))) return {};
  Sizes aligned = channels;
  if (OpenLinearLayer(layer.output())) aligned.resize(weight.rank(), 1);
  // One number stays one, so that it fits any encoding.
  const Value scaled = weight ? combine(weight, operand.scalar() ? Reshaped(operand, {}) : Reshaped(factors, aligned))
                              : combine(1, Reshaped(factors, aligned));
  if (!scaled.is_constant()) return {};
  weights.Record(weight, scaled);
  return RebuildWith(layer, {{nnacl::kLayerWeight, scaled}, {nnacl::kLayerBias, bias ? combine(bias, factors) : bias}});
}

Value Shift(const Node& layer, const Value& operand) {
  const Value &bias = layer.input(nnacl::kLayerBias), shifts = PerChannel(operand, ChannelsOf(layer));
  const bool takes_bias = layer.op().inputs.size() > nnacl::kLayerBias;
  if (!shifts || !takes_bias || (bias && !bias.is_constant())) return {};
  return RebuildWith(layer, {{nnacl::kLayerBias, bias ? bias + shifts : shifts}});
}

// The axes along which broadcasting a layer's input is the same as broadcasting its result.
Integers PassiveAxes(const Node& layer) {
  return Iota(layer.type != PrimType_Conv2DFusion || IsPointwise(layer) ? layer.output().rank() - 1 : 1);
}

Value AddResidual(const Node& layer, const Value& residual) {
  const Value& y = layer.output();
  if (residual.rank() > y.rank()) return {};
  // A layer that is known to be the smaller operand would do its work several times over.
  const auto is_repeated = [](const Dim& own, const Dim& other) { return own == 1 && other != 1; };
  if (!std::equal(y.shape().end() - residual.rank(), y.shape().end(), residual.shape().begin(),
                  std::not_fn(is_repeated)))
    return {};
  const Value x = Covering(layer.input(0), WithLeadingOnes(residual, y.rank()), PassiveAxes(layer));
  const Value sum = RebuildWith(layer, {{0, x}, {nnacl::kLayerResidual, residual}});
  return Covers(sum, residual) ? sum : Value();
}

// PerChannel, for an operand of a result whose channels have been reshaped into the last axes of `shape`.
Value PerSplitChannel(const Value& operand, const Sizes& shape, const Dim& channels) {
  if (operand.scalar()) return PerChannel(operand, {channels});
  for (auto first = shape.end(); first != shape.begin();) {
    const Sizes last(--first, shape.end());
    const Value spread = Product(last) == channels ? PerChannel(operand, last) : Value();
    if (spread) return Reshaped(spread, {channels});
  }
  return {};
}

// Lets a layer meet an operator from which a reshape separates it.
Value ReshapeLater(const Node& node) {
  const bool adds = node.type == PrimType_AddFusion;
  if (!adds && node.type != PrimType_MulFusion && node.type != PrimType_Activation) return {};
  for (size_t i = 0; i < node.inputs().size(); ++i) {
    const Value& reshaped = node.input(i);
    const Node* reshape = reshaped->producer;
    if (!HasOneUse(reshaped) || !IsReshape(reshape) || !OpenLinearLayer(reshape->input(0))) continue;
    if (reshaped.shape() != node.output().shape()) continue;
    const Value& y = reshape->input(0);
    Values inputs = node.inputs();
    inputs[i] = y;
    if (inputs.size() == 2) {
      const Value& other = node.input(1 - i);
      Value moved = PerSplitChannel(other, reshaped.shape(), y.dim(-1));
      if (!moved && adds && other.shape() == reshaped.shape()) moved = Reshaped(other, y.shape());
      if (!moved) continue;
      inputs[1 - i] = moved;
    }
    return RebuildWith(*reshape, {{0, Rebuild(node, inputs).front()}});
  }
  return {};
}

// Lets layers whose channels are joined meet the batch norm and the activation after the join, as in MixNet and CSPNet.
Value JoinLater(const Node& node) {
  const bool is_binary = node.type == PrimType_AddFusion || node.type == PrimType_MulFusion;
  if (!is_binary && node.type != PrimType_Activation) return {};
  const Value& joined = node.input(0);
  const Node* concat = HasOneUse(joined) ? MadeBy(joined, PrimType_Concat) : nullptr;
  const auto is_open = [&](const Value& part) {
    return OpenLinearLayer(part) && part.static_dim(-1) && !(is_binary && part->producer->input(nnacl::kLayerResidual));
  };
  if (!concat || joined.shape() != node.output().shape() ||
      joined.axis(concat->Get(nnacl::kAxis)) != joined.rank() - 1 || !std::ranges::all_of(concat->inputs(), is_open))
    return {};
  const Value operand = is_binary ? PerChannel(node.input(1), {joined.dim(-1)}) : Value();
  if (is_binary && !operand) return {};
  Values parts;
  int64_t first = 0;
  for (const Value& part : concat->inputs()) {
    const int64_t end = first + part.dim(-1).value();
    parts.push_back(is_binary ? RebuildWith(node, {{0, part}, {1, Slice(operand, {first}, {end})}})
                              : RebuildWith(node, {{0, part}}));
    first = end;
  }
  return Concat(parts, joined.rank() - 1);
}

Value AbsorbActivation(const Node& node) {
  if (node.type != PrimType_Activation || !HasOneUse(node.input(0))) return {};
  const Node& before = *node.input(0)->producer;
  const bool can_activate = before.type != PrimType_Activation && before.op().FindAttribute(nnacl::kActivation.key);
  return can_activate && MadeBy(node.input(0), before.type) ? RebuildWith(before, {}, node.attributes) : Value();
}

// One whose kernel will be the plain GEMM, in whose tiles these two fusions cost next to nothing.
bool IsGemmConvolution(const Node& node) {
  if (node.type != PrimType_Conv2DFusion || node.Get(nnacl::kGroups) != 1 || node.output().rank() != 4) return false;
  const Value& weight = node.input(nnacl::kLayerWeight);
  return node.output().dtype() == DataType_Float32 && weight.rank() == 4 &&
         (weight.dim(1) * weight.dim(2) == 1 || WindowList(node, nnacl::kStrides, 2, 1)[1] > 1);
}

Value AbsorbChannelPadding(const Node& node) {
  const Value& residual = node.input(nnacl::kLayerResidual);
  const Node* pad = IsGemmConvolution(node) && residual ? MadeBy(residual, PrimType_PadFusion) : nullptr;
  if (!pad || !pad->input(1).is_constant() || pad->Get(nnacl::kPadFill) != nnacl::PadFill::kConstant ||
      (pad->input(2) && pad->input(2).scalar() != 0) || residual.shape() != node.output().shape())
    return {};
  const Integers pads = pad->input(1).integers();
  if (pads.back() <= 0 || std::ranges::count(pads, 0) != std::ssize(pads) - 1) return {};
  return RebuildWith(node, {{nnacl::kLayerResidual, pad->input(0)}}, {{nnacl::kPadsResidual, true}});
}

Value AbsorbSlopes(const Node& node) {
  const Node* layer = node.type == PrimType_PReLUFusion ? OpenLayer(node.input(0), {PrimType_Conv2DFusion}) : nullptr;
  if (!layer || !IsGemmConvolution(*layer) || layer->input(nnacl::kLayerSlope) || node.output().rank() != 4 ||
      ActivationOf(node).kind != nnacl::ActivationKind::kNone)
    return {};
  const Value slopes = PerChannel(node.input(1), ChannelsOf(*layer));
  return slopes ? RebuildWith(*layer, {{nnacl::kLayerSlope, slopes}}) : slopes;
}

}  // namespace

void FuseMobileBlocks(Graph& graph) { Rewrite(graph, {AbsorbChannelPadding, AbsorbSlopes}); }

void FoldScales(Graph& graph) {
  const Pattern layer = Satisfying([](const Value& value) {
    return (OpenLinearLayer(value) || OpenNorm(value)) && !value->producer->input(nnacl::kLayerResidual);
  });
  const Pattern c = Satisfying(std::mem_fn(&Value::is_constant));
  ScalableWeights weights;
  Rewrite(graph, {
                     {layer * c, [&](const Match& m) { return Scale(m.node(layer), m[c], operator*, weights); }},
                     {layer / c, [&](const Match& m) { return Scale(m.node(layer), m[c], operator/, weights); }},
                     {layer + c, [&](const Match& m) { return Shift(m.node(layer), m[c]); }},
                     {layer - c, [&](const Match& m) { return Shift(m.node(layer), -m[c]); }},
                     ReshapeLater,
                     JoinLater,
                 });
}

void FuseEpilogues(Graph& graph) {
  const Pattern residual = Any(), layer = Satisfying([](const Value&value) {
                                    return OpenLayer(value, {PrimType_Conv2DFusion, PrimType_FullConnection,
                                                             PrimType_BlockedFullConnection}) &&
                                           !value->producer->input(nnacl::kLayerResidual);
                                  });
  const auto add_residual = [&](const Match& m) { return AddResidual(m.node(layer), m[residual]); };
  Rewrite(graph, {{layer + residual, add_residual}, AbsorbActivation, ReshapeLater});
}

}  // namespace linnet::converter
