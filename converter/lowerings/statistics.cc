// Lowers the reductions and normalisations that take means and variances.

#include "converter/ir/formulas.h"
#include "converter/ir/lowering.h"
namespace linnet::converter {
namespace {

// A result that has kept the reduced axes, as the node asks for it.
Value AsAsked(const Draft& draft, const Value& kept, const Value& axes) {
  if (draft.Get(nnacl::kKeepDims)) return kept;
  return axes ? Squeeze(kept, axes) : Reshape(kept, Integers{});
}

// The variance that an unbiased node asks for, from the mean of the squares.
Value Corrected(const Draft& draft, const Value& variance) {
  if (!draft.Get(nnacl::kUnbiased)) return variance;
  const auto size_of = [](const Value& x) { return Cast(Emit(PrimType_Size, {x}), DataType_Float64); };
  const Value count = size_of(draft.input(0)) / size_of(variance);
  return variance * Cast(count / (count - 1), variance.dtype());
}

Value LowerEuclideanNorm(const Draft& draft) {
  return Sqrt(Reduce(ReduceMode::kSumSquares, draft.input(0), draft.input(1), draft.Get(nnacl::kKeepDims)));
}

Values LowerMeanVariance(const Draft& draft) {
  const Value axes = draft.input(1);
  const Moments moments(draft.input(0), axes);
  return {AsAsked(draft, moments.mean, axes), AsAsked(draft, moments.variance, axes)};
}

Values LowerStd(const Draft& draft) {
  const Values moments = LowerMeanVariance(draft);
  return {Sqrt(Corrected(draft, moments[1])), moments[0]};
}

Value LowerStdWithMean(const Draft& draft) {
  const Value x = draft.input(0), given = draft.input(1), axes = draft.input(2);
  const bool lacks_axes = axes && given.rank() < x.rank() && Product(axes.shape()) == x.rank() - given.rank();
  const Value offsets = x - (lacks_axes ? Unsqueeze(given, axes) : given);
  const Value variance =
      Corrected(draft, Reduce(ReduceMode::kMean, Square(offsets), axes, draft.Get(nnacl::kKeepDims)));
  return draft.Get(nnacl::kInvert) ? Emit(PrimType_Rsqrt, {variance + draft.Get(nnacl::kEpsilon)}) : Sqrt(variance);
}

Value LowerCaffeReduction(const Draft& draft) {
  constexpr std::array kModes{ReduceMode::kSum, ReduceMode::kAbsSum, ReduceMode::kSumSquares, ReduceMode::kMean};
  const int64_t operation = draft.Get(nnacl::kCaffeReduction);
  if (operation < 1 || operation > std::ssize(kModes)) Fail("operation is ", operation, ", not from 1 to 4");
  const Value& x = draft.inputs[0];
  return Reduce(kModes[operation - 1], x, AxisRange(x.axis(draft.Get(nnacl::kFirstReducedAxis)), x.rank())) *
         draft.Get(nnacl::kCoefficient);
}

// The mean goes first, since x * gain could round away what tells x from it.
Value Standardized(const Draft& draft, const Value& mean, const Value& variance, const Value& scale,
                   const Value& offset) {
  const Value y = (draft.input(0) - mean) * ((scale ? scale : 1) / Sqrt(variance + draft.Get(nnacl::kEpsilon)));
  return offset ? y + offset : y;
}

Value LowerBatchNorm(const Draft& draft) { return Standardized(draft, draft.input(1), draft.input(2), {}, {}); }

Value LowerFusedBatchNorm(const Draft& draft) {
  return Standardized(draft, draft.input(3), draft.input(4), draft.input(1), draft.input(2));
}

Value LowerInstanceNorm(const Draft& draft) {
  for (const Value& operand : draft.inputs) {
    if (const int64_t channels = operand ? operand.static_dim(-1).value_or(0) : 0) {
      return Emit(PrimType_GroupNormFusion, draft.inputs, draft.attributes.With({{nnacl::kGroups, channels}}));
    }
  }
  const Moments moments(draft.input(0), AxisRange(1, draft.input(0).rank() - 1));
  return Standardized(draft, moments.mean, moments.variance, draft.input(1), draft.input(2));
}

const std::vector kOfMoments{PrimType_ReduceFusion, PrimType_SubFusion, PrimType_AddFusion, PrimType_Square};
const std::vector kOfDeviation{PrimType_ReduceFusion, PrimType_SubFusion, PrimType_AddFusion, PrimType_Square,
                               PrimType_MulFusion,    PrimType_Sqrt,      PrimType_Rsqrt};
const std::vector kOfBatchNorm{PrimType_SubFusion, PrimType_AddFusion, PrimType_Sqrt, PrimType_DivFusion,
                               PrimType_MulFusion};

const Lowerings kStatisticsLowerings{
    {PrimType_BatchNorm, LowerBatchNorm, kOfBatchNorm},
    {PrimType_EuclideanNorm, LowerEuclideanNorm, {PrimType_ReduceFusion, PrimType_Sqrt}},
    {PrimType_FusedBatchNorm, LowerFusedBatchNorm, kOfBatchNorm},
    {PrimType_InstanceNorm, LowerInstanceNorm, {PrimType_GroupNormFusion}},
    {PrimType_ReduceMeanVariance, LowerMeanVariance, kOfMoments},
    {PrimType_ReduceStd, LowerStd, kOfDeviation},
    {PrimType_ReduceStdWithMean, LowerStdWithMean, kOfDeviation},
    {PrimType_Reduction, LowerCaffeReduction, {PrimType_ReduceFusion, PrimType_MulFusion}},
};

}  // namespace
}  // namespace linnet::converter
