// Chooses how convolutions, pools and fully connected steps run: by Winograd, as a chain, or as one layer.
#include "runtime/native/chain.h"
#include "runtime/native/winograd.h"

namespace linnet::native {
namespace {

bool Slides(const nnacl::Call& call, const Geometry& geometry) {
  return call.type() == PrimType_Conv2DFusion ? geometry.is_depthwise() : call.type() != PrimType_FullConnection;
}

// Empty unless the step can be a layer.
std::optional<Geometry> LayerGeometry(const nnacl::Call& call) {
  const bool has_weights = call.type() == PrimType_Conv2DFusion || call.type() == PrimType_FullConnection;
  const bool pools =
      call.type() == PrimType_AvgPoolFusion || (call.type() == PrimType_MaxPoolFusion && !call.optional_output(1));
  if (has_weights ? call.input(1).format_ != Format_Panels || call.input(1).count() == 0 : !pools) return std::nullopt;
  return call.input(0).dtype() == DataType_Float32 ? GeometryOf(call) : std::nullopt;
}

std::unique_ptr<Layer> MakeLayer(const Step& step, const Geometry& geometry, const Target& target) {
  return (Slides(step.call(), geometry) ? MakeSlideLayer : MakeGemmLayer)(step, geometry, target);
}

// The layer of `step`, if that alone reads the output of `writer`, and if that is too large to stay in L2 anyway.
std::unique_ptr<Layer> MakeFollower(const Layer& writer, const Step& step, const Target& target) {
  const Tensor* between = writer.step.outputs[0];
  if (writer.step.last_reader != step.index || step.inputs[0] != between || writer.epilogue.needs_output())
    return nullptr;
  if (std::ranges::count(step.writers, writer.step.index) != 1) return nullptr;
  if (between->count() * kFloatSize <= target.caches.l2 / 4) return nullptr;
  const std::optional<Geometry> geometry = LayerGeometry(step.call());
  if (!geometry || PaysToUseWinograd(*geometry, target)) return nullptr;
  const Geometry& before = writer.geometry;
  if (geometry->batch != before.batch || geometry->y.input != before.y.output || geometry->x.input != before.x.output)
    return nullptr;
  std::unique_ptr<Layer> layer = MakeLayer(step, *geometry, target);
  return layer->can_read_ring ? std::move(layer) : nullptr;
}

std::unique_ptr<Kernel> BindLayers(std::span<const Step> steps, const Target& target) {
  const std::optional<Geometry> geometry = LayerGeometry(steps[0].call());
  if (!geometry) return nullptr;
  if (PaysToUseWinograd(*geometry, target) && nnacl::IsContiguous(*steps[0].inputs[0]))
    return MakeWinograd(steps[0], *geometry, target);

  std::vector<std::unique_ptr<Layer>> layers;
  layers.push_back(MakeLayer(steps[0], *geometry, target));
  size_t narrowest = 0;
  while (layers.size() < steps.size()) {
    std::unique_ptr<Layer> follower = MakeFollower(*layers.back(), steps[layers.size()], target);
    if (!follower) break;
    layers.push_back(std::move(follower));
    if (layers.size() > kLongestChain || !ChainsWell(layers, target)) {
      // The chain has to be cut somewhere, and the tensor at the cut goes to memory.
      layers.resize(narrowest + 1);
      break;
    }
    if (steps[layers.size() - 1].outputs[0]->count() <= steps[narrowest].outputs[0]->count())
      narrowest = layers.size() - 1;
  }
  if (layers.size() == 1) layers[0] = MakeLayer(steps[0], Flattened(*geometry), target);
  return MakeChain(std::move(layers), target);
}

// A slice of channels costs nothing to follow. Nor does a planar image, as long as a tile's lines stay in L1.
bool TakesStridedImage(const nnacl::Call& call, size_t input) {
  const std::optional<Geometry> geometry = input == 0 ? LayerGeometry(call) : std::nullopt;
  if (!geometry) return false;
  if (Slides(call, *geometry)) return geometry->strides.channel == 1;
  constexpr int64_t kFewChannels = 8, kSmallImage = 4 << 10;
  if (geometry->in_channels <= kFewChannels || call.input(0).count() <= kSmallImage) return true;
  return geometry->strides.channel == 1 && !FitsWinograd(*geometry);
}

LINNET_KERNEL(kNative, Conv2DFusion, DataType_Float32, Format_Panels, BindLayers, TakesStridedImage);
LINNET_KERNEL(kNative, FullConnection, DataType_Float32, Format_Panels, BindLayers, TakesStridedImage);
LINNET_KERNEL(kNative, MaxPoolFusion, DataType_Float32, Format_Plain, BindLayers, TakesStridedImage);
LINNET_KERNEL(kNative, AvgPoolFusion, DataType_Float32, Format_Plain, BindLayers, TakesStridedImage);

}  // namespace
}  // namespace linnet::native
