#include "converter/training/norms.h"

#include "converter/ir/builder.h"
#include "converter/ir/failure.h"
#include "converter/ir/formulas.h"
#include "converter/ir/gradient_shapes.h"
#include "converter/ir/lowering.h"
#include "converter/ir/operands.h"
#include "converter/ir/shorthand.h"
#include "nnacl/ops/common/attributes.h"
#include "nnacl/ops/compat/layers.h"
#include "nnacl/ops/control/effects.h"
#include "nnacl/ops/math/cast.h"
#include "nnacl/ops/math/random.h"
#include "nnacl/ops/training/training.h"

namespace linnet::converter {
namespace {

// x [N, ..., C] as [items, pixels, groups, channels of a group]. A batch norm sees a single item.
class Grouping {
 public:
  Grouping(const Draft& draft, const Value& x) : x_(x) {
    const bool is_batch = draft.type == PrimType_BatchNormTraining || draft.type == PrimType_BatchNormGrad;
    const bool has_groups = draft.type == PrimType_GroupNormTraining || draft.type == PrimType_GroupNormGrad;
    groups_ = has_groups ? draft.Get(nnacl::kGroups) : ChannelsOf(draft, x);
    if (groups_ < 1) Fail("it has ", groups_, " groups");
    images_ = is_batch ? Constant(Integers{1, -1})
                       : IntVector{SizeOf(x, 0), Reduce(ReduceMode::kProd, ShapeOf(x, 1, -1))}.value;
  }

  int64_t groups() const { return groups_; }
  Value AsImages(const Value& like_x) const { return Reshape(like_x, {images_, SizeOf(x_, -1)}); }
  Value Grouped(const Value& like_x) const { return Reshape(like_x, {images_, groups_, SizeOf(x_, -1) / groups_}); }
  Value ByChannel(const Value& vector) const { return vector ? Reshape(vector, {groups_, -1}) : vector; }

  static Integers Axes() { return {1, 3}; }

 private:
  static int64_t ChannelsOf(const Draft& draft, const Value& x) {
    for (const Value& operand : draft.inputs) {
      if (const auto channels =
              operand && operand.has_rank() && operand.rank() > 0 ? operand.static_dim(-1) : std::nullopt)
        return *channels;
    }
    Unsupported("the number of channels of ", ToString(x.type()), " must be fixed");
  }

  Value x_, images_;
  int64_t groups_;
};

// The result does not depend on what is subtracted first, so no gradient need pass through that. What is left of the
// mean is so small that the variance loses nothing by it. Differentiated, this is two sums and one elementwise pass.
Values LowerTrainingNorm(const Draft& draft) {
  const Value given = draft.input(0);
  const Grouping grouping(draft, given);
  // Without a reshape, an activation after it joins the same pass.
  const bool is_plain = draft.type == PrimType_BatchNormTraining && given.has_rank() && given.rank() > 1;
  const Value x = Widened(is_plain ? given : grouping.Grouped(given));
  const Integers axes = is_plain ? AxisRange(0, x.rank() - 1) : Grouping::Axes();
  const auto reduce = [&](ReduceMode mode, const Value& terms) {
    return Reduce(mode, terms, axes, /*keep_dims=*/true);
  };
  const auto by_channel = [&](const Value& vector) { return Widened(is_plain ? vector : grouping.ByChannel(vector)); };

  const Value count = Cast(Reduce(ReduceMode::kProd, Gather(ShapeOf(x), Constant(axes))), x.dtype());
  const Value rough = Emit(PrimType_StopGradient, {reduce(ReduceMode::kMean, x)}), offsets = x - rough;
  const Value rest = reduce(ReduceMode::kMean, offsets), mean = rough + rest;
  const Value variance = Max(reduce(ReduceMode::kSumSquares, offsets) / count - Square(rest), 0);
  Value gain = Emit(PrimType_Rsqrt, {variance + draft.Get(nnacl::kEpsilon)});
  if (draft.input(1)) gain = gain * by_channel(draft.input(1));
  const Value y = offsets * gain + (draft.input(2) ? by_channel(draft.input(2)) - rest * gain : -(rest * gain));

  const auto by_group = [&](const Value& statistic) {
    return Cast(Reshape(statistic, {-1, grouping.groups()}), given.dtype());
  };
  const Value is_empty = Equal(Emit(PrimType_Size, {x}), 0);
  const float momentum = draft.Get(nnacl::kRunningMomentum);
  const auto next = [&](const Value& running, const Value& statistic) {
    const Value fresh = Reduce(ReduceMode::kMean, by_group(statistic), {0});
    // An empty batch has no statistics.
    return running ? Select(is_empty, running, running * momentum + fresh * (1 - momentum)) : fresh;
  };
  const auto shown = [&](const Value& statistic) {
    return draft.type == PrimType_BatchNormTraining ? Squeeze(by_group(statistic), {0}) : by_group(statistic);
  };
  return {Cast(is_plain ? y : ReshapedLike(y, given), given.dtype()), next(draft.input(3), mean),
          next(draft.input(4), variance * (count / Max(count - 1, 1))), shown(mean), shown(variance)};
}

Values LowerChannelNormGradient(const Draft& draft) {
  const Value x = draft.input(1);
  const Grouping grouping(draft, x);
  const Norm norm{.axes = Grouping::Axes(),
                  .shared = {0, 1},
                  .epsilon = draft.Get(nnacl::kEpsilon),
                  .mean = grouping.ByChannel(draft.input(3)),
                  .variance = grouping.ByChannel(draft.input(4)),
                  .is_fixed = !draft.Get(nnacl::kIsTraining)};
  const Value grouped = grouping.Grouped(x);
  const Values gradients =
      NormGradients(norm, ReshapedLike(draft.input(0), grouped), grouped, grouping.ByChannel(draft.input(2)));
  return {ReshapedLike(gradients[0], x), Reshape(gradients[1], {-1}), Reshape(gradients[2], {-1})};
}

Values LowerLayerNormGradient(const Draft& draft) {
  const Value x = draft.input(0);
  const int axis = x.axis(draft.Get(nnacl::kLastAxis));
  const auto kept = [&](const Value& statistic) {
    return statistic ? ReshapeExactly(statistic, {ShapeOf(x, 0, axis), Constant(Integers(x.rank() - axis, 1))})
                     : statistic;
  };
  return NormGradients({.axes = AxisRange(axis, x.rank()),
                        .shared = AxisRange(0, axis),
                        .epsilon = draft.Get(nnacl::kEpsilon),
                        .mean = kept(draft.input(3)),
                        .variance = kept(draft.input(2))},
                       draft.input(1), x, draft.input(4));
}

const std::vector kOfGradient{PrimType_ReduceFusion, PrimType_SubFusion, PrimType_AddFusion,
                              PrimType_MulFusion,    PrimType_Square,    PrimType_Rsqrt};
const std::vector kOfTraining{PrimType_ReduceFusion, PrimType_SubFusion, PrimType_AddFusion,   PrimType_MulFusion,
                              PrimType_DivFusion,    PrimType_Maximum,   PrimType_Neg,         PrimType_Rsqrt,
                              PrimType_Square,       PrimType_Select,    PrimType_StopGradient};

const Lowerings kNormsLowerings{
    {PrimType_BatchNormGrad, LowerChannelNormGradient, kOfGradient},
    {PrimType_BatchNormTraining, LowerTrainingNorm, kOfTraining},
    {PrimType_GroupNormGrad, LowerChannelNormGradient, kOfGradient},
    {PrimType_GroupNormTraining, LowerTrainingNorm, kOfTraining},
    {PrimType_InstanceNormGrad, LowerChannelNormGradient, kOfGradient},
    {PrimType_InstanceNormTraining, LowerTrainingNorm, kOfTraining},
    {PrimType_LayerNormGrad, LowerLayerNormGradient, kOfGradient},
};

}  // namespace

Values NormGradients(const Norm& norm, const Value& dy, const Value& x, const Value& scale) {
  const auto mean_of = [&](const Value& terms) {
    return Reduce(ReduceMode::kMean, terms, norm.axes, /*keep_dims=*/true);
  };
  const Value centred = norm.centres ? x - (norm.mean ? norm.mean : mean_of(x)) : x;
  const Value gain = Emit(PrimType_Rsqrt, {(norm.variance ? norm.variance : mean_of(Square(centred))) + norm.epsilon});
  const Value normal = centred * gain, given = scale ? dy * scale : dy;
  Value left = norm.is_fixed ? given : given - normal * mean_of(given * normal);
  if (norm.centres && !norm.is_fixed) left = left - mean_of(given);
  return {left * gain, Reduce(ReduceMode::kSum, dy * normal, norm.shared), Reduce(ReduceMode::kSum, dy, norm.shared)};
}

}  // namespace linnet::converter
