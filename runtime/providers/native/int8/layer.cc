#include "runtime/providers/native/int8/layer.h"

#include "nnacl/core/panels.h"
#include "nnacl/ops/nn/linear.h"
#include "nnacl/ops/quantized/integer_layers.h"

namespace linnet::native::inline LINNET_ELEMENT {
namespace {

// Empty unless the step can be such a layer.
std::optional<Geometry> LayerGeometry(const nnacl::Call& call) {
  const bool fits = call.type() == PrimType_MaxPoolFusion
                        ? !call.optional_output(1)
                        : call.input(1).count() > 0 && nnacl::PanelBytes(call.input(1)) <= INT32_MAX;
  return fits ? GeometryOf(call) : std::nullopt;
}

Layer MakeLayer(const Step& step, const Geometry& geometry, const Target& target) {
  const nnacl::Call call = step.call();
  const bool is_depthwise = geometry.strides.channel == 1 && !call.optional_input(nnacl::kLayerResidual) &&
                            call.Get(nnacl::kStep) == 0 && call.output().dtype() != DataType_Int32 &&
                            geometry.taps() * geometry.group_channels() <= nnacl::kMaxExactProducts;
  const bool slides =
      call.type() == PrimType_MaxPoolFusion || (is_depthwise && HasNarrowGroups(geometry, KernelsOf(target).lanes));
  return {.step = &step, .geometry = geometry, .multiplies = !slides};
}

bool Extend(std::vector<Layer>& layers, const Step& step, const Target& target) {
  const nnacl::Call call = step.call();
  const bool is_layer = call.type() == PrimType_MaxPoolFusion ||
                        (call.type() == PrimType_QuantizedConv && call.input(1).format_ == Format_Panels);
  if (!is_layer || call.input(0).dtype() != DataType_UInt8) return false;
  const std::optional<Geometry> own = LayerGeometry(call);
  const Geometry& before = layers.back().geometry;
  if (!own || before.batch != 1 || own->y.input != before.y.output || own->x.input != before.x.output) return false;
  layers.push_back(MakeLayer(step, *own, target));
  return true;
}

std::unique_ptr<Kernel> BindLayer(std::span<const Step> steps, const Target& target) {
  const std::optional<Geometry> geometry = LayerGeometry(steps[0].call());
  if (!geometry) return nullptr;
  const std::vector<Layer> layers = ChooseChain(MakeLayer(steps[0], *geometry, target), steps, target, Extend);
  if (layers.size() > 1) return MakeInt8Chain(layers, target);
  if (layers[0].multiplies) return MakeInt8Gemm(steps[0], Flattened(*geometry), target);
  return MakeInt8Window(steps[0], *geometry, target);
}

// The first layer reads the planes of the caller's image.
bool TakesStridedImage(const nnacl::Call& call, size_t input) {
  const std::optional<Geometry> geometry = input == 0 ? LayerGeometry(call) : std::nullopt;
  return geometry &&
         (geometry->strides.channel == 1 || (geometry->groups == 1 && call.type() != PrimType_MaxPoolFusion));
}

// A residual lies as the result does.
bool GivesStridedImage(const nnacl::Call& call) {
  return nnacl::Enabled(PrimType_Concat) && !call.optional_input(nnacl::kLayerResidual) && LayerGeometry(call);
}

// Without a scale, a layer's type is that of its sums.
constexpr nnacl::TypeSet kLayerTypes = nnacl::SetOf(DataType_Float32, DataType_Int32);
LINNET_KERNEL(QuantizedConv, kLayerTypes, Format_Panels, BindLayer, TakesStridedImage, GivesStridedImage);
LINNET_KERNEL(QuantizedFullConnection, kLayerTypes, Format_Panels, BindLayer, TakesStridedImage);
LINNET_KERNEL(MaxPoolFusion, DataType_UInt8, Format_Plain, BindLayer, TakesStridedImage, GivesStridedImage);

}  // namespace

double WorkOfInt8Layer(const Step& step, const Geometry& geometry, bool multiplies) {
  constexpr double kProductWork = 0.4, kEpilogueWork = 6;
  const auto weights = static_cast<double>(step.inputs.size() > 1 ? step.inputs[1]->count() : 0);
  return DirectFlops(geometry) / 2 * (multiplies ? kProductWork : 1) + weights +
         kEpilogueWork * static_cast<double>(step.outputs[0]->count());
}

drivers::Int8Layer AddInt8Layer(DrivenKernel& kernel, const Step& step, const Geometry& geometry, bool multiplies,
                                const Target& target) {
  const nnacl::Call call = step.call();
  kernel.flops = DirectFlops(geometry);
  for (size_t i = 0; i < drivers::Int8Layer::kY; ++i) kernel.AddOperands({call.optional_input(i)});
  kernel.AddOperands({&call.output()});

  // Each strip of weights passes over the whole band, which should stay in L2, and if it is small enough in L1.
  const int64_t row_bytes = geometry.x.input * geometry.y.stride * geometry.in_channels + geometry.out_row_size();
  const bool has_few_weights = !multiplies || call.input(1).count() <= target.caches.l2 / 8;
  // A kernel that walks down the band reads two rows more than it writes.
  constexpr int64_t kRowsToRepayHalo = 16;
  const int64_t band_rows = target.saves_memory
                                ? CeilDiv(kPixelsOfSmallBand, geometry.x.output)
                                : std::max({(has_few_weights ? target.caches.l1 : target.caches.l2 / 3) / row_bytes,
                                            CeilDiv(kPixelsToRepayWeights, geometry.x.output),
                                            !multiplies && target.kernels->Int8DepthwiseBand ? kRowsToRepayHalo : 1});
  const int64_t ways = CeilDiv(kernel.min_tasks(), geometry.batch);
  const int64_t channel_parts = SharesOutChannels(geometry, multiplies, ways) ? ways : 1;
  const int64_t grain = geometry.x.output == 1 ? 2 * target.kernels->tile_rows : 1;

  using enum nnacl::Results::Type;
  const Tensor *weight = call.optional_input(nnacl::kLayerWeight),
               *residual = call.optional_input(nnacl::kLayerResidual);
  const DataType dtype = call.output().dtype();
  return {
      .geometry = geometry,
      .output_stride = PixelStrideOf(call.output()),
      .rows = Partition(geometry.y.output, RoundUp(CeilDiv(geometry.y.output, band_rows), ways / channel_parts), grain),
      .channels = Partition(geometry.out_channels, channel_parts, kPanelWidth),
      .panel_bytes = weight ? nnacl::PanelBytes(*weight) : 0,
      .type = dtype == DataType_UInt8   ? kInt8
              : dtype == DataType_Int32 ? kSums
                                        : kFloat32,
      .has_byte_residual = residual && residual->dtype() == DataType_UInt8,
      .rescale = nnacl::RescaleOf(call)};
}

}  // namespace linnet::native::inline LINNET_ELEMENT
