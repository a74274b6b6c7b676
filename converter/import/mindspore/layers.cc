// Convolutions, pools, matrix products, normalisations and recurrent layers.

#include "converter/import/mindspore/layers.h"

#include "converter/import/common/primitive.h"
#include "nnacl/ops/nn/norm.h"
#include "nnacl/ops/nn/recurrent.h"
#include "nnacl/ops/nn/window.h"

namespace linnet::converter::ms {
namespace {

Value BiasOf(const MsNode& node) { return node.optional_input(2) ? Reshape(node.input(2), {-1}) : Value(); }

Value ImportConv(const MsNode& node) {
  return Activated(node,
                   Emit(node.type(), {WithRank(node.input(0), 4), node.input(1), BiasOf(node)}, ConvWindowOf(node)));
}

// The weight is [C, kernel..., O / groups].
Value ImportConvTranspose(const MsNode& node) {
  const Value weight = WithRank(node.input(1), 4), depth = SizeOf(weight, 0) / GroupsOf(node);
  const Value grouped = Transpose(Reshape(weight, {GroupsOf(node), depth, -1, SizeOf(weight, 3)}), {0, 3, 2, 1});
  return Activated(
      node, Emit(node.type(),
                 {WithRank(node.input(0), 4), Reshape(grouped, {-1, ShapeOf(weight, 1, 3), depth}), BiasOf(node)},
                 ConvWindowOf(node).With({{nnacl::kOutputPadding, node.Ints("output_paddings")}})));
}

Value ImportPool(const MsNode& node) {
  const Value x = WithRank(node.input(0), 4);
  const ReduceMode mode = node.type() == PrimType_MaxPoolFusion ? ReduceMode::kMax : ReduceMode::kMean;
  if (node.Flag("global")) return Activated(node, Reduce(mode, x, {1, 2}, /*keep_dims=*/true));
  const Attributes window =
      WindowOf(node, "strides", node.Ints("pad"))
          .With({{nnacl::kKernel, node.Ints("kernel_size")}, {nnacl::kCeilMode, node.Choice("round_mode") == 1}});
  return Activated(node, Emit(node.type(), {x}, window));
}

Value Product(const MsNode& node, Value a, Value b) {
  if (node.Flag("transpose_a") && a.rank() > 1) a = MoveAxis(a, -1, -2);
  if (node.Flag("transpose_b") && b.rank() > 1) b = MoveAxis(b, -1, -2);
  return MatMul(a, b);
}

Value ImportMatMul(const MsNode& node) {
  const Value y = Product(node, node.input(0), node.input(1));
  return Activated(node, node.optional_input(2) ? y + BiasOf(node) : y);
}

Value ImportFullConnection(const MsNode& node) {
  const Value &x = node.input(0), weight = WithRank(node.input(1), 2);
  const Value rows = node.Flag("use_axis") ? ShapeOf(x, 0, node.Int("axis")) : Constant(Integers{-1});
  return Activated(node, Emit(PrimType_FullConnection, {Reshape(x, {rows, SizeOf(weight, 1)}), weight, BiasOf(node)}));
}

// Its last input is a cache of the run before, which changes no result.
Value ImportAffine(const MsNode& node) {
  const Value y =
      Product(node, Emit(PrimType_Splice, {node.input(0)}, node.SharedAttributes(PrimType_Splice)), node.input(1));
  return Activated(node, node.inputs.size() > 3 ? y + BiasOf(node) : y);
}

Value ImportActivated(const MsNode& node) { return Activated(node, AsItIs(node)[0]); }

Value ImportChannelwise(const MsNode& node) {
  Values inputs{node.input(0)};
  for (const Value& weight : std::span(node.inputs).subspan(1)) inputs.push_back(Reshape(weight, {-1}));
  return EmitPrimitive(node.type(), inputs, node.SharedAttributes(node.type()))[0];
}

// For its gradient's sake, the other outputs repeat the other inputs.
Values ImportFusedBatchNorm(const MsNode& node) {
  const Value y = ImportChannelwise(node);
  Values results = node.inputs;
  results[0] = y;
  return results;
}

// Files from Caffe have a fourth input, by which the statistics are divided.
Value ImportBatchNorm(const MsNode& node) {
  const Value divisor =
      node.optional_input(3) ? OnlyElement(node.input(3), node.input(1).dtype()) : Scalar(node.input(1).dtype(), 1);
  const Value factor = Select(Equal(divisor, 0), divisor, 1 / divisor);
  return Emit(PrimType_BatchNorm,
              {node.input(0), Reshape(node.input(1), {-1}) * factor, Reshape(node.input(2), {-1}) * factor},
              node.SharedAttributes(PrimType_BatchNorm));
}

// These two alone are channels-first.
Value ImportGroupNorm(const MsNode& node) {
  const Attributes attributes{{nnacl::kGroups, node.Int("num_groups")}, {nnacl::kEpsilon, node.Float("epsilon")}};
  return ChannelsFirst(Emit(PrimType_GroupNormFusion,
                            {ChannelsLast(node.input(0)), node.optional_input(1), node.optional_input(2)}, attributes));
}

Value ImportInstanceNorm(const MsNode& node) {
  MsNode moved = node;
  moved.inputs[0] = ChannelsLast(node.input(0));
  return ChannelsFirst(ImportChannelwise(moved));
}

Values ImportLayerNorm(const MsNode& node) {
  Value y = Emit(PrimType_LayerNormFusion, {node.input(0)},
                 {{nnacl::kAxis, node.Int("begin_norm_axis")}, {nnacl::kEpsilon, node.Float("epsilon")}});
  if (node.optional_input(1)) y = y * node.input(1);
  if (node.optional_input(2)) y = y + node.input(2);
  if (node.output_count() < 3 || !y.has_rank()) return {y};
  const Moments moments(node.input(0), AxisRange(y.axis(node.Int("begin_norm_axis")), y.rank()));
  return {y, moments.mean, moments.variance};
}

Value ImportLrn(const MsNode& node) {
  const int64_t size = 2 * std::clamp<int64_t>(node.Int("depth_radius"), -1, nnacl::kMaxElements) + 1;
  return Emit(PrimType_LRN, node.inputs,
              {{nnacl::kLrnSize, size},
               {nnacl::kLrnBias, node.Float("bias")},
               {nnacl::kLrnGain, node.Float("alpha") * static_cast<double>(size)},
               {nnacl::kLrnPower, node.Float("beta")}});
}

Value ImportPRelu(const MsNode& node) {
  return Emit(PrimType_PReLUFusion, {node.input(0), Reshape(node.input(1), {-1})});
}

// The table may come in pieces, and the ids are last.
Value ImportEmbedding(const MsNode& node) {
  const Value& ids = node.input(std::max<size_t>(node.inputs.size(), 2) - 1);
  return Emit(node.type(), {Concat({node.inputs.begin(), node.inputs.end() - 1}, 0), ids},
              node.SharedAttributes(node.type()));
}

// The operands are ONNX's, with the first states before the lengths: x, W, R, B, h, and c or the lengths.
Values ImportRecurrent(const MsNode& node) {
  const bool is_lstm = node.type() == PrimType_LSTM;
  if (node.inputs.size() < 5) Unsupported("its weights are in one piece; export the model through ONNX");
  if (is_lstm && (node.Float("zoneout_cell") != 0 || node.Float("zoneout_hidden") != 0 || node.Int("proj_size") != 0))
    Unsupported("it has zoneout or a projection");
  std::array<Values, 3> parts;
  for (int direction = 0; direction < (node.Flag("bidirectional") ? 2 : 1); ++direction) {
    const auto own = [&](size_t input) { return Gather(node.input(input), direction); };
    const Value bias = Reduce(ReduceMode::kSum, Reshape(own(3), {2, -1}), {0});
    Values inputs{Emit(PrimType_FullConnection, {node.input(0), own(1), bias}), own(2), is_lstm ? own(4) : Value(),
                  own(is_lstm ? 5 : 4)};
    if (!is_lstm) inputs.push_back(node.optional_input(5));
    const Values results = EmitMany(node.type(), inputs, {{nnacl::kReverse, direction == 1}}, is_lstm ? 3 : 2);
    for (size_t i = 0; i < results.size(); ++i) parts[i].push_back(Unsqueeze(results[i], {i == 0 ? 1 : 0}));
  }
  return {Concat(parts[0], 1), Concat(parts[1], 0), is_lstm ? Concat(parts[2], 0) : Value()};
}

constexpr const char* kPoolFields = "kernel_size strides pad pad_mode round_mode format global activation_type";

const Importers kLayersImporters{
    {PrimType_AdderFusion,
     "format kernel_size stride dilation pad_mode pad_list group in_channel out_channel activation_type", ImportConv},
    {PrimType_Affine, "context output_dim activation_type transpose_a transpose_b", ImportAffine},
    {PrimType_AvgPoolFusion, kPoolFields, ImportPool},
    {PrimType_BatchNorm, "epsilon", ImportBatchNorm},
    {PrimType_BiasAdd, "", ImportChannelwise},
    {PrimType_Conv2DFusion, kConvFields, ImportConv},
    {PrimType_Conv2dTransposeFusion, kConvTransposeFields, ImportConvTranspose},
    {PrimType_EmbeddingLookupFusion, "max_norm", ImportEmbedding},
    {PrimType_FullConnection, "has_bias use_axis axis activation_type", ImportFullConnection},
    {PrimType_FusedBatchNorm, kFusedBatchNormFields, ImportFusedBatchNorm},
    {PrimType_GRU, "bidirectional", ImportRecurrent},
    {PrimType_GroupNormFusion, "num_groups epsilon=1e-5", ImportGroupNorm},
    {PrimType_InstanceNorm, "epsilon", ImportInstanceNorm},
    {PrimType_L2NormalizeFusion, "axis epsilon activation_type", ImportActivated},
    {PrimType_LRN, "depth_radius bias alpha beta", ImportLrn},
    {PrimType_LSTM,
     "bidirectional has_bias input_size hidden_size num_layers num_directions dropout zoneout_cell zoneout_hidden "
     "proj_size",
     ImportRecurrent},
    {PrimType_LayerNormFusion, "begin_norm_axis epsilon=1e-5", ImportLayerNorm},
    {PrimType_LpNormalization, "axis p"},
    {PrimType_MatMulFusion, "transpose_a transpose_b activation_type", ImportMatMul},
    {PrimType_MaxPoolFusion, kPoolFields, ImportPool},
    {PrimType_PReLUFusion, "", ImportPRelu},
    {PrimType_ScaleFusion, "axis activation_type", ImportActivated},
    {PrimType_Splice, "context forward_indexes output_dim"},
};

}  // namespace

Attributes WindowOf(const MsNode& node, std::string_view strides, const Integers& pads) {
  enum PadMode { kExplicit, kSame, kValid };
  const int mode = node.Choice("pad_mode");
  Attributes window{{nnacl::kStrides, node.Ints(strides)}};
  if (mode == kSame) window.Set({nnacl::kPadMode, nnacl::PadMode::kSameUpper});
  if (mode == kExplicit && !pads.empty()) {
    if (pads.size() != 4) Fail("its padding is not for the top, the bottom, the left and the right");
    window.Set({nnacl::kPads, {pads[0], pads[2], pads[1], pads[3]}});
  }
  return window;
}

int64_t GroupsOf(const MsNode& node) { return std::max<int64_t>(node.Int("group"), 1); }

Attributes ConvWindowOf(const MsNode& node) {
  return WindowOf(node, "stride", node.Ints("pad_list"))
      .With({{nnacl::kDilations, node.Ints("dilation")}, {nnacl::kGroups, GroupsOf(node)}});
}

}  // namespace linnet::converter::ms
