// Rules of the operators that rearrange, pick or make elements.

#include "converter/rules/common.h"
#include "nnacl/ops/common/attributes.h"
#include "nnacl/ops/tensor/gather.h"
#include "nnacl/ops/tensor/panels.h"
#include "nnacl/ops/tensor/reshape.h"
#include "nnacl/ops/tensor/shape.h"
#include "nnacl/ops/tensor/slice.h"
#include "nnacl/ops/tensor/transpose.h"

namespace linnet::converter {
namespace {

// Exporters write "to the end" as the largest int32 or int64.
constexpr int64_t kOpenEnd = INT32_MAX;

MaybeSizes ReshapedShape(const Draft& draft) {
  const Value& x = draft.inputs[0];
  const MaybeSizes requested = ElementsOf(draft.inputs[1]);
  if (!requested) return std::nullopt;
  Sizes shape = *requested;
  const auto mismatch = [&] { Fail("cannot reshape ", ToString(x.type()), " to ", ToString(*requested)); };
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    Dim& size = shape[axis];
    if (size == 0 && !draft.Get(nnacl::kAllowZero)) {
      if (x.has_rank() && axis >= x.rank()) mismatch();
      size = x.has_rank() ? x.dim(axis) : Dim::Unknown();
    } else if (size != -1 && !size.is_never_negative()) {
      if (size.is_static()) mismatch();
      size = Dim::Unknown();
    }
  }
  if (std::ranges::count(shape, Dim(-1)) > 1) mismatch();
  if (const auto rest = std::ranges::find(shape, Dim(-1)); rest != shape.end()) {
    *rest = 1;
    const Dim whole = x.has_rank() ? Product(x.shape()) : Dim::Unknown(), others = Product(shape);
    *rest = whole.DividedBy(others).value_or(Dim::Function("/", Sizes{whole, others}));
  }
  return shape;
}

Sizes UnpackedShape(const Draft& draft) {
  const auto shape = draft.Get(nnacl::kMatrixShape);
  return {shape.begin(), shape.end()};
}

Sizes FlattenedShape(const Draft& draft) {
  const Value& x = draft.inputs[0];
  if (!x.has_rank()) return UnknownSizes(2);
  const int axis = draft.Get(nnacl::kAxis) == x.rank() ? x.rank() : x.axis(draft.Get(nnacl::kAxis));
  return {Product(std::span(x.shape()).first(axis)), Product(std::span(x.shape()).subspan(axis))};
}

MaybeSizes SqueezedShape(const Draft& draft) {
  const Value &x = draft.inputs[0], axes = draft.input(1);
  if (!axes || !x.has_rank()) return std::nullopt;
  if (!axes.is_constant()) return UnknownSizesAfter(x.rank(), axes, -1);
  const std::vector<bool> dropped = AxesMask(axes.integers(), x.rank());
  Sizes shape;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (!dropped[axis]) {
      shape.push_back(x.dim(axis));
    } else if (x.static_dim(axis).value_or(1) != 1) {
      Fail("cannot squeeze axis ", axis, " of ", ToString(x.shape()), ": its size is not 1");
    }
  }
  return shape;
}

MaybeSizes UnsqueezedShape(const Draft& draft) {
  const Value &x = draft.inputs[0], &axes = draft.inputs[1];
  if (!x.has_rank()) return std::nullopt;
  if (!axes.is_constant()) return UnknownSizesAfter(x.rank(), axes, 1);
  Sizes shape;
  auto next = x.shape().begin();
  for (const bool added : AxesMask(axes.integers(), x.rank() + axes.tensor().count()))
    shape.push_back(added ? 1 : *next++);
  return shape;
}

MaybeSizes TransposedShape(const Draft& draft) {
  const Value& x = draft.inputs[0];
  const nnacl::Dims given = draft.Get(nnacl::kPerm);
  if (!x.has_rank() && given.empty()) return std::nullopt;
  const Integers perm(given.begin(), given.end());
  const Sizes shape = x.has_rank() ? x.shape() : UnknownSizes(std::min<size_t>(perm.size(), nnacl::kMaxRank));
  if (perm.empty()) return Sizes(shape.rbegin(), shape.rend());
  if (!std::ranges::is_permutation(perm, Iota(shape.size()))) {
    Fail(ToString(Sizes(perm.begin(), perm.end())), " is not a permutation of the axes of ", ToString(shape));
  }
  return Permuted(shape, perm);
}

Dim SlicedSize(const Dim& size, const Dim& start, const Dim& end, const Dim& step) {
  if (step == 0) Fail("a step is 0");
  if (const auto fixed = StaticValues(Sizes{size, start, end, step})) {
    return nnacl::ResolveSlice((*fixed)[0], (*fixed)[1], (*fixed)[2], (*fixed)[3]).count;
  }
  const auto at_most = [](const Dim& a, const Dim& b) { return (b - a).is_never_negative(); };
  const Dim stop = at_most(kOpenEnd, end) || at_most(size, end) ? size : end;
  if (step == 1 && at_most(0, start) && at_most(start, stop) && at_most(stop, size)) return stop - start;
  // The first rows of a table of positions.
  if (step == 1 && start == 0 && size.is_static() && size.value() > 1 && at_most(0, end))
    return Dim::Capped(end, size.value());
  if (step == -1 && start == -1 && end.is_static() && end.value() <= -kOpenEnd) return size;
  return Dim::Function("slice", Sizes{size, start, stop, step});
}

MaybeSizes SlicedShape(const Draft& draft) {
  const Value &x = draft.inputs[0], axes_input = draft.input(3), steps_input = draft.input(4);
  if (!x.has_rank()) return std::nullopt;
  const MaybeSizes starts = ElementsOf(draft.inputs[1]), ends = ElementsOf(draft.inputs[2]);
  if (!starts || !ends || (axes_input && !axes_input.is_constant())) return UnknownSizes(x.rank());
  const Integers axes = axes_input ? axes_input.integers() : Iota(starts->size());
  const MaybeSizes steps = steps_input ? ElementsOf(steps_input) : Sizes(axes.size(), 1);
  if (!steps) return UnknownSizes(x.rank());
  if (starts->size() != axes.size() || ends->size() != axes.size() || steps->size() != axes.size()) {
    Fail("starts, ends, axes and steps differ in length");
  }
  Sizes shape = x.shape();
  for (size_t i = 0; i < axes.size(); ++i) {
    shape[x.axis(axes[i])] = SlicedSize(x.dim(axes[i]), (*starts)[i], (*ends)[i], (*steps)[i]);
  }
  return shape;
}

Shapes SplitShapes(const Draft& draft) {
  const Value &x = draft.inputs[0], given = draft.input(1);
  if (!x.has_rank()) return {};
  const int axis = x.axis(draft.Get(nnacl::kAxis));
  const auto parts = static_cast<int64_t>(draft.output_count);
  Sizes sizes = UnknownSizes(parts);
  if (given.is_constant()) {
    const Integers fixed = given.integers();
    sizes.assign(fixed.begin(), fixed.end());
  } else if (given) {
    sizes = ElementsOf(given).value_or(sizes);
  } else if (const std::optional<int64_t> whole = x.static_dim(axis)) {
    const int64_t each = nnacl::CeilDiv(*whole, parts);
    for (int64_t i = 0; i < parts; ++i) sizes[i] = std::clamp<int64_t>(*whole - i * each, 0, each);
  } else if (const std::optional<Dim> each = x.dim(axis).DividedBy(parts)) {
    sizes.assign(parts, *each);
  }
  if (std::ssize(sizes) != parts) Fail("it has ", sizes.size(), " sizes for ", parts, " outputs");
  Shapes shapes(parts, x.shape());
  for (int64_t i = 0; i < parts; ++i) shapes[i][axis] = AsSize(sizes[i]);
  return shapes;
}

bool MayBeEmptyVector(const Sizes& shape) { return shape.size() == 1 && !shape[0].is_static(); }

MaybeSizes ConcatenatedShape(const Draft& draft) {
  // A tensor of shape [0] joins others of any rank.
  Values parts = draft.inputs;
  std::erase_if(parts, [](const Value& part) { return part.static_shape() == Integers{0}; });
  const auto first = std::ranges::find_if(parts, &Value::has_rank);
  if (first == parts.end()) return std::nullopt;
  const int axis = first->axis(draft.Get(nnacl::kAxis));
  Sizes shape = first->shape();
  shape[axis] = 0;
  // Where sizes must agree, any will do. A KV cache's own would hide that the result matches the queries.
  const bool is_cache = !(*first)->producer;
  for (const Value& part : parts) {
    const Sizes other = part.has_rank() ? part.shape() : UnknownSizes(shape.size());
    bool fits = other.size() == shape.size();
    if (!fits && (MayBeEmptyVector(other) || MayBeEmptyVector(first->shape()))) return std::nullopt;
    for (int i = 0; fits && i < std::ssize(shape); ++i) {
      fits = i == axis || !Differ(shape[i], other[i]);
      const bool replaces = other[i].is_static() || (is_cache && part.has_rank() && !shape[i].is_static());
      shape[i] = i == axis ? shape[i] + other[i] : replaces ? other[i] : shape[i];
    }
    if (!fits) Fail("cannot join ", ToString(first->shape()), " and ", ToString(other), " along axis ", axis);
  }
  return shape;
}

void ReshapeConstraints(const Node& node, SizeConstraints& constraints) {
  if (node.output().static_shape()) constraints.Require(Product(node.input(0).shape()), Product(node.output().shape()));
}

void ReshapeAxes(ParallelAxes& query) {
  const nnacl::Tensor &x = *query.inputs[0], &y = query.y;
  for (int own = 0; own < x.rank(); ++own) {
    if (x.dim(own) == y.dim(query.axis) && x.count(0, own) == y.count(0, query.axis)) query.axes[0] = own;
  }
}

void SqueezeConstraints(const Node& node, SizeConstraints& constraints) {
  const Value& axes = node.input(1);
  for (const int64_t axis : axes.is_constant() ? axes.integers() : Integers())
    constraints.Require(node.input(0).dim(axis), 1);
}

void TransposeAxes(ParallelAxes& query) { query.axes[0] = PermOf(query.node)[query.axis]; }

constexpr size_t kSliceStarts = 1, kSliceAxes = 3;

bool SliceWorksInOrder(const Node& node, const Integers& /*order*/) {
  const Value& axes = node.input(kSliceAxes);
  return axes ? axes.is_constant() : node.input(kSliceStarts).static_shape().has_value();
}

bool ReorderSlice(Reordering& change) {
  Values& inputs = change.inputs;
  inputs.resize(std::max(inputs.size(), kSliceAxes + 1));
  const int64_t count = Product(inputs[inputs[kSliceAxes] ? kSliceAxes : kSliceStarts].shape()).value();
  if (count > std::ssize(change.order)) return false;
  change.named_axes = ConstantAxes(inputs[kSliceAxes], change.node.input(0)).value_or(Iota(count));
  inputs[kSliceAxes] = Constant(Permuted(Inverse(change.order), change.named_axes));
  return true;
}

void SplitConstraints(const Node& node, SizeConstraints& constraints) {
  if (!node.input(1).is_constant()) return;
  Dim total;
  for (const int64_t size : node.input(1).integers()) total = total + size;
  constraints.Require(node.input(0).dim(node.Get(nnacl::kAxis)), total);
}

void ConcatConstraints(const Node& node, SizeConstraints& constraints) {
  const Value& y = node.output();
  if (!y.has_rank()) return;
  const int joined = y.axis(node.Get(nnacl::kAxis));
  for (const Value& part : node.inputs()) {
    for (int axis = 0; part.rank() == y.rank() && axis < y.rank(); ++axis) {
      if (axis != joined) constraints.Require(y.dim(axis), part.dim(axis));
    }
  }
}

MaybeSizes ExpandedShape(const Draft& draft) {
  const MaybeSizes requested = draft.inputs[0].has_rank() ? ShapeFrom(draft.inputs[1]) : std::nullopt;
  return requested ? MaybeSizes(Broadcast(draft.inputs[0].shape(), *requested)) : std::nullopt;
}

void ExpandConstraints(const Node& node, SizeConstraints& constraints) {
  constraints.Align(node.input(0).shape(), ElementsOf(node.input(1)).value_or(Sizes()),
                    SizeConstraints::Match::kBroadcast);
}

MaybeSizes TiledShape(const Draft& draft) {
  if (!draft.inputs[0].has_rank()) return std::nullopt;
  return SizesFromList(draft.inputs[0], draft.inputs[1], 1,
                       [](const Dim& size, const Dim* repeats) { return size * *repeats; });
}

MaybeSizes PaddedShape(const Draft& draft) {
  const Value& x = draft.inputs[0];
  if (!x.has_rank()) return std::nullopt;
  return SizesFromList(x, draft.inputs[1], 2,
                       [&](const Dim& size, const Dim* pads) { return size + pads[0] + pads[x.rank()]; });
}

bool ReorderPad(Reordering& change) {
  change.inputs[1] = PermutedList(change.inputs[1], change.order, 2);
  return true;
}

Sizes GatheredShape(const Draft& draft) {
  const std::span data(draft.inputs[0].shape());
  const int axis = draft.inputs[0].axis(draft.Get(nnacl::kAxis));
  return JoinedSizes({data.first(axis), draft.inputs[1].shape(), data.subspan(axis + 1)});
}

bool GatherWorksInOrder(const Node& node, const Integers& /*order*/) {
  return node.input(1).has_rank() && node.input(1).rank() == 1;
}

Sizes IndicesShape(const Draft& draft) { return draft.inputs[1].shape(); }

MaybeSizes GatheredNdShape(const Draft& draft) {
  const Value &data = draft.inputs[0], &indices = draft.inputs[1];
  const int64_t batch_dims = draft.Get(nnacl::kBatchDims);
  const std::optional<int64_t> depth = indices.static_dim(-1);
  if (!depth || batch_dims < 0 || batch_dims > data.rank() - *depth) return std::nullopt;
  return JoinedSizes(
      {std::span(indices.shape()).first(indices.rank() - 1), std::span(data.shape()).subspan(batch_dims + *depth)});
}

Sizes RangeShape(const Draft& draft) {
  const Values& bounds = draft.inputs;
  const Dim distance = CountIn(bounds[1]) - CountIn(bounds[0]), step = CountIn(bounds[2]);
  return {step == 1 && distance.is_never_negative() ? distance : Dim::Function("range", Sizes{distance, step})};
}

// What a Shape node gives.
Sizes ReportedSizes(const Draft& draft) {
  const Sizes& shape = draft.inputs[0].shape();
  const int64_t rank = std::ssize(shape);
  const auto resolve = [&](int64_t bound) { return std::clamp<int64_t>(bound < 0 ? bound + rank : bound, 0, rank); };
  const int64_t start = resolve(draft.Get(nnacl::kStart));
  return {shape.begin() + start, shape.begin() + std::max(start, resolve(draft.Get(nnacl::kEnd)))};
}

Sizes ShapeOfShape(const Draft& draft) {
  return draft.inputs[0].has_rank() ? Sizes{std::ssize(ReportedSizes(draft))} : UnknownSizes(1);
}

void ShapeElements(const Draft& draft, const Values& outputs) {
  if (draft.inputs[0].has_rank()) outputs[0]->elements = ReportedSizes(draft);
}

void SizeElements(const Draft& draft, const Values& outputs) {
  if (draft.inputs[0].has_rank()) outputs[0]->elements = Sizes{Product(draft.inputs[0].shape())};
}

Sizes NonZeroShape(const Draft& draft) {
  return {draft.inputs[0].has_rank() ? draft.inputs[0].rank() : Dim::Unknown(), Dim::Unknown()};
}

Shapes UniqueShapes(const Draft& draft) {
  const Dim found = Dim::Unknown();
  return {Sizes{found}, Sizes{draft.inputs[0].has_rank() ? draft.inputs[0].dim(0) : Dim::Unknown()}, Sizes{found}};
}

MaybeSizes KeysShape(const Draft& draft) { return draft.inputs[0].type().shape; }

MaybeSizes SegmentsShape(const Draft& draft) {
  const Value &x = draft.inputs[0], &ids = draft.inputs[1];
  if (ids.rank() > x.rank()) return std::nullopt;
  return JoinedSizes({Sizes{AsSize(CountIn(draft.inputs[2]))}, std::span(x.shape()).subspan(ids.rank())});
}

const RuleTable kTensorFamilyRules{
    {{PrimType_Reshape},
     {.shapes = ForAllOutputs<ReshapedShape>,
      .takes_unknown_ranks = true,
      .constraints = ReshapeConstraints,
      .parallel_axes = ReshapeAxes}},
    {{PrimType_Flatten},
     {.shapes = ForAllOutputs<FlattenedShape>, .takes_unknown_ranks = true, .parallel_axes = ReshapeAxes}},
    {{PrimType_Squeeze},
     {.shapes = ForAllOutputs<SqueezedShape>,
      .takes_unknown_ranks = true,
      .constraints = SqueezeConstraints,
      .parallel_axes = ReshapeAxes}},
    {{PrimType_Unsqueeze, PrimType_ExpandDims},
     {.shapes = ForAllOutputs<UnsqueezedShape>, .takes_unknown_ranks = true, .parallel_axes = ReshapeAxes}},
    {{PrimType_Transpose},
     {.shapes = ForAllOutputs<TransposedShape>, .takes_unknown_ranks = true, .parallel_axes = TransposeAxes}},
    {{PrimType_StridedSlice},
     {.shapes = ForAllOutputs<SlicedShape>,
      .takes_unknown_ranks = true,
      .works_in_order = SliceWorksInOrder,
      .reorder = ReorderSlice}},
    {{PrimType_Split},
     {.shapes = SplitShapes,
      .takes_unknown_ranks = true,
      .constraints = SplitConstraints,
      .works_in_order = InAnyOrder}},
    {{PrimType_Concat},
     {.shapes = ForAllOutputs<ConcatenatedShape>,
      .takes_unknown_ranks = true,
      .elements = MoveElements,
      .constraints = ConcatConstraints,
      // A cache grows in place only in its own order.
      .works_in_order = [](const Node& node, const Integers& /*order*/) { return !node.input(0)->becomes_state; }}},
    {{PrimType_Append}, {.shapes = ForAllOutputs<ConcatenatedShape>}},
    {{PrimType_BroadcastTo},
     {.shapes = ForAllOutputs<ExpandedShape>, .takes_unknown_ranks = true, .constraints = ExpandConstraints}},
    {{PrimType_TileFusion},
     {.shapes = ForAllOutputs<TiledShape>,
      .takes_unknown_ranks = true,
      .elements = MoveElements,
      .works_in_order = InAnyOrder,
      .reorder = ReorderLists}},
    {{PrimType_PadFusion},
     {.shapes = ForAllOutputs<PaddedShape>,
      .takes_unknown_ranks = true,
      .works_in_order = InAnyOrder,
      .reorder = ReorderPad}},
    {{PrimType_Gather},
     {.shapes = ForAllOutputs<GatheredShape>, .elements = MoveElements, .works_in_order = GatherWorksInOrder}},
    {{PrimType_UnpackPanels}, {.shapes = ForAllOutputs<UnpackedShape>}},
    {{PrimType_GatherD}, {.shapes = ForAllOutputs<IndicesShape>}},
    {{PrimType_GatherNd}, {.shapes = ForAllOutputs<GatheredNdShape>}},
    {{PrimType_Shape}, {.shapes = ForAllOutputs<ShapeOfShape>, .takes_unknown_ranks = true, .elements = ShapeElements}},
    {{PrimType_Size}, {.shapes = OfRanks<0>, .takes_unknown_ranks = true, .elements = SizeElements}},
    {{PrimType_Rank}, {.shapes = [](const Draft&) { return Shapes{Sizes{1}}; }, .takes_unknown_ranks = true}},
    {{PrimType_ConstantOfShape}, {.shapes = ShapeFromInput<0>}},
    {{PrimType_Fill, PrimType_SparseToDense}, {.shapes = ShapeFromInput<1>, .takes_unknown_ranks = true}},
    {{PrimType_Range}, {.shapes = ForAllOutputs<RangeShape>}},
    {{PrimType_LinSpace, PrimType_RaggedRange}, {.shapes = OfRanks<1>}},
    {{PrimType_NonZero}, {.shapes = ForAllOutputs<NonZeroShape>, .takes_unknown_ranks = true}},
    {{PrimType_Unique}, {.shapes = UniqueShapes, .takes_unknown_ranks = true}},
    {{PrimType_HashtableLookup}, {.shapes = ForAllOutputs<KeysShape>, .takes_unknown_ranks = true}},
    {{PrimType_UnsortedSegmentSum, PrimType_UnsortedSegmentMin}, {.shapes = ForAllOutputs<SegmentsShape>}},
    {{PrimType_Stack, PrimType_OneHot}, {.shapes = OfInputRankPlus<1>}},
    {{PrimType_Unstack, PrimType_FftReal, PrimType_FftImag}, {.shapes = OfInputRankPlus<-1>}},
    {{PrimType_SliceFusion, PrimType_Crop, PrimType_SplitWithOverlap, PrimType_SpaceToDepth, PrimType_DepthToSpace,
      PrimType_SpaceToBatchND, PrimType_BatchToSpaceND, PrimType_SpaceToBatch, PrimType_BatchToSpace},
     {.shapes = OfInputRankPlus<0>}},
};

}  // namespace
}  // namespace linnet::converter
