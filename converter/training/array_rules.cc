// The gradients of operators that move or copy elements.
#include "converter/ir/builder.h"
#include "converter/ir/failure.h"
#include "converter/ir/formulas.h"
#include "converter/ir/gradient_shapes.h"
#include "converter/ir/operands.h"
#include "converter/ir/permutation.h"
#include "converter/ir/rewrite/patch.h"
#include "converter/ir/shorthand.h"
#include "converter/passes/axes.h"
#include "converter/training/backward.h"
#include "nnacl/ops/common/attributes.h"
#include "nnacl/ops/math/cast.h"
#include "nnacl/ops/tensor/pad.h"
#include "nnacl/ops/tensor/scatter.h"
#include "nnacl/ops/training/training.h"

namespace linnet::converter {
namespace {

Value OfReshape(const Backward& b) { return Emit(PrimType_FlattenGrad, {b.dy(), ShapeOf(b.x())}); }
Value OfTranspose(const Backward& b) { return Transpose(b.dy(), Inverse(PermOf(b.node))); }
Value OfBroadcast(const Backward& b) { return Unbroadcast(b.dy(), b.x()); }
Value OfFill(const Backward& b) { return ReshapedLike(Reduce(ReduceMode::kSum, b.dy()), b.x()); }
Value OfReverse(const Backward& b) { return RebuildWith(b.node, {{0, b.dy()}}); }

Value OfSlice(const Backward& b) {
  return Emit(PrimType_StridedSliceGrad, {b.dy(), ShapeOf(b.x()), b.x(1), b.x(2), b.x(4), b.x(3)});
}

Values OfConcat(const Backward& b) {
  const int64_t axis = b.node.Get(nnacl::kAxis);
  Values gradients;
  Value start = Constant(Integers{0});
  for (const Value& part : b.node.inputs()) {
    // A tensor of shape [0] joins others of any rank.
    const Value end = part.static_shape() == Integers{0} ? start : start + SizeOf(part, axis);
    gradients.push_back(end == start ? Value() : Slice(b.dy(), start, end, {axis}));
    start = end;
  }
  return gradients;
}

Values OfStack(const Backward& b) {
  return EmitMany(PrimType_Unstack, {b.dy()}, b.node.attributes, b.node.inputs().size());
}

template <PrimType kJoin>
Value OfParts(const Backward& b) {
  Values parts;
  for (size_t i = 0; i < b.given.size(); ++i) parts.push_back(b.dy(i));
  return Emit(kJoin, parts, b.node.attributes);
}

Value OfGather(const Backward& b) {
  const int axis = b.x().axis(b.node.Get(nnacl::kAxis));
  const Value count = SizeOf(b.x(), axis), ids = Reshape(Cast(b.x(1), DataType_Int64), {-1});
  const Value rows = ReshapeExactly(b.dy(), {ShapeOf(b.x(), 0, axis), ShapeOf(ids), ShapeOf(b.x(), axis + 1)});
  const Value sums = Emit(PrimType_UnsortedSegmentSum,
                          {MoveAxis(rows, axis, 0), Select(Less(ids, 0), ids + count, ids), OnlyElement(count)});
  return MoveAxis(ShapeLike(sums, MoveAxis(b.x(), axis, 0)), 0, axis);
}

// For any operator that copies elements or writes zeros: run on their numbers, from 1 on, it tells where each went.
Value ByTracing(const Backward& b) {
  const Value count = Emit(PrimType_Size, {b.x()});
  const Value sources = RebuildWith(b.node, {{0, ReshapedLike(Range(1, count + 1), b.x())}});
  return ReshapedLike(Emit(PrimType_UnsortedSegmentSum, {Reshape(b.dy(), {-1}), Reshape(sources, {-1}) - 1, count}),
                      b.x());
}

Value OfPad(const Backward& b) {
  return b.node.Get(nnacl::kPadFill) == nnacl::PadFill::kConstant ? Pad(b.dy(), -b.x(1)) : ByTracing(b);
}

template <PrimType kGather>
Values OfScatter(const Backward& b) {
  const nnacl::ScatterMode mode = b.node.Get(nnacl::kScatterMode);
  if (mode > nnacl::ScatterMode::kAdd) Unsupported("with this reduction it has no gradient");
  const Attributes axis =
      kGather == PrimType_GatherD ? Attributes{{nnacl::kAxis, b.node.Get(nnacl::kAxis)}} : Attributes();
  return {mode == nnacl::ScatterMode::kAdd ? b.dy() : RebuildWith(b.node, {{0, b.dy()}, {2, ZerosLike(b.x(2))}}),
          {},
          Emit(kGather, {b.dy(), b.x(1)}, axis)};
}

Value OfTopK(const Backward& b) {
  return Emit(PrimType_ScatterElements, {ZerosLike(b.x()), b.node.output(1), b.dy()},
              {{nnacl::kAxis, b.node.Get(nnacl::kAxis)}});
}

Value OfResize(const Backward& b) {
  return Emit(PrimType_ResizeGrad, {b.dy(), ShapeOf(b.x()), b.x(1), b.x(2)}, b.node.attributes);
}

const GradientRules kArrayRules{
    {PrimType_BatchToSpace, ByTracing},
    {PrimType_BatchToSpaceND, ByTracing},
    {PrimType_BroadcastTo, OfBroadcast},
    {PrimType_Concat, OfConcat},
    {PrimType_DepthToSpace, ByTracing},
    {PrimType_ExpandDims, OfReshape},
    {PrimType_Fill, OfFill},
    {PrimType_Flatten, OfReshape},
    {PrimType_Gather, OfGather},
    {PrimType_GatherD, ByTracing},
    {PrimType_GatherNd, ByTracing},
    {PrimType_Im2Col, ByTracing},
    {PrimType_PadFusion, OfPad},
    {PrimType_Reshape, OfReshape},
    {PrimType_Resize, OfResize},
    {PrimType_ReverseSequence, OfReverse},
    {PrimType_ReverseV2, OfReverse},
    {PrimType_ScatterElements, OfScatter<PrimType_GatherD>},
    {PrimType_ScatterNd, OfScatter<PrimType_GatherNd>},
    {PrimType_SliceFusion, ByTracing},
    {PrimType_SpaceToBatch, ByTracing},
    {PrimType_SpaceToBatchND, ByTracing},
    {PrimType_SpaceToDepth, ByTracing},
    {PrimType_Split, OfParts<PrimType_Concat>},
    {PrimType_Squeeze, OfReshape},
    {PrimType_Stack, OfStack},
    {PrimType_StridedSlice, OfSlice},
    {PrimType_TileFusion, ByTracing},
    {PrimType_TopKFusion, OfTopK},
    {PrimType_Transpose, OfTranspose},
    {PrimType_Unsqueeze, OfReshape},
    {PrimType_Unstack, OfParts<PrimType_Stack>},
};

}  // namespace

}  // namespace linnet::converter
