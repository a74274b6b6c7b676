// Rules of layers, pools, norms, attention and recurrent cells.
#include <numeric>

#include "converter/ir/invocation.h"
#include "converter/rules/common.h"
#include "nnacl/ops/common/attributes.h"
#include "nnacl/ops/nn/attention.h"
#include "nnacl/ops/nn/linear.h"
#include "nnacl/ops/nn/trees.h"

namespace linnet::converter {
namespace {

using SizeMatch = SizeConstraints::Match;

// Stands in for unknown sizes while the window is read. Only a wider window is left to the run to check.
constexpr int64_t kRoomySize = 1 << 12;

bool IsPool(const Draft& draft) { return draft.inputs.size() == 1; }

// The operator's own code reads the attributes, and gives the sizes that are static.
std::optional<nnacl::Window> ReadWindow(const Draft& draft) {
  Arrays samples = Samples(draft.inputs);
  const Value& x = draft.inputs[0];
  for (int axis = 1; axis + 1 < x.rank(); ++axis)
    samples[0].tensor.shape_[axis] = x.static_dim(axis).value_or(kRoomySize);
  const Invocation probe(draft.type, std::move(samples), draft.attributes, 1);
  const auto read = IsPool(draft)                                  ? nnacl::PoolWindow
                    : draft.type == PrimType_Conv2dTransposeFusion ? nnacl::ConvTransposeWindow
                                                                   : nnacl::ConvWindow;
  nnacl::Window window;
  return read(probe.call(), window) == NNACL_OK ? std::optional(window) : std::nullopt;
}

// Only sizes that are equal for an empty input too are given as polynomials.
Dim OutputSize(const Draft& draft, const Dim& input, const nnacl::WindowAxis& axis) {
  if (input.is_static()) return axis.output;
  const bool same = draft.Get(nnacl::kPadMode) != nnacl::PadMode::kExplicit;
  if (draft.type == PrimType_Conv2dTransposeFusion) {
    return draft.Get(nnacl::kOutputSize).empty() ? (input - axis.input) * axis.stride + axis.output : axis.output;
  }
  if (same) return Quotient(input + (axis.stride - 1), axis.stride);
  if (draft.Get(nnacl::kCeilMode)) {
    return Dim::Function("ceil window", Sizes{input, axis.extent(), axis.stride, axis.pad_begin, axis.pad_end});
  }
  const Dim span = input + (axis.pad_begin + axis.pad_end - axis.extent() + axis.stride);
  return span.is_never_negative() ? Quotient(span, axis.stride) : Dim::Function("window", Sizes{span, axis.stride});
}

double PoolDepth(const nnacl::Call& call) {
  const nnacl::Dims kernel = call.Get(nnacl::kKernel);
  return std::accumulate(kernel.begin(), kernel.end(), 1.0, std::multiplies<double>());
}

bool IsInnermost(const Node& node, const Integers& order, int64_t axis) {
  return !order.empty() && order.back() == node.input(0).axis(axis);
}

bool FullyConnectedWorksInOrder(const Node& node, const Integers& order) {
  return IsInnermost(node, order, -1) && !node.input(nnacl::kLayerResidual);
}

Sizes MatMulShape(const Draft& draft) {
  const Value &a = draft.inputs[0], &b = draft.inputs[1];
  if (a.rank() == 0 || b.rank() == 0 || Differ(a.dim(-1), b.dim(b.rank() == 1 ? 0 : -2))) {
    Fail("cannot multiply ", ToString(a.shape()), " by ", ToString(b.shape()));
  }
  const auto batch = [](const Value& x) { return std::span(x.shape()).first(std::max(x.rank() - 2, 0)); };
  Sizes shape = Broadcast(batch(a), batch(b));
  if (a.rank() > 1) shape.push_back(a.dim(-2));
  if (b.rank() > 1) shape.push_back(b.dim(-1));
  return shape;
}

void MatMulConstraints(const Node& node, SizeConstraints& constraints) {
  const Value &a = node.input(0), &b = node.input(1);
  if (a.rank() == 0 || b.rank() == 0) return;
  constraints.Align(a.shape(), b.shape(), SizeMatch::kBroadcast, 2);
  constraints.Require(a.dim(-1), b.dim(b.rank() == 1 ? 0 : -2));
}

void MatMulAxes(ParallelAxes& query) {
  if (query.inputs[0]->rank() < 2 || query.inputs[1]->rank() < 2) return;
  if (query.axis != query.y.rank() - 1) query.Broadcast(0);
  if (query.axis != query.y.rank() - 2) query.Broadcast(1);
}

double MatMulDepth(const nnacl::Call& call) { return static_cast<double>(call.input(0).dim(-1)); }

int NamedAxis(const ParallelAxes& query) { return query.node.input(0).axis(query.node.Get(nnacl::kAxis)); }

bool SoftmaxWorksInOrder(const Node& node, const Integers& order) {
  return std::ranges::is_sorted(order) || IsInnermost(node, order, node.Get(nnacl::kAxis));
}

void SoftmaxAxes(ParallelAxes& query) {
  if (query.node.input(0).has_rank() && query.axis != NamedAxis(query)) query.axes[0] = query.axis;
}

void NormConstraints(const Node& node, SizeConstraints& constraints) {
  if (const Value& scale = node.input(1)) constraints.Align(node.input(0).shape(), scale.shape(), SizeMatch::kEqual);
}

bool NormWorksInOrder(const Node& node, const Integers& order) {
  return IsInnermost(node, order, -1) && IsInnermost(node, order, node.Get(nnacl::kAxis));
}

void NormAxes(ParallelAxes& query) {
  if (query.node.input(0).has_rank() && query.axis < NamedAxis(query)) query.axes[0] = query.axis;
}

Sizes AttentionShape(const Draft& draft) {
  const Value &q = draft.inputs[0], &v = draft.inputs[2];
  return {q.dim(0), q.dim(2), q.dim(1), v.dim(3)};
}

void AttentionConstraints(const Node& node, SizeConstraints& constraints) {
  const Value &q = node.input(0), &k = node.input(1), &v = node.input(2), &mask = node.input(nnacl::kAttentionMask);
  if (q.rank() != 4 || k.rank() != 4) return;
  constraints.Align(k.shape(), v.shape(), SizeMatch::kEqual, 1);
  constraints.Require(q.dim(0), k.dim(0));
  constraints.Require(q.dim(3), k.dim(3));
  if (mask) constraints.Align({q.dim(0), q.dim(1), q.dim(2), k.dim(2)}, mask.shape(), SizeMatch::kBroadcast);
}

// Without a causal mask or relative keys, which count positions, the queries are independent.
void AttentionAxes(ParallelAxes& query) {
  if (query.axis != 1 || query.node.Get(nnacl::kCausal) || query.node.input(nnacl::kRelativeKeys)) return;
  query.axes[0] = 2;
  const nnacl::Tensor* mask =
      query.inputs.size() > nnacl::kAttentionMask ? query.inputs[nnacl::kAttentionMask] : nullptr;
  if (mask && mask->rank() >= 2 && mask->dim(-2) > 1) query.axes[nnacl::kAttentionMask] = mask->rank() - 2;
}

double AttentionDepth(const nnacl::Call& call) { return 2 * static_cast<double>(call.input(1).dim(2)); }

Shapes RecurrentShapes(const Draft& draft) {
  const Value &gates = draft.inputs[0], &weight = draft.inputs[1];
  Shapes shapes(draft.output_count, {gates.dim(1), weight.dim(1)});
  shapes[0].insert(shapes[0].begin(), gates.dim(0));
  return shapes;
}

// The gates are [T, B, n * H], and the inputs kStates are [B, H].
template <size_t... kStates>
void RecurrentConstraints(const Node& node, SizeConstraints& constraints) {
  const Value &gates = node.input(0), &weight = node.input(1);
  if (gates.rank() != 3 || weight.rank() != 2) return;
  for (const size_t state : {kStates...}) {
    if (node.input(state))
      constraints.Align(node.input(state).shape(), {gates.dim(1), weight.dim(1)}, SizeMatch::kEqual);
  }
}

Sizes TreesShape(const Draft& draft) { return {draft.inputs[0].dim(0), draft.Get(nnacl::kTargetCount)}; }

Sizes CoupledShape(const Draft& draft) { return {draft.inputs[0].dim(0), draft.inputs[0].dim(1)}; }

Shapes Col2ImShape(const Draft& draft) {
  const MaybeSizes size = ElementsOf(draft.inputs[1]);
  return size ? Shapes(1, UnknownSizes(size->size() + 2)) : Shapes();
}

const RuleTable kNnFamilyRules{
    {{PrimType_Conv2DFusion},
     {.shapes = ForAllOutputs<WindowedShape>,
      .constraints = ConvolutionConstraints,
      .parallel_axes = LayerAxes,
      .depth = LayerDepth}},
    {{PrimType_Conv2dTransposeFusion, PrimType_AdderFusion},
     {.shapes = ForAllOutputs<WindowedShape>, .constraints = ConvolutionConstraints, .depth = LayerDepth}},
    {{PrimType_MaxPoolFusion, PrimType_AvgPoolFusion}, {.shapes = ForAllOutputs<WindowedShape>, .depth = PoolDepth}},
    {{PrimType_FullConnection},
     {.shapes = ForAllOutputs<FullyConnectedShape>,
      .constraints = LastAxisConstraints,
      .works_in_order = FullyConnectedWorksInOrder,
      .parallel_axes = LayerAxes,
      .depth = LayerDepth}},
    {{PrimType_MatMulFusion, PrimType_IntegerMatMul},
     {.shapes = ForAllOutputs<MatMulShape>,
      .constraints = MatMulConstraints,
      .parallel_axes = MatMulAxes,
      .depth = MatMulDepth}},
    {{PrimType_Softmax, PrimType_LogSoftmax}, {.works_in_order = SoftmaxWorksInOrder, .parallel_axes = SoftmaxAxes}},
    {{PrimType_LayerNormFusion, PrimType_RmsNorm},
     {.constraints = NormConstraints, .works_in_order = NormWorksInOrder, .parallel_axes = NormAxes}},
    {{PrimType_GroupNormFusion}, {.constraints = LastAxisConstraints}},
    {{PrimType_ScaledAttention},
     {.shapes = ForAllOutputs<AttentionShape>,
      .constraints = AttentionConstraints,
      .parallel_axes = AttentionAxes,
      .depth = AttentionDepth}},
    {{PrimType_RNN}, {.shapes = RecurrentShapes, .constraints = RecurrentConstraints<2>, .depth = LayerDepth}},
    {{PrimType_GRU}, {.shapes = RecurrentShapes, .constraints = RecurrentConstraints<3>, .depth = LayerDepth}},
    {{PrimType_LSTM}, {.shapes = RecurrentShapes, .constraints = RecurrentConstraints<2, 3>, .depth = LayerDepth}},
    {{PrimType_TreeEnsemble}, {.shapes = ForAllOutputs<TreesShape>}},
    {{PrimType_CoupleProbabilities}, {.shapes = ForAllOutputs<CoupledShape>}},
    {{PrimType_Im2Col}, {.shapes = OfInputRankPlus<0>}},
    {{PrimType_Col2Im}, {.shapes = Col2ImShape}},
};

}  // namespace

Sizes WindowedShape(const Draft& draft) {
  const Value &x = draft.inputs[0], &weight = draft.inputs[IsPool(draft) ? 0 : 1];
  if (x.rank() < 3 || weight.rank() != x.rank()) Fail("it cannot slide a window over ", ToString(x.shape()));
  Sizes shape = UnknownSizes(x.rank());
  shape.front() = x.dim(0);
  shape.back() = IsPool(draft) ? x.dim(-1) : weight.dim(0);
  if (!IsPool(draft)) {
    const Dim wanted = weight.dim(-1) * draft.Get(nnacl::kGroups);
    if (wanted.is_static() && x.static_dim(-1).value_or(wanted.value()) != wanted.value()) {
      Fail("the input has ", x.dim(-1).value(), " channels, but the weight is for ", wanted.value());
    }
    if (!weight.static_shape()) return shape;
  }
  if (const std::optional<nnacl::Window> window = ReadWindow(draft)) {
    for (int i = 0; i < window->rank; ++i) shape[i + 1] = OutputSize(draft, x.dim(i + 1), window->axes[i]);
  }
  return shape;
}

Sizes FullyConnectedShape(const Draft& draft) { return WithSize(draft.inputs[0], -1, draft.inputs[1].dim(0)); }

void ConvolutionConstraints(const Node& node, SizeConstraints& constraints) {
  const Value &x = node.input(0), &weight = node.input(nnacl::kLayerWeight);
  if (x.rank() > 0 && weight.rank() > 0) constraints.Require(x.dim(-1), weight.dim(-1) * node.Get(nnacl::kGroups));
}

void LastAxisConstraints(const Node& node, SizeConstraints& constraints) {
  const Value &x = node.input(0), &other = node.input(1);
  if (other && x.rank() > 0 && other.rank() > 0) constraints.Require(x.dim(-1), other.dim(-1));
}

// The output channels follow plain float weights, and the batch or the rows follow the input.
void LayerAxes(ParallelAxes& query) {
  const nnacl::Tensor& weight = *query.inputs[nnacl::kLayerWeight];
  if (query.axis == query.y.rank() - 1) {
    if (query.node.Get(nnacl::kGroups) != 1 || weight.format_ != Format_Plain || !IsFloat(weight.dtype()) ||
        query.node.Get(nnacl::kPadsResidual))
      return;
    query.axes[nnacl::kLayerWeight] = 0;
    if (query.node.type == PrimType_Conv2DFusion) query.Broadcast(nnacl::kLayerSlope);
    query.Broadcast(nnacl::kLayerBias);
  } else if (query.axis == 0 || weight.rank() == 2) {
    query.axes[0] = query.axis;
  } else {
    return;
  }
  query.Broadcast(nnacl::kLayerResidual);
}

double LayerDepth(const nnacl::Call& call) {
  return static_cast<double>(call.input(1).count()) / static_cast<double>(std::max<int64_t>(call.output().dim(-1), 1));
}

}  // namespace linnet::converter
