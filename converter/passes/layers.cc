// Gives each linear layer the primitive that has the best kernels.
#include "converter/ir/shorthand.h"
#include "converter/passes/axes.h"
#include "converter/passes/passes.h"
#include "converter/passes/quantized/int8.h"
#include "converter/passes/transposed.h"
#include "converter/passes/windows.h"
#include "nnacl/ops/common/attributes.h"
#include "nnacl/ops/nn/linear.h"

namespace linnet::converter {
namespace {

// A constant that is one matrix, whatever axes of size 1 stand before it, without those axes.
Value AsMatrix(const Value& operand, const Value& other) {
  if (!operand.is_constant() || operand.rank() < 2 || operand.rank() > std::max(other.rank(), 2)) return {};
  const Sizes matrix(operand.shape().end() - 2, operand.shape().end());
  return Product(matrix) != 0 && Product(matrix) == Product(operand.shape()) ? Reshaped(operand, matrix) : Value();
}

Value ProductWithConstant(const Node& node) {
  if (node.type != PrimType_MatMulFusion || !IsFloat(node.output().dtype())) return {};
  const Value &a = node.input(0), &b = node.input(1);
  if (const Value weight = AsMatrix(b, a)) return Emit(PrimType_FullConnection, {a, Transpose(weight, {1, 0})});
  const Value weight = b.rank() >= 2 ? AsMatrix(a, b) : Value();
  if (!weight) return {};
  return TransposedMatrices(Emit(PrimType_FullConnection, {TransposedMatrices(b), weight}));
}

// Whether the indices [taps, places] are those of a sliding window. If so, this adds its stride and dilation.
bool ReadWindow(const Node& gather, int axis, Integers& strides, Integers& dilations) {
  const Value& indices = gather.input(1);
  if (gather.Get(nnacl::kAxis) != axis || !indices.is_constant() || indices.rank() != 2) return false;
  const Integers places = indices.integers();
  const int64_t count = indices.dim(1).value(), size = gather.input(0).static_dim(axis).value_or(0);
  if (places.empty() || std::ranges::min(places) != 0 || std::ranges::max(places) >= size) return false;
  strides.push_back(count > 1 ? places[1] : 1);
  dilations.push_back(std::ssize(places) > count ? places[count] : 1);
  for (int64_t i = 0; i < std::ssize(places); ++i) {
    if (places[i] != i / count * dilations.back() + i % count * strides.back()) return false;
  }
  return strides.back() > 0 && dilations.back() > 0;
}

// PyTorch's Unfold gathers the taps of each window into channels. A pointwise convolution of those is a plain one.
Value UnfoldAsConv(const Node& node) {
  const Node* channels_last = IsPointwise(node) ? MadeBy(node.input(0), PrimType_Transpose) : nullptr;
  if (!channels_last || PermOf(*channels_last) != Integers{0, 2, 3, 1}) return {};
  Value taps = channels_last->input(0);
  for (int i = 0; i < 2 && IsReshape(taps->producer); ++i) taps = taps->producer->input(0);
  const Node* taps_first = MadeBy(taps, PrimType_Transpose);
  const Node* across = taps_first ? MadeBy(taps_first->input(0), PrimType_Gather) : nullptr;
  const Node* down = across ? MadeBy(across->input(0), PrimType_Gather) : nullptr;
  Integers strides, dilations;
  if (!down || down->input(0).rank() != 4 || PermOf(*taps_first) != Integers{0, 1, 2, 4, 3, 5} ||
      !ReadWindow(*down, 2, strides, dilations) || !ReadWindow(*across, 4, strides, dilations)) {
    return {};
  }
  const Value& weight = node.input(1);
  const Sizes kernel{weight.dim(0), taps.dim(1), taps.dim(2), taps.dim(3)};
  if (!StaticValues(kernel) || Product(kernel) != Product(weight.shape())) return {};
  const Value y = RebuildWith(node, {{0, ChannelsLast(down->input(0))}, {1, ChannelsLast(Reshaped(weight, kernel))}},
                              {{nnacl::kStrides, strides}, {nnacl::kDilations, dilations}});
  return y.dim(1) == taps.dim(4) && y.dim(2) == taps.dim(5) && y.shape() == node.output().shape() ? y : Value();
}

// Which pixel of each 2 x 2 block of `image` [N, C, H, W] two slices have picked, in row-major order.
std::optional<int64_t> PhaseOf(Value part, Value& image) {
  int64_t phase = 0, axes = 0;
  for (int slices = 0; slices < 2; ++slices) {
    const std::optional<Cut> cut = CutOf(part);
    if (!cut || cut->axis < 2 || cut->range.step != 2 || cut->range.first > 1 ||
        cut->source.dim(cut->axis) != 2 * cut->range.count)
      return std::nullopt;
    phase += cut->range.first * (cut->axis == 2 ? 2 : 1);
    axes += cut->axis;
    part = cut->source;
  }
  if (axes != 2 + 3 || (image && image != part)) return std::nullopt;
  image = part;
  return phase;
}

// YOLO's Focus layer stacks the four pixels of each block as channels, and convolves those. That is one convolution of
// twice the size and stride.
Value FocusAsConv(const Node& node) {
  if (node.type != PrimType_Conv2DFusion || node.output().rank() != 4 || node.Get(nnacl::kGroups) != 1) return {};
  const Node* channels_last = MadeBy(node.input(0), PrimType_Transpose);
  const Node* stack = channels_last ? MadeBy(channels_last->input(0), PrimType_Concat) : nullptr;
  const Value& weight = node.input(nnacl::kLayerWeight);
  if (!stack || stack->inputs().size() != 4 || stack->output().axis(stack->Get(nnacl::kAxis)) != 1 ||
      PermOf(*channels_last) != Integers{0, 2, 3, 1} || !weight.is_constant() ||
      node.Get(nnacl::kPadMode) != nnacl::PadMode::kExplicit ||
      WindowList(node, nnacl::kDilations, 2, 1) != Integers{1, 1})
    return {};
  Value image;
  Integers parts(4, -1);
  for (int64_t i = 0; i < 4; ++i) {
    const std::optional<int64_t> phase = PhaseOf(stack->input(i), image);
    if (!phase || std::exchange(parts[*phase], i) >= 0) return {};
  }
  const Integers shape = weight.static_shape().value_or(Integers(4));
  const int64_t filters = shape[0], height = shape[1], width = shape[2], channels = shape[3] / 4;
  if (image.dim(1) != channels || shape[3] % 4 != 0) return {};
  const Value phases = Gather(Reshaped(weight, {filters, height, width, 4, channels}), Constant(parts), 3);
  const Value taps = Transpose(Reshaped(phases, {filters, height, width, 2, 2, channels}), {0, 1, 3, 2, 4, 5});
  const auto doubled = [](Integers sizes) {
    for (int64_t& size : sizes) size *= 2;
    return sizes;
  };
  return RebuildWith(
      node,
      {{0, ChannelsLast(image)}, {nnacl::kLayerWeight, Reshaped(taps, {filters, 2 * height, 2 * width, channels})}},
      {{nnacl::kStrides, doubled(WindowList(node, nnacl::kStrides, 2, 1))},
       {nnacl::kPads, doubled(WindowList(node, nnacl::kPads, 4, 0))}});
}

// One filter, as for a mask, would leave all lanes but one idle. Filtering each channel by itself fills them.
Value FilterThenAdd(const Node& node) {
  if (node.type != PrimType_Conv2DFusion || node.Get(nnacl::kGroups) != 1) return {};
  const Value& weight = node.input(nnacl::kLayerWeight);
  // The depthwise kernels keep a window of up to 5 x 5 in registers.
  constexpr int64_t kMinChannels = 4, kMaxTaps = 25;
  const Node* source = node.input(0)->producer;
  if (!weight.is_constant() || weight->derivation || weight.dtype() != DataType_Float32 || weight.rank() > 4 ||
      weight.dim(0) != 1 || (source && source->type == PrimType_Dequantize))
    return {};
  const int64_t channels = weight.dim(-1).value(), taps = weight.tensor().count() / std::max<int64_t>(channels, 1);
  if (channels < kMinChannels || taps < 2 || taps > kMaxTaps) return {};
  const Value by_channel = Transpose(weight, weight.rank() == 4 ? Integers{3, 1, 2, 0} : Integers{2, 1, 0});
  Integers pointwise(weight.rank(), 1);
  pointwise.back() = channels;
  const Value filtered =
      RebuildWith(node, {{nnacl::kLayerWeight, by_channel}, {nnacl::kLayerBias, {}}, {nnacl::kLayerResidual, {}}},
                  {{nnacl::kGroups, channels}, {nnacl::kActivation, nnacl::ActivationKind::kNone}});
  return Emit(PrimType_Conv2DFusion,
              {filtered, Expand(Scalar(DataType_Float32, 1), pointwise), node.input(nnacl::kLayerBias),
               node.input(nnacl::kLayerResidual)},
              AttributesOf(ActivationOf(node)));
}

// So would a few filters for each channel, as with Keras's depth multiplier. With each channel repeated for its
// filters, the layer is a plain depthwise one.
Value RepeatForFilters(const Node& node) {
  if ((node.type != PrimType_Conv2DFusion && node.type != PrimType_QuantizedConv) || node.Get(nnacl::kGroups) == 1)
    return {};
  const Value &x = node.input(0), &weight = node.input(nnacl::kLayerWeight);
  constexpr int64_t kMaxMultiplier = 8;
  const int64_t filters = weight.static_dim(0).value_or(0), multiplier = filters / node.Get(nnacl::kGroups);
  if (weight.static_dim(-1) != 1 || multiplier < 2 || multiplier > kMaxMultiplier || x.rank() >= nnacl::kMaxRank)
    return {};
  Integers merged(x.rank(), 0);
  merged.back() = filters;
  const auto repeat = [&](const Value& channels) {
    return Reshape(Expand(Unsqueeze(channels, {-1}), {multiplier}), merged);
  };
  // Integers are fewer bytes to repeat.
  const Node* dequantize = MadeBy(x, PrimType_Dequantize);
  const Value repeated = dequantize && IsPerTensor(*dequantize)
                             ? RebuildWith(*dequantize, {{0, repeat(dequantize->input(0))}})
                             : repeat(x);
  return RebuildWith(node, {{0, repeated}}, {{nnacl::kGroups, filters}});
}

// The maximum of a large window is that of its rows' maxima. Of equal elements, the first still wins. A pool
// that reads a Dequantize stays whole, since it shares a call with it.
Value PoolRowsFirst(const Node& node) {
  if (node.type != PrimType_MaxPoolFusion || node.outputs.size() > 1 || node.output().rank() != 4 ||
      WindowList(node, nnacl::kStrides, 2, 1) != Integers{1, 1} || MadeBy(node.input(0), PrimType_Dequantize))
    return {};
  constexpr int64_t kMinSide = 5;
  const Integers kernel = WindowList(node, nnacl::kKernel, 2, 1), pads = WindowList(node, nnacl::kPads, 4, 0);
  if (std::ranges::min(kernel) < kMinSide) return {};
  const Value rows = RebuildWith(
      node, {}, {{nnacl::kKernel, Integers{1, kernel[1]}}, {nnacl::kPads, Integers{0, pads[1], 0, pads[3]}}});
  return RebuildWith(node, {{0, rows}},
                     {{nnacl::kKernel, Integers{kernel[0], 1}}, {nnacl::kPads, Integers{pads[0], 0, pads[2], 0}}});
}

}  // namespace

void SpreadSingleFilters(Graph& graph) { Rewrite(graph, {FilterThenAdd}); }

void SimplifyWindows(Graph& graph) { Rewrite(graph, {RepeatForFilters, PoolRowsFirst}); }

void ChooseLayers(Graph& graph) {
  Rewrite(graph, {ProductWithConstant, TransposedConvAsConv, UnfoldAsConv, FocusAsConv});
}

}  // namespace linnet::converter
