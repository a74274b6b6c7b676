// Plans a convolution that goes tap by tap.
#include "nnacl/drivers/tap_layer.h"

#include "runtime/providers/native/conv/layer.h"

namespace linnet::native::inline LINNET_ELEMENT {
namespace {

int64_t PrepareTaps(const Step& /*step*/, DrivenKernel& kernel, drivers::Layer& layer, const Target& /*target*/) {
  layer.compute = drivers::TapBand::Compute;
  const Geometry& geometry = layer.geometry;
  const int64_t pixels = layer.band_rows * geometry.x.output;
  const std::span offsets = kernel.NewTable<int32_t>(geometry.x.kernel * pixels);
  for (int64_t kx = 0; kx < geometry.x.kernel; ++kx) {
    const int64_t columns = OutputsOfTap(geometry.x, kx).size();
    for (int64_t i = 0; i < layer.band_rows * columns; ++i) {
      offsets[kx * pixels + i] = static_cast<int32_t>(i / columns * geometry.y.stride * geometry.strides.row +
                                                      i % columns * geometry.x.stride * geometry.strides.pixel);
    }
  }
  layer.row_offsets = offsets;
  return pixels * geometry.out_channels;
}

}  // namespace

bool IsMostlyPadding(const Geometry& geometry) {
  // Each tap's products are stored and added apart, which costs as much as this many more input channels.
  constexpr double kChannelsToAdd = 16, kMinGain = 0.85;
  const double overhead = 1 + kChannelsToAdd / static_cast<double>(geometry.in_channels);
  return geometry.groups == 1 && ShareInside(geometry) * overhead < kMinGain;
}

Layer MakeTapLayer(const Step& step, const Geometry& geometry) {
  return {.step = &step,
          .geometry = geometry,
          .name = "conv_taps",
          .prepare = PrepareTaps,
          .multiplies = true,
          .can_read_ring = false};
}

}  // namespace linnet::native::inline LINNET_ELEMENT
