// Elementwise operators, and softmax.
#include "nnacl/ops/common/attributes.h"
#include "runtime/providers/xnnpack/activation.h"

namespace linnet::xnnpack {
namespace {

Summary OfElements(const Step& step, double bound, const char* name = "elementwise") {
  return {name, static_cast<double>(step.outputs[0]->count()) * step.op->cycles, Held(bound)};
}

// The bound of a result, from those of the first and the last operand.
using BoundRule = double (*)(double, double);
double Sum(double a, double b) { return a + b; }
double Product(double a, double b) { return a * b; }
double LargerOrRounded(double a, double b) { return std::max(a, b) + 1; }
double Unbounded(double /*a*/, double /*b*/) { return kUnbounded; }

template <auto kDefine, BoundRule kBound = LargerOrRounded>
std::optional<Summary> Unary(const Step& step, Subgraph& graph) {
  graph.Node(kDefine, graph.Input(0));
  return OfElements(step, kBound(graph.Bound(0), graph.Bound(0)));
}

template <auto kDefine>
std::optional<Summary> Extremum(const Step& step, Subgraph& graph) {
  graph.Node(kDefine, graph.Input(0), graph.Input(1));
  return OfElements(step, std::max(graph.Bound(0), graph.Bound(1)));
}

template <auto kDefine, BoundRule kBound>
std::optional<Summary> Arithmetic(const Step& step, Subgraph& graph) {
  const nnacl::Activation activation = nnacl::ActivationOf(step.call());
  if (!CanActivate(activation)) return std::nullopt;
  const Bounds bounds = BoundsOf(activation);
  ApplyActivation(graph, activation, graph.Node(kDefine, bounds.low, bounds.high, graph.Input(0), graph.Input(1)));
  return OfElements(step, BoundAfter(activation, kBound(graph.Bound(0), graph.Bound(1))));
}

std::optional<Summary> Activate(const Step& step, Subgraph& graph) {
  const nnacl::Activation activation = nnacl::ActivationOf(step.call());
  if (!CanActivate(activation) || activation.kind == nnacl::ActivationKind::kNone) return std::nullopt;
  const Id x = graph.Input(0);
  if (activation.kind == nnacl::ActivationKind::kClamp)
    graph.Node(xnn_define_clamp, activation.alpha, activation.beta, x);
  ApplyActivation(graph, activation, x);
  return OfElements(step, BoundAfter(activation, graph.Bound(0)));
}

std::optional<Summary> Softmax(const Step& step, Subgraph& graph) {
  const int64_t axis = step.call().Get(nnacl::kAxis);
  if (axis != -1 && axis != step.inputs[0]->rank() - 1) return std::nullopt;
  graph.Node(xnn_define_softmax, graph.Input(0));
  return OfElements(step, 1, "softmax");
}

LINNET_DESCRIPTION(AddFusion, Format_Plain, (Arithmetic<xnn_define_add2, Sum>));
LINNET_DESCRIPTION(SubFusion, Format_Plain, (Arithmetic<xnn_define_subtract, Sum>));
LINNET_DESCRIPTION(MulFusion, Format_Plain, (Arithmetic<xnn_define_multiply2, Product>));
LINNET_DESCRIPTION(DivFusion, Format_Plain, (Arithmetic<xnn_define_divide, Unbounded>));
LINNET_DESCRIPTION(Maximum, Format_Plain, Extremum<xnn_define_maximum2>);
LINNET_DESCRIPTION(Minimum, Format_Plain, Extremum<xnn_define_minimum2>);
LINNET_DESCRIPTION(Abs, Format_Plain, Unary<xnn_define_abs>);
LINNET_DESCRIPTION(Neg, Format_Plain, Unary<xnn_define_negate>);
LINNET_DESCRIPTION(Square, Format_Plain, (Unary<xnn_define_square, Product>));
LINNET_DESCRIPTION(Sqrt, Format_Plain, (Unary<xnn_define_square_root, Unbounded>));
LINNET_DESCRIPTION(Floor, Format_Plain, Unary<xnn_define_floor>);
LINNET_DESCRIPTION(Ceil, Format_Plain, Unary<xnn_define_ceiling>);
LINNET_DESCRIPTION(Round, Format_Plain, Unary<xnn_define_bankers_rounding>);
LINNET_DESCRIPTION(Activation, Format_Plain, Activate);
LINNET_DESCRIPTION(Softmax, Format_Plain, Softmax);

}  // namespace
}  // namespace linnet::xnnpack
