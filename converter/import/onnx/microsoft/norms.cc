// The fused normalisations that ONNX Runtime's optimisers and its quantiser write.
#include "converter/import/onnx/importer.h"
#include "converter/import/onnx/ops/heads.h"
#include "converter/ir/formulas.h"
#include "nnacl/ops/nn/norm.h"

namespace linnet::converter {
namespace {

Value WithBias(const Value& x, const Value& bias) { return bias ? x + bias : x; }

float EpsilonOfFusion(OnnxNode& node) { return node.Float("epsilon", 1e-12F); }

Attributes OverLastAxis(OnnxNode& node) { return {{nnacl::kAxis, -1}, {nnacl::kEpsilon, EpsilonOfFusion(node)}}; }

Values ImportSkipLayerNormalization(OnnxNode& node) {
  const Value sum = WithBias(node.input(0), node.optional_input(4)) + node.input(1);
  const Value y = Emit(PrimType_LayerNormFusion, {sum, node.input(2), node.optional_input(3)}, OverLastAxis(node));
  if (!node.wants_output(1) && !node.wants_output(2)) return {y, {}, {}, sum};
  const Moments moments(Widened(sum), {-1});
  return {y, moments.mean, Emit(PrimType_Rsqrt, {moments.variance + EpsilonOfFusion(node)}), sum};
}

Values ImportSkipSimplifiedLayerNormalization(OnnxNode& node) {
  const Value sum = WithBias(node.input(0), node.optional_input(3)) + node.input(1);
  const Value y = Emit(PrimType_RmsNorm, {sum, node.input(2)}, OverLastAxis(node));
  if (!node.wants_output(1) && !node.wants_output(2)) return {y, {}, {}, sum};
  const Value mean_square = Reduce(ReduceMode::kMean, Square(Widened(sum)), {-1}, /*keep_dims=*/true);
  // The mean that it subtracts is zero.
  return {y, Expand(Scalar(mean_square.dtype(), 0), ShapeOf(mean_square)),
          Emit(PrimType_Rsqrt, {mean_square + EpsilonOfFusion(node)}), sum};
}

// Inputs 2 to 6 are three tables, a scale and a bias. `as_real` turns elements of one of them into floats.
Values EmbedAndNormalize(OnnxNode& node, const Value& positions,
                         const std::function<Value(const Value& elements, size_t input)>& as_real) {
  node.Ignore("mask_index_type");
  const Value ids = WithRank(node.input(0), 2), mask = node.optional_input(7);
  const auto rows = [&](size_t table, const Value& indices) {
    return as_real(Gather(node.input(table), indices), table);
  };
  Value sum = rows(2, ids) + rows(3, positions ? positions : PositionsOf(ids, 1));
  if (const Value segments = node.optional_input(1)) sum = sum + rows(4, segments);
  const Value lengths = mask ? Reduce(ReduceMode::kSum, Cast(Equal(mask, 1), DataType_Int32), {1})
                             : Expand(Scalar(DataType_Int32, 0), SizeOf(ids, 0));
  const Value scale = as_real(node.input(5), 5), bias = as_real(node.input(6), 6);
  return {Emit(PrimType_LayerNormFusion, {sum, scale, bias}, OverLastAxis(node)), lengths, sum};
}

Values ImportEmbedLayerNormalization(OnnxNode& node) {
  return EmbedAndNormalize(node, node.optional_input(8), [](const Value& elements, size_t) { return elements; });
}

Values ImportQEmbedLayerNormalization(OnnxNode& node) {
  constexpr size_t kToScale = 6, kToZeroPoint = 11;
  return EmbedAndNormalize(node, {}, [&](const Value& codes, size_t input) {
    return Emit(PrimType_Dequantize, {codes, node.input(input + kToScale), node.input(input + kToZeroPoint)},
                {{nnacl::kAxis, 0}});
  });
}

// GroupNorm, and SkipGroupNorm, which has two more inputs and also returns their sum with the first.
Values ImportGroupNorm(OnnxNode& node) {
  const bool is_nhwc = node.Flag("channels_last", true);
  const auto as_nhwc = [&](const Value& image) { return is_nhwc ? Widened(image) : ChannelsLast(Widened(image)); };
  const auto as_given = [&](const Value& y) { return Cast(is_nhwc ? y : ChannelsFirst(y), node.input(0).dtype()); };
  Value sum = as_nhwc(node.input(0));
  if (const Value skip = node.optional_input(3))
    sum = sum + (skip.rank() == 2 ? Unsqueeze(Widened(skip), {1, 2}) : as_nhwc(skip));
  if (const Value bias = node.optional_input(4)) sum = sum + Widened(bias);
  const Value y = Emit(PrimType_GroupNormFusion, {sum, Widened(node.input(1)), Widened(node.input(2))},
                       {{nnacl::kGroups, node.Int("groups")}, {nnacl::kEpsilon, node.Float("epsilon", 1e-5F)}});
  const int64_t activation = node.Int("activation");
  if (activation != 0 && activation != 1) Fail("activation is ", activation, ", but must be 0 (none) or 1 (SiLU)");
  return {as_given(activation == 1 ? Activate(y, {nnacl::ActivationKind::kSwish, 1}) : y), as_given(sum)};
}

// Each run of the last axis that is as long as the scale is normalised by itself.
Value ImportGatedRmsNorm(OnnxNode& node) {
  const Value x = Widened(node.input(0)), scale = Widened(node.input(1)), gate = Widened(node.input(2));
  const Value runs = ReshapeExactly(x, {ShapeOf(x, 0, -1), SizeOf(x, -1) / SizeOf(scale, 0), SizeOf(scale, 0)});
  const Value y =
      Emit(PrimType_RmsNorm, {runs, scale}, {{nnacl::kAxis, -1}, {nnacl::kEpsilon, node.Float("epsilon", 1e-5F)}});
  const bool is_sigmoid = node.Choice("activation", "silu swish sigmoid") == 2;
  const Value factor = is_sigmoid ? Activate(gate, {nnacl::ActivationKind::kSigmoid})
                                  : Activate(gate, {nnacl::ActivationKind::kSwish, 1});
  return Cast(ReshapeExactly(y, ShapeOf(x)) * factor, node.input(0).dtype());
}

const Importers kNormsImporters{"com.microsoft",
                                {
                                    {"EmbedLayerNormalization", ImportEmbedLayerNormalization},
                                    {"GatedRMSNorm", ImportGatedRmsNorm},
                                    {"GroupNorm", ImportGroupNorm},
                                    {"QEmbedLayerNormalization", ImportQEmbedLayerNormalization},
                                    {"SkipGroupNorm", ImportGroupNorm},
                                    {"SkipLayerNormalization", ImportSkipLayerNormalization},
                                    {"SkipSimplifiedLayerNormalization", ImportSkipSimplifiedLayerNormalization},
                                }};

}  // namespace
}  // namespace linnet::converter
