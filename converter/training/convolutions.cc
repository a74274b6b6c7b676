// The gradients of convolutions and pools: their rules, and the lowerings that those use.
#include <algorithm>

#include "converter/ir/builder.h"
#include "converter/ir/failure.h"
#include "converter/ir/formulas.h"
#include "converter/ir/gradient_shapes.h"
#include "converter/ir/invocation.h"
#include "converter/ir/lowering.h"
#include "converter/ir/operands.h"
#include "converter/ir/shorthand.h"
#include "converter/training/backward.h"
#include "nnacl/ops/common/attributes.h"
#include "nnacl/ops/nn/window.h"
#include "nnacl/ops/training/training.h"

namespace linnet::converter {
namespace {

// A window joins a wide image, which a convolution reads and a transposed one writes, to a narrow one.
class Reach {
 public:
  // `narrow` is a tensor, and the other two are shapes.
  Reach(const Attributes& attributes, const Value& narrow, const Value& wide, const Value& weight)
      : rank_(narrow.rank() - 2),
        strides_(ListOf(attributes, nnacl::kStrides, 1)),
        dilations_(ListOf(attributes, nnacl::kDilations, 1)),
        groups_(attributes.Get(nnacl::kGroups)) {
    const auto spatial = [](const Value& shape) { return Slice(Cast(shape, DataType_Int64), {1}, {-1}); };
    overhang_ = (spatial(weight) - 1) * Constant(dilations_);
    const Value spare = (spatial(ShapeOf(narrow)) - 1) * Constant(strides_) + overhang_ + 1 - spatial(wide);
    const nnacl::PadMode mode = attributes.Get(nnacl::kPadMode);
    if (mode == nnacl::PadMode::kExplicit && attributes.Get(nnacl::kOutputSize).empty()) {
      before_ = Slice(Constant(ListOf(attributes, nnacl::kPads, 0, 2)), {0}, {rank_});
    } else {
      const Value total = Max(spare + Constant(ListOf(attributes, nnacl::kOutputPadding, 0)), 0);
      before_ = (mode == nnacl::PadMode::kSameUpper ? total : total + 1) / 2;
    }
    after_ = spare - before_;
  }

  // The gradient of the wide image, with the weight of the convolution from it.
  Value Widen(const Value& narrow, const Value& weight) const {
    const Value swapped = Swapped(weight);
    if (const Value pads = Concat({overhang_ - before_, overhang_ - after_}, 0);
        std::ranges::count(strides_, 1) == rank_ && AreSizes(pads)) {
      const Value reversed =
          Slice(swapped, Integers(rank_, -1), Integers(rank_, INT64_MIN), AxisRange(1, rank_ + 1), Integers(rank_, -1));
      return Emit(PrimType_Conv2DFusion, {narrow, reversed}, Window({{nnacl::kPads, pads.integers()}}));
    }
    if (const Value pads = Concat({before_, Max(after_, 0)}, 0); AreSizes(pads)) {
      return Emit(PrimType_Conv2dTransposeFusion, {narrow, swapped},
                  Window({{nnacl::kPads, pads.integers()}, {nnacl::kOutputPadding, Max(-after_, 0).integers()}}));
    }
    return Pad(Emit(PrimType_Conv2dTransposeFusion, {narrow, swapped}, Window({})), -Margins());
  }

  // The gradient of the narrow image, with the weight of the transposed convolution from it.
  Value Narrow(const Value& wide, const Value& weight) const {
    const auto [padded, window] = Padded(wide);
    return Emit(PrimType_Conv2DFusion, {padded, Swapped(weight)}, window);
  }

  // The gradient of that weight, which has that shape.
  Value TransposedFilter(const Value& wide, const Value& narrow, const Value& shape) const {
    const auto [padded, window] = Padded(wide);
    return Swapped(
        Emit(PrimType_Conv2DBackpropFilterFusion, {narrow, padded, SwappedShape(Cast(shape, DataType_Int64))}, window));
  }

 private:
  Integers ListOf(const Attributes& attributes, const nnacl::Ints& list, int64_t fallback, int per_axis = 1) const {
    if (rank_ < 1) Fail("it has no spatial axis");
    const auto given = attributes.Get(list);
    if (!given.empty() && std::ssize(given) != int64_t{per_axis} * rank_)
      Fail(list.key, " needs ", per_axis * rank_, " values");
    return given.empty() ? Integers(static_cast<size_t>(per_axis) * rank_, fallback)
                         : Integers(given.begin(), given.end());
  }

  static bool AreSizes(const Value& list) { return list.is_constant() && std::ranges::min(list.integers()) >= 0; }

  Attributes Window(const Attributes& more) const {
    return more.With({{nnacl::kStrides, strides_}, {nnacl::kDilations, dilations_}, {nnacl::kGroups, groups_}});
  }

  Value Margins() const { return IntVector{0, before_, 0, 0, after_, 0}.value; }

  std::pair<Value, Attributes> Padded(const Value& wide) const {
    if (const Value pads = Concat({before_, after_}, 0); AreSizes(pads))
      return {wide, Window({{nnacl::kPads, pads.integers()}})};
    return {Pad(wide, Margins()), Window({})};
  }

  Value SwappedShape(const Value& shape) const {
    return IntVector{Gather(shape, -1) * groups_, Slice(shape, {1}, {-1}), Gather(shape, 0) / groups_}.value;
  }

  // [O, kernel..., C / groups] as [C, kernel..., O / groups].
  Value Swapped(const Value& weight) const {
    if (groups_ == 1) return MoveAxis(MoveAxis(weight, -1, 0), 1, -1);
    const Value grouped = Reshape(weight, {groups_, SizeOf(weight, 0) / groups_, -1, SizeOf(weight, -1)});
    return ReshapeExactly(Transpose(grouped, {0, 3, 2, 1}), SwappedShape(ShapeOf(weight)));
  }

  int rank_;
  Integers strides_, dilations_;
  int64_t groups_;
  // For each spatial axis: a window's extent less 1, and how far all windows reach past either end of the wide image.
  Value overhang_, before_, after_;
};

Value LowerInputGradient(const Draft& draft) {
  const Value dy = draft.input(0), weight = draft.input(1);
  return Reach(draft.attributes, dy, draft.input(2), ShapeOf(weight)).Widen(dy, weight);
}

Value LowerTransposedFilterGradient(const Draft& draft) {
  const Value dy = draft.input(0), x = draft.input(1), shape = draft.input(2);
  return Reach(draft.attributes, x, ShapeOf(dy), shape).TransposedFilter(dy, x, shape);
}

Value LowerDepthwiseGradient(const Draft& draft) {
  const bool of_filter = draft.type == PrimType_DepthwiseBackpropFilter;
  const Value channels = Gather(of_filter ? ShapeOf(draft.input(1)) : draft.input(2), -1);
  if (!channels.is_constant()) Unsupported("the number of channels must be fixed");
  return Emit(of_filter ? PrimType_Conv2DBackpropFilterFusion : PrimType_Conv2DBackpropInputFusion, draft.inputs,
              draft.attributes.With({{nnacl::kGroups, channels.integers()[0]}}));
}

const std::vector kOfInputGradient{PrimType_Conv2DFusion, PrimType_Conv2dTransposeFusion, PrimType_StridedSlice,
                                   PrimType_PadFusion};

const Lowerings kConvolutionsLowerings{
    {PrimType_Conv2DBackpropInputFusion, LowerInputGradient, kOfInputGradient},
    {PrimType_DeConv2DGradFilter,
     LowerTransposedFilterGradient,
     {PrimType_Conv2DBackpropFilterFusion, PrimType_PadFusion}},
    {PrimType_DepthwiseBackpropFilter, LowerDepthwiseGradient, {PrimType_Conv2DBackpropFilterFusion}},
    {PrimType_DepthwiseBackpropInput, LowerDepthwiseGradient, kOfInputGradient},
};

// With those of the node's attributes that the gradient declares.
Value EmitGradient(const Backward& b, PrimType type, const Values& inputs) {
  Attributes shared;
  for (const Attribute& attribute : b.node.attributes) {
    if (OperatorOf(type).FindAttribute(attribute.key)) shared.Set(attribute);
  }
  return Emit(type, inputs, shared);
}

// The weight's comes first, so that x is freed before its own gradient needs room.
Values OfConvolution(const Backward& b) {
  const Value &x = b.x(), &weight = b.x(1), dy = b.dy();
  const bool is_transposed = b.node.type == PrimType_Conv2dTransposeFusion;
  Values gradients(4);
  if (b.wants(3)) gradients[3] = Unbroadcast(dy, b.x(3));
  if (b.wants(2)) gradients[2] = Emit(PrimType_BiasAddGrad, {dy});
  if (b.wants(1))
    gradients[1] = EmitGradient(b, is_transposed ? PrimType_DeConv2DGradFilter : PrimType_Conv2DBackpropFilterFusion,
                                {dy, x, ShapeOf(weight)});
  if (b.wants(0)) {
    gradients[0] = is_transposed ? Reach(b.node.attributes, x, ShapeOf(dy), ShapeOf(weight)).Narrow(dy, weight)
                                 : EmitGradient(b, PrimType_Conv2DBackpropInputFusion, {dy, weight, ShapeOf(x)});
  }
  return gradients;
}

template <PrimType kGradient>
Value OfPool(const Backward& b) {
  return EmitGradient(b, kGradient, {b.x(), b.y(), b.dy()});
}

Value OfCol2Im(const Backward& b) { return Emit(PrimType_Im2Col, {b.dy()}, b.node.attributes); }

const GradientRules kConvolutionsRules{
    {PrimType_Col2Im, OfCol2Im},
    {PrimType_AvgPoolFusion, OfPool<PrimType_AvgPoolGrad>},
    {PrimType_Conv2DFusion, OfConvolution},
    {PrimType_Conv2dTransposeFusion, OfConvolution},
    {PrimType_MaxPoolFusion, OfPool<PrimType_MaxPoolGrad>},
};

}  // namespace

}  // namespace linnet::converter
