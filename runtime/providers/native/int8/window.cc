// Plans maximum pools and convolutions of narrow groups, on bytes.
#include "nnacl/ops/quantized/integer_layers.h"
#include "runtime/providers/native/int8/layer.h"

namespace linnet::native::inline LINNET_ELEMENT {

std::unique_ptr<Driven<drivers::Int8Window>> MakeInt8Window(const Step& step, const Geometry& geometry,
                                                            const Target& target) {
  const bool pools = step.inputs.size() == 1;
  auto kernel = MakeDriven<drivers::Int8Window>(pools ? "int8_pool" : "int8_depthwise", target,
                                                WorkOfInt8Layer(step, geometry, false));
  const WindowAxis &y = geometry.y, &x = geometry.x;
  kernel->driver = {.layer = AddInt8Layer(*kernel, step, geometry, false, target),
                    .kind = pools ? nnacl::WindowKind::kMax : nnacl::WindowKind::kDepthwise,
                    .is_depthwise_3x3 = !pools && geometry.group_channels() == 1 && y.kernel == 3 && x.kernel == 3 &&
                                        x.dilation == 1 && x.stride <= 2 &&
                                        step.outputs[0]->dtype() == DataType_UInt8 &&
                                        !step.call().optional_input(nnacl::kWeightZeroOperand)};
  ReserveBytes(*kernel, std::min(y.kernel, y.input) * kPointerSize);
  return kernel;
}

}  // namespace linnet::native::inline LINNET_ELEMENT
