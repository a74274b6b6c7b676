// Plans pools and convolutions of narrow groups.
#include "nnacl/drivers/window_layer.h"

#include "runtime/providers/native/conv/layer.h"

namespace linnet::native::inline LINNET_ELEMENT {
namespace {

int64_t PrepareWindow(const Step& step, DrivenKernel& kernel, drivers::Layer& layer, const Target& /*target*/) {
  using enum nnacl::WindowKind;
  layer.compute = drivers::WindowBand::Compute;
  layer.window = step.op->type == PrimType_Conv2DFusion    ? kDepthwise
                 : step.op->type == PrimType_MaxPoolFusion ? kMax
                                                           : kSum;
  const WindowAxis &y = layer.geometry.y, &x = layer.geometry.x;
  if (layer.window == kSum) {
    const bool count_padding = step.call().Get(nnacl::kCountPadding);
    const std::span shares = kernel.NewTable<Element>(y.output + x.output);
    for (int64_t i = 0; i < std::ssize(shares); ++i) {
      const int64_t taps = i < y.output ? y.CountedTaps(i, count_padding) : x.CountedTaps(i - y.output, count_padding);
      shares[i] = static_cast<Element>(1 / static_cast<float>(std::max<int64_t>(taps, 1)));
    }
    layer.shares = shares;
  }
  const int64_t rows =
      drivers::FitsDepthwiseBand(layer, kPanelWidth) ? InputsUnder(y, layer.band_rows) : std::min(y.kernel, y.input);
  return rows * kPointerSize / kElementSize;
}

}  // namespace

Layer MakeWindowLayer(const Step& step, const Geometry& geometry) {
  const char* name = step.op->type != PrimType_Conv2DFusion ? "pool"
                     : geometry.group_channels() == 1       ? "depthwise"
                                                            : "grouped";
  return {.step = &step,
          .geometry = geometry,
          .name = name,
          .prepare = PrepareWindow,
          .can_read_ring = !geometry.is_sequence()};
}

}  // namespace linnet::native::inline LINNET_ELEMENT
