#include "runtime/providers/native/int8/layer.h"

#include "nnacl/core/panels.h"
#include "nnacl/ops/nn/linear.h"
#include "nnacl/ops/quantized/integer_layers.h"

namespace linnet::native::inline LINNET_ELEMENT {
namespace {

double ProductsOf(const Step& step, const Geometry& geometry) {
  return static_cast<double>(step.outputs[0]->count()) *
         static_cast<double>(geometry.taps() * geometry.group_channels());
}

double WorkOf(const Step& step, const Geometry& geometry, bool multiplies) {
  constexpr double kProductWork = 0.4, kEpilogueWork = 6;
  const auto weights = static_cast<double>(step.inputs.size() > 1 ? step.inputs[1]->count() : 0);
  return ProductsOf(step, geometry) * (multiplies ? kProductWork : 1) + weights +
         kEpilogueWork * static_cast<double>(step.outputs[0]->count());
}

template <typename T>
void Advance(const T*& pointer, int64_t elements) {
  if (pointer) pointer += elements;
}

// Empty unless the step can be such a layer.
std::optional<Geometry> LayerGeometry(const nnacl::Call& call) {
  const bool fits = call.type() == PrimType_MaxPoolFusion
                        ? !call.optional_output(1)
                        : call.input(1).count() > 0 && nnacl::PanelBytes(call.input(1)) <= INT32_MAX;
  return fits ? GeometryOf(call) : std::nullopt;
}

std::unique_ptr<Kernel> BindLayer(std::span<const Step> steps, const Target& target) {
  const Step& step = steps.front();
  const nnacl::Call call = step.call();
  const std::optional<Geometry> geometry = LayerGeometry(call);
  if (!geometry) return nullptr;
  const bool is_depthwise = geometry->strides.channel == 1 && !call.optional_input(nnacl::kLayerResidual) &&
                            call.Get(nnacl::kStep) == 0 && call.output().dtype() != DataType_Int32 &&
                            geometry->taps() * geometry->group_channels() <= nnacl::kMaxExactProducts;
  if (call.type() == PrimType_MaxPoolFusion || (is_depthwise && HasNarrowGroups(*geometry, KernelsOf(target).lanes)))
    return MakeInt8Window(step, *geometry, target);
  return MakeInt8Gemm(step, Flattened(*geometry), target);
}

// The first layer reads the planes of the caller's image.
bool TakesStridedImage(const nnacl::Call& call, size_t input) {
  const std::optional<Geometry> geometry = input == 0 ? LayerGeometry(call) : std::nullopt;
  return geometry && (geometry->groups == 1 || geometry->strides.channel == 1);
}

// Without a scale, a layer's type is that of its sums.
constexpr nnacl::TypeSet kLayerTypes = nnacl::SetOf(DataType_Float32, DataType_Int32);
LINNET_KERNEL(QuantizedConv, kLayerTypes, Format_Panels, BindLayer, TakesStridedImage);
LINNET_KERNEL(QuantizedFullConnection, kLayerTypes, Format_Panels, BindLayer, TakesStridedImage);
LINNET_KERNEL(MaxPoolFusion, DataType_UInt8, Format_Plain, BindLayer);

}  // namespace

Int8Layer::Int8Layer(const char* kernel_name, const Step& step, const Geometry& geometry, bool multiplies,
                     const Target& target)
    : NativeKernel(kernel_name, target, WorkOf(step, geometry, multiplies)),
      call_(step.call()),
      geometry_(geometry),
      rescale_(nnacl::RescaleOf(call_)) {
  flops = 2 * ProductsOf(step, geometry);
  // Each strip of weights passes over the whole band, which should stay in L2, and if it is small enough in L1.
  const int64_t row_bytes = geometry.x.input * geometry.y.stride * geometry.in_channels + geometry.out_row_size();
  const bool has_few_weights = !multiplies || call_.input(1).count() <= target.caches.l2 / 8;
  // A kernel that walks down the band reads two rows more than it writes.
  constexpr int64_t kRowsToRepayHalo = 16;
  const int64_t band_rows = std::max({(has_few_weights ? target.caches.l1 : target.caches.l2 / 3) / row_bytes,
                                      CeilDiv(kPixelsToRepayWeights, geometry.x.output),
                                      !multiplies && kernels_.Int8DepthwiseBand ? kRowsToRepayHalo : 1});
  const int64_t ways = CeilDiv(min_tasks_, geometry.batch);
  const int64_t channel_parts = SharesOutChannels(geometry, multiplies, ways) ? ways : 1;
  const int64_t grain = geometry.x.output == 1 ? 2 * kernels_.tile_rows : 1;
  rows_ = Partition(geometry.y.output, RoundUp(CeilDiv(geometry.y.output, band_rows), ways / channel_parts), grain);
  channels_ = Partition(geometry.out_channels, channel_parts, kPanelWidth);
}

nnacl::Status Int8Layer::Run(const Workspace& workspace) {
  nnacl::ReadOperands(call_, rescale_);
  const int64_t tasks_per_image = rows_.parts() * channels_.parts();
  return ForEach(workspace, geometry_.batch * tasks_per_image, [&](int64_t task, float* scratch) {
    const int64_t image = task / tasks_per_image, rows = task % rows_.parts(),
                  channels = task % tasks_per_image / rows_.parts();
    Compute({call_.input(0).data<uint8_t>() + image * geometry_.batch_stride, rows_.begin(rows), rows_.end(rows),
             channels_.begin(channels), channels_.end(channels),
             (image * geometry_.y.output + rows_.begin(rows)) * geometry_.x.output,
             reinterpret_cast<std::byte*>(scratch)});
  });
}

nnacl::Int8Panels Int8Layer::WeightsFrom(int64_t channel) const {
  const Tensor* weight = call_.optional_input(1);
  return weight ? nnacl::Int8Panels{weight->data<int8_t>(), nnacl::PanelBytes(*weight), channel} : nnacl::Int8Panels{};
}

nnacl::Results Int8Layer::ResultsAt(int64_t pixel, int64_t channel, int64_t pixels, int64_t channels) const {
  using Type = nnacl::Results::Type;
  Tensor& y = call_.output();
  const Type type = y.dtype() == DataType_UInt8   ? Type::kInt8
                    : y.dtype() == DataType_Int32 ? Type::kSums
                                                  : Type::kFloat32;
  const int64_t offset = (pixel * geometry_.out_channels + channel) * (type == Type::kInt8 ? 1 : kElementSize);
  return {y.data<std::byte>() + offset, type, geometry_.out_channels, pixels, channels};
}

nnacl::Rescale Int8Layer::RescaleAt(int64_t pixel, int64_t channel) const {
  nnacl::Rescale rescale = rescale_;
  Advance(rescale.scales, channel);
  Advance(rescale.bias, channel);
  Advance(rescale.weight_zero_points, channel);
  Advance(rescale.byte_residual, pixel * geometry_.out_channels + channel);
  Advance(rescale.residual, pixel * geometry_.out_channels + channel);
  return rescale;
}

}  // namespace linnet::native::inline LINNET_ELEMENT
