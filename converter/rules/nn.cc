// Symbolic shapes of the operators that compute.
#include "converter/ir/operator_rules.h"
#include "converter/ir/invocation.h"
#include "nnacl/ops/common/attributes.h"
#include "nnacl/ops/math/reduce.h"
#include "nnacl/ops/tensor/gather.h"
#include "nnacl/ops/training/training.h"

namespace linnet::converter {
namespace {

std::vector<Sizes> OnlyShape(const Sizes& shape) { return std::vector(1, shape); }

Sizes Joined(std::initializer_list<std::span<const Dim>> pieces) {
  Sizes shape;
  for (const auto piece : pieces) shape.insert(shape.end(), piece.begin(), piece.end());
  return shape;
}

Sizes With(const Value& x, int64_t axis, const Dim& size) {
  Sizes shape = x.shape();
  shape[x.axis(axis)] = size;
  return shape;
}

Sizes BroadcastShape(const Values& inputs) {
  Sizes shape;
  for (const Value& input : inputs) {
    if (input) shape = Broadcast(shape, input.shape());
  }
  return shape;
}

Sizes ProductShape(const Value& a, const Value& b) {
  if (a.rank() == 0 || b.rank() == 0 || Differ(a.dim(-1), b.dim(b.rank() == 1 ? 0 : -2))) {
    Fail("cannot multiply ", ToString(a.shape()), " by ", ToString(b.shape()));
  }
  const auto batch = [](const Value& x) { return std::span(x.shape()).first(std::max(x.rank() - 2, 0)); };
  Sizes shape = Broadcast(batch(a), batch(b));
  if (a.rank() > 1) shape.push_back(a.dim(-2));
  if (b.rank() > 1) shape.push_back(b.dim(-1));
  return shape;
}

Sizes Reduced(const Value& x, const std::vector<bool>& reduced, bool keep_dims) {
  Sizes shape;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (!reduced[axis] || keep_dims) shape.push_back(reduced[axis] ? 1 : x.dim(axis));
  }
  return shape;
}

MaybeSizes ReducedShape(const Value& x, const Value& axes, bool keep_dims) {
  if (!axes) return Reduced(x, std::vector(x.rank(), true), keep_dims);
  if (axes.is_constant()) return Reduced(x, AxesMask(axes.integers(), x.rank()), keep_dims);
  return keep_dims ? UnknownSizes(x.rank()) : UnknownSizesAfter(x.rank(), axes, -1);
}

// The one element of an operand that counts something.
Dim CountIn(const Value& operand) {
  const MaybeSizes elements = ElementsOf(operand);
  return elements && elements->size() == 1 ? elements->front() : Dim::AnyInteger();
}

Dim RangeLength(const Values& bounds) {
  const Dim distance = CountIn(bounds[1]) - CountIn(bounds[0]), step = CountIn(bounds[2]);
  return step == 1 && distance.is_never_negative() ? distance : Dim::Function("range", Sizes{distance, step});
}

MaybeSizes GatheredNd(const Value& data, const Value& indices, int64_t batch_dims) {
  const std::optional<int64_t> depth = indices.static_dim(-1);
  if (!depth || batch_dims < 0 || batch_dims > data.rank() - *depth) return std::nullopt;
  return Joined(
      {std::span(indices.shape()).first(indices.rank() - 1), std::span(data.shape()).subspan(batch_dims + *depth)});
}

// Of every output. The first input has a rank, and so have all others.
MaybeSizes ComputedShape(const Draft& draft) {
  const Value &x = draft.inputs[0], other = draft.input(1);
  switch (draft.type) {
    case PrimType_Conv2DFusion:
    case PrimType_QuantizedConv:
    case PrimType_Conv2dTransposeFusion:
    case PrimType_MaxPoolFusion:
    case PrimType_AvgPoolFusion:
      return WindowedShape(draft);
    case PrimType_MatMulFusion:
      return ProductShape(x, other);
    case PrimType_FullConnection:
    case PrimType_QuantizedFullConnection:
    case PrimType_BlockedFullConnection:
      return With(x, -1, other.dim(0));
    case PrimType_GatherWidened:
      return Joined({draft.inputs[3].shape(), std::span(x.shape()).subspan(1)});
    case PrimType_ScaledAttention:
      return Sizes{x.dim(0), x.dim(2), x.dim(1), draft.inputs[2].dim(3)};
    case PrimType_Gather: {
      const int axis = x.axis(draft.Get(nnacl::kAxis));
      return Joined({std::span(x.shape()).first(axis), other.shape(), std::span(x.shape()).subspan(axis + 1)});
    }
    case PrimType_NLLLoss:
      return draft.Get(nnacl::kLossReduction) == nnacl::LossReduction::kNone ? other.shape() : Sizes();
    case PrimType_GatherD:
      return other.shape();
    case PrimType_GatherNd:
      return GatheredNd(x, other, draft.Get(nnacl::kBatchDims));
    case PrimType_ReduceFusion:
    case PrimType_All:
    case PrimType_Any:
    case PrimType_ReduceJoin:
      return ReducedShape(x, other, draft.Get(nnacl::kKeepDims));
    case PrimType_ArgMaxFusion:
    case PrimType_ArgMinFusion:
    case PrimType_ArgMaxWithValue:
      return Reduced(x, AxesMask({draft.Get(nnacl::kAxis)}, x.rank()), draft.Get(nnacl::kKeepDims));
    case PrimType_TopKFusion:
      return With(x, draft.Get(nnacl::kAxis), CountIn(other).is_never_negative() ? CountIn(other) : Dim::Unknown());
    case PrimType_StringConcat:
      return BroadcastShape(draft.inputs);
    case PrimType_TensorListFromTensor:
      return Sizes{x.dim(0)};
    case PrimType_TensorListReserve:
      return Sizes{AsSize(CountIn(other))};
    case PrimType_Range:
      return Sizes{RangeLength(draft.inputs)};
    case PrimType_Shape:
      return Sizes{std::ssize(ReportedSizes(draft))};
    default:
      return OperatorOf(draft.type).fusion == nnacl::Fusion::kElementwise ? MaybeSizes(BroadcastShape(draft.inputs))
                                                                          : std::nullopt;
  }
}

bool KeepsShape(PrimType type) {
  constexpr PrimType kKeepers[] = {PrimType_Softmax,
                                   PrimType_LogSoftmax,
                                   PrimType_LayerNormFusion,
                                   PrimType_RmsNorm,
                                   PrimType_LRN,
                                   PrimType_GroupNormFusion,
                                   PrimType_RotaryEmbedding,
                                   PrimType_CumSum,
                                   PrimType_CumProd,
                                   PrimType_PackPanels,
                                   PrimType_WidenPanels,
                                   PrimType_QuantizedAdd,
                                   PrimType_TableLookup,
                                   PrimType_Quantize,
                                   PrimType_Dequantize,
                                   PrimType_Assert,
                                   PrimType_ScatterElements,
                                   PrimType_ScatterNd,
                                   PrimType_StringNormalize,
                                   PrimType_MatchAutomaton,
                                   PrimType_Print,
                                   PrimType_Depend,
                                   PrimType_StopGradient,
                                   PrimType_AllReduce,
                                   PrimType_ScalarSummary,
                                   PrimType_TensorSummary,
                                   PrimType_HistogramSummary,
                                   PrimType_AvgPoolGrad,
                                   PrimType_MaxPoolGrad,
                                   PrimType_NLLLossGrad,
                                   PrimType_Dropout,
                                   PrimType_Assign,
                                   PrimType_AssignAdd,
                                   PrimType_AssignSub,
                                   PrimType_ZerosLike,
                                   PrimType_OnesLike,
                                   PrimType_ReverseV2,
                                   PrimType_ReverseSequence,
                                   PrimType_ScatterNdUpdate,
                                   PrimType_InplaceAdd,
                                   PrimType_InplaceSub,
                                   PrimType_TensorListSetItem,
                                   PrimType_FakeQuantWithMinMaxVars,
                                   PrimType_FakeQuantWithMinMaxVarsPerChannel};
  return std::ranges::count(kKeepers, type) > 0;
}

std::vector<Sizes> RecurrentShapes(const Draft& draft) {
  const Value &gates = draft.inputs[0], &weight = draft.inputs[1];
  std::vector<Sizes> shapes(draft.output_count, {gates.dim(1), weight.dim(1)});
  shapes[0].insert(shapes[0].begin(), gates.dim(0));
  return shapes;
}

}  // namespace

Dim AsSize(const Dim& formula) {
  return formula.is_static() || formula.is_never_negative() ? formula : Dim::Function("size", {&formula, 1});
}

std::vector<bool> AxesMask(const Integers& axes, int64_t rank) {
  std::vector<bool> mask(rank);
  for (const int64_t axis : axes) {
    if (axis < -rank || axis >= rank) Fail("axis ", axis, " is out of range for ", rank, " axes");
    if (mask[axis < 0 ? axis + rank : axis]) Fail("axis ", axis, " is listed twice");
    mask[axis < 0 ? axis + rank : axis] = true;
  }
  return mask;
}

MaybeSizes UnknownSizesAfter(int rank, const Value& axes, int sign) {
  const MaybeSizes listed = ElementsOf(axes);
  if (!listed || rank + sign * std::ssize(*listed) < 0) return std::nullopt;
  return UnknownSizes(rank + sign * std::ssize(*listed));
}

std::vector<Sizes> SymbolicShapes(const Draft& draft) {
  if (draft.inputs.empty() || !draft.inputs[0]) return {};
  if (std::vector<Sizes> shapes = RearrangedShapes(draft); !shapes.empty()) return shapes;
  const Value& x = draft.inputs[0];
  if (draft.type == PrimType_Size) return OnlyShape({});
  if (draft.type == PrimType_Box) return OnlyShape({1});
  if (draft.type == PrimType_Shape && !x.has_rank()) return OnlyShape(UnknownSizes(1));
  if (std::vector<Sizes> shapes = SearchedShapes(draft); !shapes.empty()) return shapes;
  if (KeepsShape(draft.type) && x.has_rank()) return OnlyShape(x.shape());
  if (!std::ranges::all_of(draft.inputs, [](const Value& input) { return !input || input.has_rank(); })) return {};
  if (draft.type == PrimType_RNN || draft.type == PrimType_GRU || draft.type == PrimType_LSTM)
    return RecurrentShapes(draft);
  const MaybeSizes shape = ComputedShape(draft);
  return shape ? std::vector(draft.output_count, *shape) : std::vector<Sizes>();
}

}  // namespace linnet::converter
