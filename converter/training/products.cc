#include "converter/training/products.h"

#include <limits>

#include "converter/ir/builder.h"
#include "converter/ir/failure.h"
#include "converter/ir/formulas.h"
#include "converter/ir/gradient_shapes.h"
#include "converter/ir/operands.h"
#include "converter/ir/shorthand.h"
#include "converter/passes/axes.h"
#include "converter/training/backward.h"
#include "nnacl/ops/common/attributes.h"
#include "nnacl/ops/nn/attention.h"
#include "nnacl/ops/training/training.h"

namespace linnet::converter {
namespace {

Values OfFullConnection(const Backward& b) {
  const Value dy = b.dy();
  Values gradients(4);
  if (b.wants(3)) gradients[3] = Unbroadcast(dy, b.x(3));
  if (b.wants(2)) gradients[2] = Emit(PrimType_BiasAddGrad, {dy});
  if (b.wants(1)) gradients[1] = WeightGradient(dy, b.x());
  if (b.wants(0)) gradients[0] = Emit(PrimType_FullConnection, {dy, Transpose(b.x(1), {1, 0})});
  return gradients;
}

Values OfMatMul(const Backward& b) {
  const bool is_row = b.x(0).rank() == 1, is_column = b.x(1).rank() == 1;
  const Value left = is_row ? Unsqueeze(b.x(0), {0}) : b.x(0), right = is_column ? Unsqueeze(b.x(1), {1}) : b.x(1);
  Value dy = is_column ? Unsqueeze(b.dy(), {-1}) : b.dy();
  if (is_row) dy = Unsqueeze(dy, {-2});
  const auto summed = [&](const Value& product, const Value& matrices, size_t index) {
    return ReshapedLike(Unbroadcast(product, matrices), b.x(index));
  };
  return {b.wants(0) ? summed(MatMul(dy, TransposedMatrices(right)), left, 0) : Value(),
          b.wants(1) ? summed(MatMul(TransposedMatrices(left), dy), right, 1) : Value()};
}

// [..., S, M] by a matrix for each row, [S, M, N].
Value EachRowTimes(const Value& x, const Value& matrices) {
  return Squeeze(MatMul(Unsqueeze(x, {-2}), matrices), {-2});
}

// The scores are computed again here, so the fused kernel need not keep them.
Values OfAttention(const Backward& b) {
  return ByFormula(b, [&node = b.node](const Values& in) {
    constexpr double kHidden = -std::numeric_limits<double>::infinity();
    const Value& q = in[0];
    const auto each_head = [&](const Value& shared) {
      return shared.dim(1) == q.dim(1) ? shared
                                       : Gather(shared, IndicesAlong(q, 1) / (SizeOf(q, 1) / SizeOf(shared, 1)), 1);
    };
    Value scores = MatMul(q * node.Get(nnacl::kScale), TransposedMatrices(each_head(in[1])));
    // For each query, key and row of the relative tables: 1 if that is the key's row.
    Value rows;
    if (in.size() > nnacl::kRelativeKeys && in[nnacl::kRelativeKeys]) {
      const Value& table = in[nnacl::kRelativeKeys];
      const Value row = Diagonals(scores) + SizeOf(scores, -2) - SizeOf(scores, -1) + SizeOf(table, 0) / 2;
      rows = Cast(Equal(Unsqueeze(row, {-1}), IndicesAlong(table, 0)), q.dtype());
      scores = scores +
               EachRowTimes(MatMul(q * node.Get(nnacl::kScale), TransposedMatrices(table)), TransposedMatrices(rows));
    }
    if (const float softcap = node.Get(nnacl::kSoftcap); softcap > 0)
      scores = Activate(scores / softcap, {nnacl::ActivationKind::kTanh}) * softcap;
    if (const Value mask = in.size() > 3 ? in[3] : Value()) {
      const double max_fill = node.Get(nnacl::kMaxFill);
      scores = ShapeLike(max_fill < 0 ? Select(Greater(mask, max_fill), scores + mask, mask) : scores + mask, scores);
    }
    if (node.Get(nnacl::kCausal))
      scores = Select(Greater(Diagonals(scores), SizeOf(scores, -1) - SizeOf(scores, -2)), kHidden, scores);
    const bool has_sinks = in.size() > 4 && in[4];
    if (has_sinks) scores = Concat({scores, Expand(Unsqueeze(in[4], {1, 2}), {ShapeOf(scores, 0, 3), 1})}, 3);
    const Value is_blind = node.Get(nnacl::kZeroMaskedRows) || node.Get(nnacl::kZeroNanRows)
                               ? Equal(Reduce(ReduceMode::kMax, scores, {-1}, /*keep_dims=*/true), kHidden)
                               : Value();
    Value weights = is_blind ? Select(is_blind, 0, Softmax(Select(is_blind, 0, scores))) : Softmax(scores);
    if (has_sinks) weights = Slice(weights, {0}, {-1}, {3});
    Value y = MatMul(weights, each_head(in[2]));
    if (rows) y = y + MatMul(EachRowTimes(weights, rows), in[nnacl::kRelativeValues]);
    return Transpose(y, {0, 2, 1, 3});
  });
}

Values OfRotary(const Backward& b) {
  return ByFormula(b, [&node = b.node](const Values& in) {
    const Value& x = in[0];
    const int64_t width = node.Get(nnacl::kRotatedWidth) != 0 ? node.Get(nnacl::kRotatedWidth) : x.dim(-1).value(),
                  pairs = width / 2;
    const bool interleaved = node.Get(nnacl::kInterleaved);
    const auto half = [&](const Value& whole, int64_t which) {
      if (whole.dim(-1).value() == pairs) return whole;
      return interleaved ? Slice(whole, {which}, {width}, {-1}, {2})
                         : Slice(whole, {which * pairs}, {(which + 1) * pairs}, {-1});
    };
    const int64_t axis = interleaved ? -1 : -2;
    const Value both = Concat({Unsqueeze(half(x, 0) * half(in[1], 0) - half(x, 1) * half(in[2], 0), {axis}),
                               Unsqueeze(half(x, 1) * half(in[1], 1) + half(x, 0) * half(in[2], 1), {axis})},
                              axis);
    const Value rotated = ReshapeExactly(both, {ShapeOf(x, 0, -1), width});
    return x.dim(-1) == width ? rotated : Concat({rotated, Slice(x, {width}, {INT64_MAX}, {-1})}, -1);
  });
}

const GradientRules kProductsRules{
    {PrimType_FullConnection, OfFullConnection},
    {PrimType_MatMulFusion, OfMatMul},
    {PrimType_RotaryEmbedding, OfRotary},
    {PrimType_ScaledAttention, OfAttention},
};

}  // namespace

// As a pointwise convolution, whose kernel is blocked for sums over many rows.
Value WeightGradient(const Value& dy, const Value& x) {
  const Value shape = IntVector{SizeOf(dy, -1), 1, SizeOf(x, -1)}.value;
  return Squeeze(
      Emit(PrimType_Conv2DBackpropFilterFusion, {Unsqueeze(AsRows(dy), {1}), Unsqueeze(AsRows(x), {1}), shape}), {1});
}

}  // namespace linnet::converter
