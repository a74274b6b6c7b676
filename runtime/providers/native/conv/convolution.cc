// Chooses how convolutions, pools and fully connected steps run: by Winograd, as a chain, or as one layer.
#include "nnacl/ops/nn/linear.h"
#include "runtime/providers/native/conv/chain.h"
#include "runtime/providers/native/conv/winograd.h"
#include "runtime/providers/native/gemm/sparsity.h"

namespace linnet::native::inline LINNET_ELEMENT {
namespace {

bool HasWeights(const nnacl::Call& call) {
  return call.type() == PrimType_Conv2DFusion || call.type() == PrimType_FullConnection;
}

// Empty unless the step can be a layer.
std::optional<Geometry> LayerGeometry(const nnacl::Call& call) {
  const bool pools =
      call.type() == PrimType_AvgPoolFusion || (call.type() == PrimType_MaxPoolFusion && !call.optional_output(1));
  if (HasWeights(call) ? call.input(1).format_ != Format_Panels || call.input(1).count() == 0 : !pools)
    return std::nullopt;
  const std::optional<Geometry> geometry = call.input(0).dtype() == kElementType ? GeometryOf(call) : std::nullopt;
  if (kElementSize != 2 || !geometry || call.type() == PrimType_MaxPoolFusion) return geometry;
  // Unlike the GEMM, the kernels for pools and narrow groups do not sum in blocks, and float16 drifts on a long sum.
  constexpr int64_t kMaxTerms = 64, kMaxNarrowGroup = 4;
  const int64_t group = pools ? 1 : geometry->group_channels();
  const bool is_narrow = pools || (group <= kMaxNarrowGroup && geometry->filters() == group);
  return is_narrow && geometry->taps() * group > kMaxTerms ? std::nullopt : geometry;
}

[[gnu::always_inline]] inline bool TakesWinograd(const Step& step, const Geometry& geometry, const Target& target) {
  return nnacl::Enabled(nnacl::Variant::kWinograd) && !NeedsGemm(step) && PaysToUseWinograd(step, geometry, target);
}

[[gnu::always_inline]] inline bool TakesWinograd1d(const Step& step, const Geometry& geometry, const Target& target) {
  return nnacl::Enabled(nnacl::Variant::kWinogradLine) && !NeedsGemm(step) && PaysToUseWinograd1d(geometry, target);
}

Layer MakeLayer(const Step& step, const Geometry& geometry, const Target& target) {
  if (geometry.strides.channel != 1 || NeedsGemm(step)) return MakeGemmLayer(step, geometry, target);
  if (!HasWeights(step.call()) || HasNarrowGroups(geometry, KernelsOf(target).lanes))
    return MakeWindowLayer(step, geometry);
  return IsMostlyPadding(geometry) && !SkipsZeros(step, geometry, target) ? MakeTapLayer(step, geometry)
                                                                          : MakeGemmLayer(step, geometry, target);
}

// Adds `step` to a chain. Where the two see the pixels between them as different images, the pointwise side gives way.
bool Extend(std::vector<Layer>& layers, const Step& step, const Target& target) {
  const std::optional<Geometry> own = LayerGeometry(step.call());
  if (!own || TakesWinograd(step, *own, target) || TakesWinograd1d(step, *own, target)) return false;
  const Geometry before = layers.back().geometry;
  const Geometry geometry = Reshaped(*own, before.batch, before.y.output, before.x.output).value_or(*own);
  const Layer follower = MakeLayer(step, geometry, target);
  if (!follower.can_read_ring) return false;
  if (geometry.batch != before.batch || geometry.y.input != before.y.output) {
    const auto reshaped = [&](const Layer& layer) {
      return Reshaped(layer.geometry, geometry.batch, geometry.y.input, geometry.x.input);
    };
    if (!std::ranges::all_of(layers, [&](const Layer& layer) { return reshaped(layer).has_value(); })) return false;
    for (Layer& layer : layers) layer = MakeLayer(*layer.step, *reshaped(layer), target);
  }
  layers.push_back(follower);
  return true;
}

std::unique_ptr<Kernel> BindLayers(std::span<const Step> steps, const Target& target) {
  const std::optional<Geometry> geometry = LayerGeometry(steps[0].call());
  if (!geometry) return nullptr;
  if (TakesWinograd(steps[0], *geometry, target) && geometry->is_even())
    return MakeWinograd(steps[0], *geometry, target);

  if (TakesWinograd1d(steps[0], *geometry, target)) return MakeWinograd1d(steps[0], *geometry, target);

  std::vector<Layer> layers = ChooseChain(MakeLayer(steps[0], *geometry, target), steps, target, Extend);
  if (layers.size() == 1) layers[0] = MakeLayer(steps[0], Flattened(*geometry), target);
  return MakeChain(layers, target);
}

// A slice of channels costs nothing to follow. Nor does a planar image, as long as a tile's lines stay in L1.
bool TakesStridedImage(const nnacl::Call& call, size_t input) {
  const std::optional<Geometry> geometry = input == 0 ? LayerGeometry(call) : std::nullopt;
  if (!geometry) return false;
  const bool follows_slice =
      geometry->strides.channel == 1 && (!HasWeights(call) || !FitsWinograd(*geometry) || geometry->is_even());
  if (!HasWeights(call) || geometry->groups > 1) return follows_slice;
  constexpr int64_t kFewChannels = 8, kSmallImage = 4 << 10;
  return follows_slice || geometry->in_channels <= kFewChannels || call.input(0).count() <= kSmallImage;
}

// Winograd's residual lies as its result does, and one that broadcasts is first spread over the result.
bool GivesStridedImage(const nnacl::Call& call) {
  const std::optional<Geometry> geometry = nnacl::Enabled(PrimType_Concat) ? LayerGeometry(call) : std::nullopt;
  if (!geometry || !HasWeights(call)) return geometry.has_value();
  const Tensor* residual = call.optional_input(nnacl::kLayerResidual);
  return !FitsWinograd1d(*geometry) &&
         (!residual || (!FitsWinograd(*geometry) && residual->count() == call.output().count()));
}

LINNET_KERNEL(Conv2DFusion, kElementType, Format_Panels, BindLayers, TakesStridedImage, GivesStridedImage);
LINNET_KERNEL(FullConnection, kElementType, Format_Panels, BindLayers, TakesStridedImage);
LINNET_KERNEL(MaxPoolFusion, kElementType, Format_Plain, BindLayers, TakesStridedImage, GivesStridedImage);
LINNET_KERNEL(AvgPoolFusion, kElementType, Format_Plain, BindLayers, TakesStridedImage, GivesStridedImage);

}  // namespace

std::unique_ptr<Driven<drivers::Chain>> MakeSingleLayer(const Step& step, const Target& target) {
  const std::optional<Geometry> geometry = LayerGeometry(step.call());
  return geometry ? MakeChain(std::array{MakeLayer(step, *geometry, target)}, target) : nullptr;
}

}  // namespace linnet::native::inline LINNET_ELEMENT
