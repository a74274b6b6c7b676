// Normalisations.
#include "nnacl/ops/nn/norm.h"

#include "converter/import/onnx/importer.h"
#include "converter/import/onnx/trainables.h"
#include "converter/ir/formulas.h"
#include "converter/ir/operands.h"
#include "nnacl/ops/compat/layers.h"
#include "nnacl/ops/training/training.h"

namespace linnet::converter {
namespace {

float EpsilonOf(OnnxNode& node) { return node.Float("epsilon", 1e-5F); }

Value CastIfPresent(const Value& x, DataType dtype) { return x ? Cast(x, dtype) : x; }

bool IsTraining(OnnxNode& node) {
  if (node.opset() >= 14) return node.Flag("training_mode");
  // Older versions are training exactly when they return statistics.
  const bool is_test = node.opset() < 7 && node.Flag("is_test");
  return !is_test && (node.wants_output(1) || node.wants_output(2) || node.wants_output(3) || node.wants_output(4));
}

// Its statistics are the batch's, and the running ones move towards them.
Value NormalizeBatch(OnnxNode& node, const Values& parameters, float momentum) {
  Values inputs{ChannelsLast(Widened(node.input(0)))};
  // A lone value is its own mean, so nothing would pass.
  Require(Not(Equal(Reduce(ReduceMode::kProd, ShapeOf(inputs[0], 0, -1)), 1)),
          "a batch norm that is trained needs more than one value for each channel; use larger batches, and a model "
          "whose batch size is open");
  for (const Value& parameter : std::span(parameters).subspan(1)) inputs.push_back(Cast(parameter, inputs[0].dtype()));
  const Values results = EmitMany(PrimType_BatchNormTraining, inputs,
                                  {{nnacl::kEpsilon, EpsilonOf(node)}, {nnacl::kRunningMomentum, momentum}}, 3);
  for (const Value& next : std::span(results).subspan(1))
    node.trainables()->AddNextStatistic(Cast(next, DataType_Float32));
  return Cast(ChannelsFirst(results[0]), node.input(0).dtype());
}

// For inference this is a product and a sum, which the passes fold into a layer before it.
Values ImportBatchNormalization(OnnxNode& node) {
  const Value x = Widened(node.input(0));
  Values operands{x, node.input(1), node.input(2), node.input(3), node.input(4)};
  const auto parameter = [&](size_t index) { return Cast(operands[index], DataType_Float64); };
  const auto per_channel = [&](const Value& value) {
    return AlignedAt(Cast(value, x.dtype()), x, x.rank() > 1 ? 1 : 0);
  };
  const double momentum = node.Float("momentum", 0.9F);
  const bool spatial = node.opset() >= 9 || node.Flag("spatial", true);

  const bool is_training = IsTraining(node);
  // In a training file the options decide, however the model was exported.
  Trainables* trainables = node.trainables();
  if (trainables && trainables->TracksBatches() && spatial) {
    for (const size_t i : {3, 4}) operands[i] = trainables->AddStatistic(node.input_name(i), operands[i]);
    if (trainables->is_for_step())
      return {NormalizeBatch(node, operands, static_cast<float>(momentum)), operands[3], operands[4]};
  }
  Value mean = parameter(3), variance = parameter(4);
  Values outputs(1);
  if (trainables) {
    outputs.insert(outputs.end(), {operands[3], operands[4], operands[3], operands[4]});
  } else if (is_training) {
    Integers axes = AxisRange(2, spatial ? x.rank() : 2);
    axes.push_back(0);
    Moments batch(Cast(x, DataType_Float64), axes);
    for (Value* statistic : {&batch.mean, &batch.variance}) *statistic = Squeeze(*statistic, axes);
    for (const Value& statistic : {mean * momentum + batch.mean * (1 - momentum),
                                   variance * momentum + batch.variance * (1 - momentum), batch.mean, batch.variance}) {
      outputs.push_back(Cast(statistic, node.input(3).dtype()));
    }
    mean = batch.mean;
    variance = batch.variance;
  }
  const Value gain = parameter(1) / Sqrt(variance + EpsilonOf(node));
  outputs[0] = Cast(x * per_channel(gain) + per_channel(parameter(2) - mean * gain), node.input(0).dtype());
  return outputs;
}

Value NormalizeGroups(OnnxNode& node, int64_t groups, const Value& scale, const Value& bias) {
  return ChannelsFirst(Emit(PrimType_GroupNormFusion, {ChannelsLast(node.input(0)), scale, bias},
                            {{nnacl::kGroups, groups}, {nnacl::kEpsilon, EpsilonOf(node)}}));
}

Value ImportInstanceNormalization(OnnxNode& node) {
  const Value &x = node.input(0), &scale = node.input(1), &bias = node.input(2);
  if (const int64_t channels = scale.static_dim(0).value_or(0)) return NormalizeGroups(node, channels, scale, bias);
  const Value normal =
      Emit(PrimType_LayerNormFusion, {Widened(x)}, {{nnacl::kAxis, 2}, {nnacl::kEpsilon, EpsilonOf(node)}});
  return Cast(normal * AlignedAt(Widened(scale), x, 1) + AlignedAt(Widened(bias), x, 1), x.dtype());
}

Value ImportGroupNormalization(OnnxNode& node) {
  node.Ignore("stash_type");  // Statistics are never taken in less than float32.
  const int64_t groups = node.Int("num_groups");
  // Opset 18 has one scale and one bias a group.
  const auto per_channel = [&](const Value& weight) {
    if (node.opset() >= 21) return weight;
    return Reshape(Expand(Unsqueeze(weight, {1}), {groups, SizeOf(node.input(0), 1) / groups}), {-1});
  };
  return NormalizeGroups(node, groups, per_channel(node.input(1)), per_channel(node.input(2)));
}

// ONNX lets a scale or a bias broadcast in any way, whereas the primitives take one of just the normalised axes.
bool SpansNormalizedAxes(const Value& weight, const Value& x, int64_t axis) {
  if (!weight) return true;
  if (!weight.has_rank() || (axis >= 0 && !x.has_rank())) return false;
  if (axis != (axis < 0 ? 0 : x.rank()) - weight.rank()) return false;
  for (int64_t back = -weight.rank(); back < 0; ++back) {
    const bool cannot_broadcast = weight.static_dim(back).value_or(1) != 1;
    if (!cannot_broadcast && !(x.has_rank() && x.dim(back) == weight.dim(back))) return false;
  }
  return true;
}

Value NormalizeLayer(PrimType type, OnnxNode& node) {
  const Value x = Widened(node.input(0));
  const Value scale = Cast(node.input(1), x.dtype()), bias = CastIfPresent(node.optional_input(2), x.dtype());
  const int64_t axis = node.Int("axis", -1);
  const Attributes attributes{{nnacl::kAxis, axis}, {nnacl::kEpsilon, EpsilonOf(node)}};
  if (SpansNormalizedAxes(scale, x, axis) && SpansNormalizedAxes(bias, x, axis)) {
    return Emit(type, bias ? Values{x, scale, bias} : Values{x, scale}, attributes);
  }
  const Value scaled = Emit(type, {x}, attributes) * scale;
  return bias ? scaled + bias : scaled;
}

Values ImportLayerNormalization(OnnxNode& node) {
  const Value& x = node.input(0);
  const Value y = Cast(NormalizeLayer(PrimType_LayerNormFusion, node), x.dtype());
  const DataType stash = node.Dtype("stash_type", DataType_Float32);
  if (!node.wants_output(1) && !node.wants_output(2)) return {y};
  const Moments moments(Widened(x), AxisRange(x.axis(node.Int("axis", -1)), x.rank()));
  return {y, Cast(moments.mean, stash), Cast(Emit(PrimType_Rsqrt, {moments.variance + EpsilonOf(node)}), stash)};
}

Value ImportRmsNormalization(OnnxNode& node) {
  node.Ignore("stash_type");
  return Cast(NormalizeLayer(PrimType_RmsNorm, node), node.input(1).dtype());
}

// ONNX Runtime's RMSNormalization, which it writes into ONNX's own domain.
Values ImportSimplifiedLayerNormalization(OnnxNode& node) {
  const Value &x = node.input(0), &scale = node.input(1);
  const int64_t axis = node.Int("axis", -1);
  const DataType stash = node.Dtype("stash_type", DataType_Float32);
  const Value y = x.dtype() == scale.dtype() && SpansNormalizedAxes(scale, x, axis)
                      ? Emit(PrimType_RmsNorm, {x, scale}, {{nnacl::kAxis, axis}, {nnacl::kEpsilon, EpsilonOf(node)}})
                      : ImportRmsNormalization(node);
  if (!node.wants_output(1)) return {y};
  const Value mean_square = Reduce(ReduceMode::kMean, Square(Widened(x)), AxisRange(x.axis(axis), x.rank()), true);
  return {y, Cast(Emit(PrimType_Rsqrt, {mean_square + EpsilonOf(node)}), stash)};
}

Value ImportLpNormalization(OnnxNode& node) {
  return Emit(PrimType_LpNormalization, {node.input(0)},
              {{nnacl::kLastAxis, node.Int("axis", -1)}, {nnacl::kNormOrder, node.Int("p", 2)}});
}

Value ImportMeanVarianceNormalization(OnnxNode& node) {
  constexpr double kGuard = 1e-9;  // As in ONNX's own definition of this function.
  const Value x = Widened(node.input(0));
  Integers axes = node.Has("axes") ? node.Ints("axes") : Integers{0, 2, 3};
  // While it was experimental, two flags stood in the place of the axes.
  const bool is_experimental = node.opset() < 9;
  if (axes.empty() || (is_experimental && node.Flag("across_channels"))) axes = AxisRange(0, x.rank());
  const Moments moments(x, axes);
  if (is_experimental && !node.Flag("normalize_variance", true)) return Cast(x - moments.mean, node.input(0).dtype());
  return Cast((x - moments.mean) / (Sqrt(moments.variance) + kGuard), node.input(0).dtype());
}

Value ImportLrn(OnnxNode& node) {
  return ChannelsFirst(Emit(PrimType_LRN, {ChannelsLast(node.input(0))},
                            {{nnacl::kLrnSize, node.Int("size")},
                             {nnacl::kLrnBias, node.Float("bias", 1.0F)},
                             {nnacl::kLrnGain, node.Float("alpha", 1e-4F)},
                             {nnacl::kLrnPower, node.Float("beta", 0.75F)}}));
}

const Importers kNormImporters{"",
                               {
                                   {"BatchNormalization", ImportBatchNormalization},
                                   {"GroupNormalization", ImportGroupNormalization},
                                   {"InstanceNormalization", ImportInstanceNormalization},
                                   {"LRN", ImportLrn},
                                   {"LayerNormalization", ImportLayerNormalization},
                                   {"LpNormalization", ImportLpNormalization},
                                   {"MeanVarianceNormalization", ImportMeanVarianceNormalization},
                                   {"RMSNormalization", ImportRmsNormalization},
                                   {"SimplifiedLayerNormalization", ImportSimplifiedLayerNormalization},
                               }};

}  // namespace
}  // namespace linnet::converter
