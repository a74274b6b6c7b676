#include "converter/passes/transposed.h"

#include <numeric>

#include "converter/ir/operands.h"
#include "converter/ir/shorthand.h"
#include "converter/passes/passes.h"
#include "converter/passes/windows.h"
#include "nnacl/ops/common/attributes.h"

namespace linnet::converter {
namespace {

bool HasKnownWindow(const Node& node) {
  return node.type == PrimType_Conv2dTransposeFusion && node.input(1).is_constant() &&
         node.input(1).tensor().count() > 0 && node.Get(nnacl::kOutputSize).empty() &&
         node.Get(nnacl::kPadMode) == nnacl::PadMode::kExplicit;
}

// What it crops from its whole result, at the start of each axis and then at the end. A negative crop extends.
Integers CropsOf(const Node& node, int rank) {
  Integers crops = WindowList(node, nnacl::kPads, 2 * rank, 0);
  const Integers extra = WindowList(node, nnacl::kOutputPadding, rank, 0);
  for (int i = 0; i < rank; ++i) crops[rank + i] -= extra[i];
  return crops;
}

Integers SpatialAxes(int rank) {
  Integers axes(rank);
  std::iota(axes.begin(), axes.end(), 1);
  return axes;
}

// The node with a stride of 1 and these taps. What it crops becomes less padding, and beyond that a crop of the input.
Value ConvolveReversed(const Node& node, const Value& taps, const Integers& crops) {
  const int rank = taps.rank() - 2;
  const Integers dilations = WindowList(node, nnacl::kDilations, rank, 1), axes = SpatialAxes(rank);
  Integers pads(2 * rank), starts(rank), ends(rank);
  bool crops_input = false;
  for (int i = 0; i < rank; ++i) {
    const int64_t reach = (taps.dim(i + 1).value() - 1) * dilations[i];
    const int64_t before = reach - crops[i], after = reach - crops[rank + i];
    // A crop may reach into what would be the padding of the other end, unless the input is longer than the crop.
    const int64_t size = node.input(0).static_dim(i + 1).value_or(0);
    if (std::min(before, after) < 0 && std::max(before, after) > 0 && size + std::min(before, after) <= 0) return {};
    pads[i] = std::max<int64_t>(before, 0);
    pads[rank + i] = std::max<int64_t>(after, 0);
    starts[i] = pads[i] - before;
    ends[i] = after < 0 ? after : INT64_MAX;
    crops_input = crops_input || before < 0 || after < 0;
  }
  const Value reversed = Slice(taps, Integers(rank, -1), Integers(rank, INT64_MIN), axes, Integers(rank, -1));
  return Emit(
      PrimType_Conv2DFusion,
      {crops_input ? Slice(node.input(0), starts, ends, axes) : node.input(0), reversed, node.input(2)},
      AttributesOf(ActivationOf(node))
          .With({{nnacl::kDilations, dilations}, {nnacl::kPads, pads}, {nnacl::kGroups, node.Get(nnacl::kGroups)}}));
}

// From the places of a patch among the channels, to an image that is `height` and `width` times as large.
Value Unpatched(const Value& patches, int64_t height, int64_t width, int64_t filters) {
  const Value rows =
      Transpose(ReshapeExactly(patches, {ShapeOf(patches, 0, 3), height, width * filters}), {0, 1, 3, 2, 4});
  return ReshapeExactly(rows, {SizeOf(patches, 0), SizeOf(patches, 1) * height, SizeOf(patches, 2) * width, filters});
}

// Where the kernel is as large as the stride, each pixel becomes a patch of its own. One pointwise convolution then
// computes all taps, with nothing to add up.
Value TransposedConvAsPatches(const Node& node) {
  if (node.type != PrimType_Conv2dTransposeFusion) return {};
  const Value &x = node.input(0), &weight = node.input(1), &bias = node.input(2);
  if (!weight.is_constant() || weight.rank() != 4 || weight.tensor().count() == 0 || (bias && !bias.is_constant()))
    return {};
  const int64_t filters = weight.dim(0).value(), height = weight.dim(1).value(), width = weight.dim(2).value();
  if (WindowList(node, nnacl::kStrides, 2, 1) != Integers{height, width} || node.Get(nnacl::kGroups) != 1 ||
      WindowList(node, nnacl::kDilations, 2, 1) != Integers{1, 1} || !node.Get(nnacl::kOutputSize).empty() ||
      WindowList(node, nnacl::kPads, 4, 0) != Integers(4, 0) ||
      WindowList(node, nnacl::kOutputPadding, 2, 0) != Integers(2, 0)) {
    return {};
  }
  const Value by_tap = Reshape(Transpose(weight, {1, 2, 0, 3}), {height * width * filters, 1, 1, -1});
  const Value patches = Emit(PrimType_Conv2DFusion, {x, by_tap, bias ? Concat(Values(height * width, bias), 0) : bias},
                             AttributesOf(ActivationOf(node)));
  return Unpatched(patches, height, width, filters);
}

// A few filters would leave most lanes idle, as in a vocoder's last layer. Their taps fill them, as long as the patches
// are not much larger than the input or the result.
Value ProductOfFewFilters(const Node& node) {
  if (!HasKnownWindow(node) || node.input(1).rank() > 4) return {};
  const Value& weight = node.input(1);
  constexpr int64_t kMaxFilters = 4, kMaxGrowth = 4;
  const int64_t filters = weight.dim(0).value(), channels = weight.dim(-1).value();
  const Integers strides = WindowList(node, nnacl::kStrides, weight.rank() - 2, 1);
  const int64_t results = std::reduce(strides.begin(), strides.end(), filters, std::multiplies());
  const bool pays =
      filters <= kMaxFilters && weight.tensor().count() / channels <= kMaxGrowth * std::max(channels, results);
  return pays ? TransposedConvAsProduct(node) : Value();
}

}  // namespace

Value TransposedConvAsConv(const Node& node) {
  if (!HasKnownWindow(node)) return {};
  const int rank = node.input(1).rank() - 2;
  if (WindowList(node, nnacl::kStrides, rank, 1) != Integers(rank, 1)) return {};
  return ConvolveReversed(node, node.input(1), CropsOf(node, rank));
}

Value TransposedConvAsPhases(const Node& node) {
  if (!HasKnownWindow(node) || node.input(1).rank() != 4) return {};
  const Value& weight = node.input(1);
  // Each phase fills up its last panel of filters, which must not make the file much larger.
  const int64_t filters = weight.dim(0).value();
  if (10 * nnacl::RoundUp(filters, nnacl::kPanelWidth) > 11 * filters) return {};
  const Integers strides = WindowList(node, nnacl::kStrides, 2, 1), crops = CropsOf(node, 2), axes = SpatialAxes(2);
  // Each phase takes a node.
  constexpr int64_t kMaxStride = 4;
  // The result has `growth` more outputs than the stride times the inputs.
  Integers growth(2), ends(2);
  for (int i = 0; i < 2; ++i) {
    const int64_t kernel = weight.dim(i + 1).value();
    if (strides[i] > std::min(kernel, kMaxStride) || WindowList(node, nnacl::kDilations, 2, 1)[i] != 1) return {};
    growth[i] = kernel - strides[i] - crops[i] - crops[2 + i];
    const int64_t surplus = (strides[i] - growth[i] % strides[i]) % strides[i];
    growth[i] += surplus;
    ends[i] = surplus > 0 ? -surplus : INT64_MAX;
  }
  Values phases;
  for (int64_t phase = 0; phase < strides[0] * strides[1]; ++phase) {
    Integers first_taps(2), own_crops(4);
    for (int i = 0; i < 2; ++i) {
      const int64_t place = (i == 0 ? phase / strides[1] : phase % strides[1]) + crops[i];
      first_taps[i] = place % strides[i];
      own_crops[i] = place / strides[i];
      const int64_t taps = nnacl::CeilDiv(weight.dim(i + 1).value() - first_taps[i], strides[i]);
      own_crops[2 + i] = taps - 1 - own_crops[i] - growth[i] / strides[i];
    }
    phases.push_back(
        ConvolveReversed(node, Slice(weight, first_taps, Integers(2, INT64_MAX), axes, strides), own_crops));
    if (!phases.back()) return {};
  }
  const Value y = Unpatched(Concat(phases, 3), strides[0], strides[1], filters);
  return ends == Integers(2, INT64_MAX) ? y : Slice(y, Integers(2, 0), ends, axes);
}

Value TransposedConvAsProduct(const Node& node) {
  if (!HasKnownWindow(node) || node.Get(nnacl::kGroups) != 1) return {};
  const Value &x = node.input(0), &weight = node.input(1), &bias = node.input(2);
  // Each tap of each quantised filter gets a scale and a sum of its own, which must not make the file much larger.
  constexpr int64_t kBytesPerColumn = 10, kFewBytes = 8 << 10;
  const int64_t count = weight.tensor().count();
  if (weight->encoding && count / weight.dim(-1).value() * kBytesPerColumn > count / 10 + kFewBytes) return {};
  const int rank = weight.rank() - 2;
  const Integers strides = WindowList(node, nnacl::kStrides, rank, 1), crops = CropsOf(node, rank),
                 dilations = WindowList(node, nnacl::kDilations, rank, 1),
                 extra = WindowList(node, nnacl::kOutputPadding, rank, 0);
  Integers kernel(rank), growth(rank);
  for (int i = 0; i < rank; ++i) {
    // Col2Im would expect one more patch.
    if (extra[i] >= strides[i]) return {};
    kernel[i] = weight.dim(i + 1).value();
    growth[i] = (kernel[i] - 1) * dilations[i] + 1 - strides[i] - crops[i] - crops[rank + i];
  }
  const Value taps = Reshape(MoveAxis(weight, 0, -2), {-1, SizeOf(weight, -1)});
  const Value sums =
      Emit(PrimType_Col2Im,
           {Emit(PrimType_FullConnection, {x, taps}), ShapeOf(x, 1, -1) * Constant(strides) + Constant(growth)},
           {{nnacl::kKernel, kernel},
            {nnacl::kStrides, strides},
            {nnacl::kDilations, dilations},
            {nnacl::kPads, WindowList(node, nnacl::kPads, 2 * rank, 0)}});
  if (bias) return Emit(PrimType_AddFusion, {sums, bias}, AttributesOf(ActivationOf(node)));
  return MadeBy(node.output(), node.type) ? sums : Activate(sums, ActivationOf(node));
}

void SpreadAsPatches(Graph& graph) { Rewrite(graph, {TransposedConvAsPatches, ProductOfFewFilters}); }

}  // namespace linnet::converter
