// A pointwise convolution mixes channels, and a resampling mixes pixels with weights that add up to 1. So they commute,
// bias included.
#include "converter/passes/axes.h"
#include "converter/passes/passes.h"
#include "converter/passes/windows.h"
#include "nnacl/ops/vision/resize.h"

namespace linnet::converter {
namespace {

bool Upsamples(const Node& resize) {
  if (resize.input(1) || resize.Get(nnacl::kCoordinates) == nnacl::Coordinates::kTfHalfPixelForNn) return false;
  const Value &x = resize.input(0), &y = resize.output(), &scales = resize.input(2);
  if (!x.static_dim(-1) || y.dim(-1) != x.dim(-1) || (scales && !scales.is_constant())) return false;
  if (scales) return scales.numbers().back() == 1 && std::ranges::min(scales.numbers()) >= 1;
  // Sizes that vary cannot be compared. Segmentation nets give those to enlarge a map to the size of another.
  const Dim growth = Product(y.shape()) - Product(x.shape());
  return growth.is_static() ? growth.value() > 0 : !y.static_dim(1);
}

Value MixBeforeUpsampling(const Node& node) {
  const Node* resize = IsPointwise(node) && MadeBy(node.output(), node.type) && HasOneUse(node.input(0))
                           ? MadeBy(node.input(0), PrimType_Resize)
                           : nullptr;
  if (!resize || !Upsamples(*resize)) return {};
  // With more channels to resample, the swap might not pay.
  const std::optional<int64_t> channels = node.output().static_dim(-1);
  if (!channels || *channels > node.input(0).dim(-1).value()) return {};
  const Value& sizes = resize->input(3);
  const Value new_sizes = sizes ? IntVector{Slice(sizes, {0}, {-1}), *channels}.value : sizes;
  return RebuildWith(*resize, {{0, RebuildWith(node, {{0, resize->input(0)}})}, {3, new_sizes}});
}

Value MixAfterAveraging(const Node& node) {
  if (node.type != PrimType_AvgPoolFusion || !HasOneUse(node.input(0))) return {};
  const Node* layer = MadeBy(node.input(0), PrimType_Conv2DFusion);
  const int rank = node.output().rank() - 2;
  const Integers ones(rank, 1);
  if (!layer || !IsPointwise(*layer) || WindowList(node, nnacl::kStrides, rank, 1) == ones) return {};
  // Padding that counts, or a window with nothing but padding, would dilute the bias.
  const Integers pads = WindowList(node, nnacl::kPads, 2 * rank, 0);
  const int64_t widest_pad = std::ranges::max(pads);
  const bool is_padded = widest_pad > 0 || node.Get(nnacl::kPadMode) != nnacl::PadMode::kExplicit;
  if (is_padded && (node.Get(nnacl::kCountPadding) || WindowList(node, nnacl::kDilations, rank, 1) != ones)) return {};
  if (widest_pad >= std::ranges::min(WindowList(node, nnacl::kKernel, rank, 1))) return {};
  return RebuildWith(*layer, {{0, RebuildWith(node, {{0, layer->input(0)}})}});
}

}  // namespace

void MixAtLowResolution(Graph& graph) { Rewrite(graph, {MixBeforeUpsampling, MixAfterAveraging}); }

}  // namespace linnet::converter
