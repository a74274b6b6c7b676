// Convolutions. ONNX has the channels first, so each is a channels-last primitive between two transposes.
#include "converter/import/onnx/ops/fused_activation.h"
#include "converter/import/onnx/ops/window.h"
#include "converter/ir/formulas.h"
#include "converter/ir/shorthand.h"

namespace linnet::converter {
namespace {

int64_t GroupsOf(OnnxNode& node) {
  const int64_t groups = node.Int("group", 1);
  if (groups < 1) Fail("group is ", groups, ", but must be positive");
  return groups;
}

Value ImportConv(OnnxNode& node) { return Convolve(node, node.input(0), ConvWeight(node), node.optional_input(2)); }

Value ImportFusedConv(OnnxNode& node) {
  const Value y = ImportConv(node), residual = node.optional_input(3);
  return FusedActivation(node.String("activation", ""), node.Floats("activation_params"), residual ? y + residual : y);
}

// From ONNX's [C, O / groups, kernel...] to [O, kernel..., C / groups].
Value TransposedWeight(const Value& weight, int64_t groups) {
  const Value depth = SizeOf(weight, 0) / groups, filters = SizeOf(weight, 1);
  const Value grouped = Transpose(Reshape(weight, {groups, depth, filters, -1}), {0, 2, 3, 1});
  return Reshape(grouped, {filters * groups, ShapeOf(weight, 2), depth});
}

Value ImportConvTranspose(OnnxNode& node) {
  const Value weight = ConvWeight(node), x = WithRank(node.input(0), weight.rank());
  const int64_t groups = GroupsOf(node);
  Integers size = node.Ints("output_shape");
  if (std::ssize(size) == x.rank()) size.erase(size.begin(), size.begin() + 2);
  const Attributes attributes = OnnxWindow(node, x.rank() - 2)
                                    .attributes()
                                    .With({{nnacl::kGroups, groups},
                                           {nnacl::kOutputPadding, node.Ints("output_padding")},
                                           {nnacl::kOutputSize, size}});
  return ChannelsFirst(Emit(PrimType_Conv2dTransposeFusion,
                            {ChannelsLast(x), TransposedWeight(weight, groups), node.optional_input(2)}, attributes));
}

// Convolves each channel of x [N, C, L] with its own weight [C, 1, K].
Value DepthwiseConv(const Value& x, const Value& weight, const Value& bias) {
  if (const std::optional<int64_t> channels = weight.static_dim(0)) {
    return ChannelsFirst(
        Emit(PrimType_Conv2DFusion, {ChannelsLast(x), ChannelsLast(weight), bias}, {{nnacl::kGroups, *channels}}));
  }
  // The primitive needs a fixed number of groups.
  const Value taps = Unsqueeze(Range(0, SizeOf(x, 2) - SizeOf(weight, 2) + 1), {1}) + Range(0, SizeOf(weight, 2));
  const Value sums = Reduce(nnacl::ReduceMode::kSum, Gather(x, taps, 2) * weight, {3});
  return bias ? sums + Unsqueeze(bias, {1}) : sums;
}

Values ImportCausalConvWithState(OnnxNode& node) {
  const Value x = WithRank(node.input(0), 3), weight = WithRank(node.input(1), 3), past = node.optional_input(3);
  const Value history = past ? past : Expand(Scalar(x.dtype(), 0), {ShapeOf(x, 0, 2), SizeOf(weight, 2) - 1});
  const Value padded = Concat({history, x}, 2), bias = node.optional_input(2);
  Value y = DepthwiseConv(Widened(padded), Widened(weight), bias ? Widened(bias) : bias);
  if (node.Choice("activation", "none silu swish") != 0) y = Activate(y, {nnacl::ActivationKind::kSwish, 1});
  return {Cast(y, x.dtype()), Slice(padded, SizeOf(x, 2), {INT64_MAX}, {2})};
}

const Importers kConvImporters{"",
                               {
                                   {"CausalConvWithState", ImportCausalConvWithState},
                                   {"Conv", ImportConv},
                                   {"ConvTranspose", ImportConvTranspose},
                               }};
const Importers kConvMicrosoftImporters{"com.microsoft", {{"FusedConv", ImportFusedConv}}};

}  // namespace

Attributes ConvAttributes(OnnxNode& node, const Value& weight) {
  return OnnxWindow(node, weight.rank() - 2).attributes().With({{nnacl::kGroups, GroupsOf(node)}});
}

Value Convolve(OnnxNode& node, const Value& x, const Value& weight, const Value& bias) {
  return ChannelsFirst(Emit(PrimType_Conv2DFusion,
                            {ChannelsLast(WithRank(x, weight.rank())), ChannelsLast(weight), bias},
                            ConvAttributes(node, weight)));
}

}  // namespace linnet::converter
