// The operators with weights: convolutions, their transposes, and fully connected layers.
#include "nnacl/ops/nn/linear.h"

#include "runtime/providers/xnnpack/activation.h"
#include "runtime/providers/xnnpack/image.h"

namespace linnet::xnnpack {
namespace {

// `product(graph, bounds, x, weight, bias)` defines the node that has the weights. `shape_of` gives the shape that it
// expects of a tensor.
template <typename ShapeOf, typename Product>
std::unique_ptr<Kernel> BindLayer(const Step& step, const Target& target, const char* name, int64_t places,
                                  const ShapeOf& shape_of, const Product& product) {
  const nnacl::Call call = step.call();
  const nnacl::Activation activation = nnacl::ActivationOf(call);
  if (!CanActivate(activation)) return nullptr;
  const Tensor &weight = call.input(nnacl::kLayerWeight), *residual = call.optional_input(nnacl::kLayerResidual);
  const Bounds bounds = BoundsOf(activation);

  Subgraph graph(step, shape_of(call.output()));
  const Id x = graph.Input(0, shape_of(call.input(0))), filter = graph.Constant(nnacl::kLayerWeight, shape_of(weight));
  const Id bias = graph.Constant(nnacl::kLayerBias, nnacl::ShapeOf(weight).first(1));
  Id y = product(graph, residual ? Bounds{} : bounds, x, filter, bias);
  if (residual)
    y = graph.Node(xnn_define_add2, bounds.low, bounds.high, y,
                   graph.Input(nnacl::kLayerResidual, shape_of(*residual)));
  ApplyActivation(graph, activation, y);

  const double products = static_cast<double>(places) * static_cast<double>(weight.count());
  std::unique_ptr<Kernel> kernel = graph.Finish(name, products, target);
  if (kernel) kernel->flops = 2 * products;
  return kernel;
}

int64_t PlacesOf(const Tensor& tensor) { return tensor.count(0, tensor.rank() - 1); }

std::unique_ptr<Kernel> BindFullConnection(std::span<const Step> steps, const Target& target) {
  const auto product = [](Subgraph& graph, Bounds bounds, Id x, Id weight, Id bias) {
    return graph.Node(xnn_define_fully_connected, bounds.low, bounds.high, x, weight, bias);
  };
  return BindLayer(steps[0], target, "fully connected", PlacesOf(*steps[0].outputs[0]), nnacl::ShapeOf, product);
}

// XNNPACK finds its depthwise kernels from the groups, so one definition serves for both kinds.
std::unique_ptr<Kernel> BindConv(std::span<const Step> steps, const Target& target) {
  const nnacl::Call call = steps[0].call();
  nnacl::Window window;
  if (nnacl::ConvWindow(call, window) != NNACL_OK || window.rank > 2) return nullptr;
  const ImageWindow image(window);
  const nnacl::WindowAxis &rows = image.rows, &columns = image.columns;
  const int64_t groups = call.Get(nnacl::kGroups), depth = call.input(nnacl::kLayerWeight).dim(-1);
  const auto product = [&](Subgraph& graph, Bounds bounds, Id x, Id weight, Id bias) {
    return graph.Node(xnn_define_convolution_2d, rows.pad_begin, columns.pad_end, rows.pad_end, columns.pad_begin,
                      rows.kernel, columns.kernel, rows.stride, columns.stride, rows.dilation, columns.dilation, groups,
                      depth, call.output().dim(-1) / groups, bounds.low, bounds.high, x, weight, bias);
  };
  return BindLayer(
      steps[0], target, groups > 1 && depth == 1 ? "depthwise" : "convolution", PlacesOf(call.output()),
      [&](const Tensor& tensor) { return image.ShapeOf(tensor); }, product);
}

// How far a transposed window's output reaches past its last tap. It is negative where taps are cut off.
int64_t Tail(const nnacl::WindowAxis& axis) {
  return axis.pad_begin + axis.output - (axis.input - 1) * axis.stride - axis.extent();
}

std::unique_ptr<Kernel> BindConvTranspose(std::span<const Step> steps, const Target& target) {
  const nnacl::Call call = steps[0].call();
  nnacl::Window window;
  if (nnacl::ConvTransposeWindow(call, window) != NNACL_OK || window.rank > 2) return nullptr;
  const ImageWindow image(window);
  const nnacl::WindowAxis &rows = image.rows, &columns = image.columns;
  const int64_t bottom = Tail(rows), right = Tail(columns), groups = call.Get(nnacl::kGroups), none = 0;
  if (bottom >= rows.stride || right >= columns.stride) return nullptr;
  const auto product = [&](Subgraph& graph, Bounds bounds, Id x, Id weight, Id bias) {
    return graph.Node(xnn_define_deconvolution_2d, rows.pad_begin, std::max(-right, none), std::max(-bottom, none),
                      columns.pad_begin, std::max(bottom, none), std::max(right, none), rows.kernel, columns.kernel,
                      rows.stride, columns.stride, rows.dilation, columns.dilation, groups,
                      call.input(nnacl::kLayerWeight).dim(-1), call.output().dim(-1) / groups, bounds.low, bounds.high,
                      x, weight, bias);
  };
  return BindLayer(
      steps[0], target, "transposed convolution", PlacesOf(call.input(0)),
      [&](const Tensor& tensor) { return image.ShapeOf(tensor); }, product);
}

LINNET_KERNEL(FullConnection, DataType_Float32, Format_Panels, BindFullConnection);
LINNET_KERNEL(Conv2DFusion, DataType_Float32, Format_Panels, BindConv);
LINNET_KERNEL(Conv2dTransposeFusion, DataType_Float32, Format_Panels, BindConvTranspose);

}  // namespace
}  // namespace linnet::xnnpack
