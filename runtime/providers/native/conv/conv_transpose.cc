// Plans a transposed convolution.
#include "nnacl/drivers/conv_transpose.h"

#include "runtime/providers/native/epilogue.h"
#include "runtime/providers/native/geometry.h"

namespace linnet::native::inline LINNET_ELEMENT {
namespace {

std::unique_ptr<Kernel> BindConvTranspose(std::span<const Step> steps, const Target& target) {
  const nnacl::Call call = steps[0].call();
  const Tensor& input = call.input(0);
  if (input.rank() != 3 && input.rank() != 4) return nullptr;
  const double products =
      static_cast<double>(input.count(0, input.rank() - 1)) * static_cast<double>(call.input(1).count());
  auto kernel = MakeDriven<drivers::ConvTranspose>("conv_transpose", target, products / 2);
  kernel->flops = 2 * products;
  nnacl::Window window;
  ConvTransposeWindow(call, window);
  WindowAxis y = window.rank == 2 ? window.axes[0] : PlainAxis(1), x = window.axes[window.rank - 1];
  if (IsPlain(x) && x.input == 1) std::swap(x, y);
  // A run of pixels stays in L2 while the taps add to it, and gives each product enough rows.
  const int64_t out_channels = call.output().dim(-1), rows = input.dim(0) * y.output;
  const int64_t pixels = std::max(target.caches.l2 / 4 / kElementSize / out_channels, kPixelsToRepayWeights * x.stride);
  kernel->driver = {
      .batch = input.dim(0),
      .in_channels = input.dim(-1),
      .out_channels = out_channels,
      .groups = call.Get(nnacl::kGroups),
      .y = y,
      .x = x,
      .activation = AddLayer(*kernel, steps[0]).activation,
      .runs = Partition(x.output, RoundUp(CeilDiv(x.output, pixels), CeilDiv(kernel->min_tasks(), rows)))};
  return kernel;
}

LINNET_KERNEL(Conv2dTransposeFusion, kElementType, Format_Panels, BindConvTranspose);

}  // namespace
}  // namespace linnet::native::inline LINNET_ELEMENT
