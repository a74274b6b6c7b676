// Elementwise operators, and softmax.
#include "nnacl/ops/common/attributes.h"
#include "runtime/providers/xnnpack/activation.h"

namespace linnet::xnnpack {
namespace {

// `define(graph)` adds the nodes of a step whose tensors keep their shapes.
template <typename Define>
std::unique_ptr<Kernel> BindNodes(std::span<const Step> steps, const Target& target, const char* name,
                                  const Define& define) {
  const Step& step = steps[0];
  const Tensor& y = *step.outputs[0];
  Subgraph graph(step, nnacl::ShapeOf(y));
  define(graph);
  return graph.Finish(name, static_cast<double>(y.count()) * step.op->cycles, target);
}

template <auto kDefine>
std::unique_ptr<Kernel> BindUnary(std::span<const Step> steps, const Target& target) {
  return BindNodes(steps, target, "elementwise", [](Subgraph& graph) { graph.Node(kDefine, graph.Input(0)); });
}

template <auto kDefine>
std::unique_ptr<Kernel> BindBinary(std::span<const Step> steps, const Target& target) {
  return BindNodes(steps, target, "elementwise",
                   [](Subgraph& graph) { graph.Node(kDefine, graph.Input(0), graph.Input(1)); });
}

template <auto kDefine>
std::unique_ptr<Kernel> BindArithmetic(std::span<const Step> steps, const Target& target) {
  const nnacl::Activation activation = nnacl::ActivationOf(steps[0].call());
  if (!CanActivate(activation)) return nullptr;
  return BindNodes(steps, target, "elementwise", [&](Subgraph& graph) {
    const Bounds bounds = BoundsOf(activation);
    ApplyActivation(graph, activation, graph.Node(kDefine, bounds.low, bounds.high, graph.Input(0), graph.Input(1)));
  });
}

std::unique_ptr<Kernel> BindActivation(std::span<const Step> steps, const Target& target) {
  const nnacl::Activation activation = nnacl::ActivationOf(steps[0].call());
  if (!CanActivate(activation) || activation.kind == nnacl::ActivationKind::kNone) return nullptr;
  return BindNodes(steps, target, "elementwise", [&](Subgraph& graph) {
    const Id x = graph.Input(0);
    if (activation.kind == nnacl::ActivationKind::kClamp) {
      graph.Node(xnn_define_clamp, activation.alpha, activation.beta, x);
    }
    ApplyActivation(graph, activation, x);
  });
}

std::unique_ptr<Kernel> BindSoftmax(std::span<const Step> steps, const Target& target) {
  const int64_t axis = steps[0].call().Get(nnacl::kAxis);
  if (axis != -1 && axis != steps[0].inputs[0]->rank() - 1) return nullptr;
  return BindNodes(steps, target, "softmax", [](Subgraph& graph) { graph.Node(xnn_define_softmax, graph.Input(0)); });
}

LINNET_KERNEL(AddFusion, DataType_Float32, Format_Plain, BindArithmetic<xnn_define_add2>);
LINNET_KERNEL(SubFusion, DataType_Float32, Format_Plain, BindArithmetic<xnn_define_subtract>);
LINNET_KERNEL(MulFusion, DataType_Float32, Format_Plain, BindArithmetic<xnn_define_multiply2>);
LINNET_KERNEL(DivFusion, DataType_Float32, Format_Plain, BindArithmetic<xnn_define_divide>);
LINNET_KERNEL(Maximum, DataType_Float32, Format_Plain, BindBinary<xnn_define_maximum2>);
LINNET_KERNEL(Minimum, DataType_Float32, Format_Plain, BindBinary<xnn_define_minimum2>);
LINNET_KERNEL(Abs, DataType_Float32, Format_Plain, BindUnary<xnn_define_abs>);
LINNET_KERNEL(Neg, DataType_Float32, Format_Plain, BindUnary<xnn_define_negate>);
LINNET_KERNEL(Square, DataType_Float32, Format_Plain, BindUnary<xnn_define_square>);
LINNET_KERNEL(Sqrt, DataType_Float32, Format_Plain, BindUnary<xnn_define_square_root>);
LINNET_KERNEL(Floor, DataType_Float32, Format_Plain, BindUnary<xnn_define_floor>);
LINNET_KERNEL(Ceil, DataType_Float32, Format_Plain, BindUnary<xnn_define_ceiling>);
LINNET_KERNEL(Round, DataType_Float32, Format_Plain, BindUnary<xnn_define_bankers_rounding>);
LINNET_KERNEL(Activation, DataType_Float32, Format_Plain, BindActivation);
LINNET_KERNEL(Softmax, DataType_Float32, Format_Plain, BindSoftmax);

}  // namespace
}  // namespace linnet::xnnpack
