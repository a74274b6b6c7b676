// The operators with weights: convolutions, their transposes, and fully connected layers.
#include "nnacl/ops/nn/linear.h"

#include "runtime/providers/xnnpack/activation.h"
#include "runtime/providers/xnnpack/image.h"

namespace linnet::xnnpack {
namespace {

// `product(bounds, x, weight, bias)` defines the node that has the weights. `shape_of` gives the shape that it
// expects of a tensor.
template <typename ShapeOf, typename Product>
std::optional<Summary> DescribeLayer(const Step& step, Subgraph& graph, const char* name, int64_t places,
                                     const ShapeOf& shape_of, const Product& product) {
  const nnacl::Call call = step.call();
  const nnacl::Activation activation = nnacl::ActivationOf(call);
  if (!CanActivate(activation) || nnacl::SlopeOf(call) || call.Get(nnacl::kPadsResidual)) return std::nullopt;
  const Tensor &weight = call.input(nnacl::kLayerWeight), *residual = call.optional_input(nnacl::kLayerResidual);
  const Bounds bounds = BoundsOf(activation);

  graph.SetShape(shape_of(call.output()));
  const Id x = graph.Input(0, shape_of(call.input(0))), filter = graph.Constant(nnacl::kLayerWeight, shape_of(weight));
  const Id bias = graph.Constant(nnacl::kLayerBias, nnacl::ShapeOf(weight).first(1));
  Id y = product(residual ? Bounds{} : bounds, x, filter, bias);
  if (residual)
    y = graph.Node(xnn_define_add2, bounds.low, bounds.high, y,
                   graph.Input(nnacl::kLayerResidual, shape_of(*residual)));
  ApplyActivation(graph, activation, y);

  const double products = static_cast<double>(places) * static_cast<double>(weight.count());
  const double bound =
      static_cast<double>(weight.count(1, weight.rank())) * graph.Bound(0) * graph.Bound(nnacl::kLayerWeight) +
      graph.Bound(nnacl::kLayerBias) + graph.Bound(nnacl::kLayerResidual);
  return Summary{.name = name, .work = products, .bound = BoundAfter(activation, bound), .flops = 2 * products};
}

int64_t PlacesOf(const Tensor& tensor) { return tensor.count(0, tensor.rank() - 1); }

std::optional<Summary> DescribeFullConnection(const Step& step, Subgraph& graph) {
  const auto product = [&](Bounds bounds, Id x, Id weight, Id bias) {
    return graph.Node(xnn_define_fully_connected, bounds.low, bounds.high, x, weight, bias);
  };
  return DescribeLayer(step, graph, "fully connected", PlacesOf(*step.outputs[0]), nnacl::ShapeOf, product);
}

// XNNPACK finds its depthwise kernels from the groups, so one definition serves for both kinds.
std::optional<Summary> DescribeConv(const Step& step, Subgraph& graph) {
  const nnacl::Call call = step.call();
  nnacl::Window window;
  if (nnacl::ConvWindow(call, window) != NNACL_OK || window.rank > 2) return std::nullopt;
  const ImageWindow image(window);
  const nnacl::WindowAxis &rows = image.rows, &columns = image.columns;
  const int64_t groups = call.Get(nnacl::kGroups), depth = call.input(nnacl::kLayerWeight).dim(-1);
  const auto product = [&](Bounds bounds, Id x, Id weight, Id bias) {
    return graph.Node(xnn_define_convolution_2d, rows.pad_begin, columns.pad_end, rows.pad_end, columns.pad_begin,
                      rows.kernel, columns.kernel, rows.stride, columns.stride, rows.dilation, columns.dilation, groups,
                      depth, call.output().dim(-1) / groups, bounds.low, bounds.high, x, weight, bias);
  };
  return DescribeLayer(
      step, graph, groups > 1 && depth == 1 ? "depthwise" : "convolution", PlacesOf(call.output()),
      [&](const Tensor& tensor) { return image.ShapeOf(tensor); }, product);
}

// How far a transposed window's output reaches past its last tap. It is negative where taps are cut off.
int64_t Tail(const nnacl::WindowAxis& axis) {
  return axis.pad_begin + axis.output - (axis.input - 1) * axis.stride - axis.extent();
}

std::optional<Summary> DescribeConvTranspose(const Step& step, Subgraph& graph) {
  const nnacl::Call call = step.call();
  nnacl::Window window;
  if (nnacl::ConvTransposeWindow(call, window) != NNACL_OK || window.rank > 2) return std::nullopt;
  const ImageWindow image(window);
  const nnacl::WindowAxis &rows = image.rows, &columns = image.columns;
  const int64_t bottom = Tail(rows), right = Tail(columns), groups = call.Get(nnacl::kGroups), none = 0;
  if (bottom >= rows.stride || right >= columns.stride) return std::nullopt;
  const auto product = [&](Bounds bounds, Id x, Id weight, Id bias) {
    return graph.Node(xnn_define_deconvolution_2d, rows.pad_begin, std::max(-right, none), std::max(-bottom, none),
                      columns.pad_begin, std::max(bottom, none), std::max(right, none), rows.kernel, columns.kernel,
                      rows.stride, columns.stride, rows.dilation, columns.dilation, groups,
                      call.input(nnacl::kLayerWeight).dim(-1), call.output().dim(-1) / groups, bounds.low, bounds.high,
                      x, weight, bias);
  };
  return DescribeLayer(
      step, graph, "transposed convolution", PlacesOf(call.input(0)),
      [&](const Tensor& tensor) { return image.ShapeOf(tensor); }, product);
}

LINNET_DESCRIPTION(FullConnection, Format_Panels, DescribeFullConnection);
LINNET_DESCRIPTION(Conv2DFusion, Format_Panels, DescribeConv);
LINNET_DESCRIPTION(Conv2dTransposeFusion, Format_Panels, DescribeConvTranspose);

}  // namespace
}  // namespace linnet::xnnpack
