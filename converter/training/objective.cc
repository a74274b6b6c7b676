#include "converter/training/objective.h"

#include <algorithm>

#include "converter/ir/builder.h"
#include "converter/ir/failure.h"
#include "converter/ir/formulas.h"
#include "converter/ir/operands.h"
#include "converter/ir/rewrite/patch.h"
#include "converter/ir/shorthand.h"
#include "converter/passes/axes.h"
#include "nnacl/ops/common/attributes.h"
#include "nnacl/ops/math/activation.h"

namespace linnet::converter {
namespace {

constexpr const char* kLabels = "labels";

// `y` once more, with what `replace` gives in the place of the node that computes it. Empty if that is.
Value WithLastNode(const Value& y, const std::function<Value(const Node&)>& replace, int max_views = 8) {
  const Node* node = y->producer;
  if (!node || max_views < 0) return {};
  const bool is_view = IsReshape(node) || node->type == PrimType_Transpose;
  if (!is_view && node->type != PrimType_Cast) return replace(*node);
  const Value inner = WithLastNode(node->input(0), replace, max_views - 1);
  return inner && is_view ? RebuildWith(*node, {{0, inner}}) : inner;
}

int ClassAxis(const Value& y, const Training& options) {
  const int64_t axis = options.class_axis.value_or(y.rank() > 3 ? 1 : -1);
  if (axis < -y.rank() || axis >= y.rank())
    BadOption("the first output is ", ToString(y.type()), ", and has no axis ", axis, " for classes");
  return y.axis(axis);
}

// Its open sizes are its own, so that nothing relies on the caller to get them right.
Value AddLabels(Graph& graph, DataType dtype, Sizes shape) {
  std::ranges::replace_if(shape, std::not_fn(&Dim::is_static), Varying());
  return graph.inputs.emplace_back(Type{dtype, std::move(shape)});
}

void RequireAll(const Value& conditions, const char* problem) { Require(Emit(PrimType_All, {conditions}), problem); }

Value CrossEntropy(Graph& graph, const Value& y, const Training& options, std::vector<std::string>& notes) {
  const int axis = ClassAxis(y, options);
  if (y.dim(axis) == 1) BadOption("the first output is ", ToString(y.type()), ", with one class; use the loss bce");
  Value scores = WithLastNode(y, [](const Node& node) {
    return node.type == PrimType_Softmax ? Emit(PrimType_LogSoftmax, node.inputs(), node.attributes) : Value();
  });
  if (scores) notes.emplace_back("The model ends in a softmax, so the loss takes its output as probabilities.");
  scores = scores ? MoveAxis(scores, axis, -1)
                  : Emit(PrimType_LogSoftmax, {MoveAxis(Widened(y), axis, -1)}, {{nnacl::kAxis, -1}});
  Sizes shape = y.shape();
  shape.erase(shape.begin() + axis);
  return Emit(PrimType_NLLLoss, {scores, AddLabels(graph, DataType_Int64, shape)});
}

Value BinaryCrossEntropy(const Value& y, const Value& labels, std::vector<std::string>& notes) {
  RequireAll(And(Emit(PrimType_GreaterEqual, {labels, 0}), Emit(PrimType_LessEqual, {labels, 1})),
             "a label is out of range: bce takes numbers from 0 to 1");
  const Value logits = WithLastNode(y, [](const Node& node) {
    return node.type == PrimType_Activation && node.Get(nnacl::kActivation) == nnacl::ActivationKind::kSigmoid
               ? node.input(0)
               : Value();
  });
  notes.emplace_back(logits ? "The model ends in a sigmoid, so the loss takes its output as probabilities."
                            : "The loss takes the model's output as logits, since it does not end in a sigmoid.");
  return Emit(PrimType_SigmoidCrossEntropyWithLogits, {Cast(logits ? logits : y, DataType_Float32), labels});
}

Value LossOf(Graph& graph, const Value& y, const Training& options, std::vector<std::string>& notes) {
  if (options.loss == "cross_entropy") return CrossEntropy(graph, y, options, notes);
  if (options.loss != "mse" && options.loss != "bce" && options.loss != "smooth_l1")
    BadOption("there is no loss ", Quoted(options.loss), "; choose cross_entropy, mse, bce or smooth_l1");
  const Value labels = AddLabels(graph, DataType_Float32, y.shape()), x = Cast(y, DataType_Float32);
  RequireAll(Equal(ShapeOf(labels), ShapeOf(y)), "the labels do not have the shape of the first output");
  return Reduce(ReduceMode::kMean, options.loss == "mse"   ? Square(x - labels)
                                   : options.loss == "bce" ? BinaryCrossEntropy(y, labels, notes)
                                                           : Emit(PrimType_SmoothL1Loss, {x, labels}));
}

}  // namespace

Value AddLoss(Graph& graph, const Training& options, std::vector<std::string>& notes) {
  const Value y = graph.outputs().front();
  if (!IsFloat(y.dtype()) || !y.has_rank())
    BadOption("the first output is ", ToString(y.type()),
              ", and a loss needs floats of a known rank; choose another with --outputs");
  const Cursor cursor(graph.result(), {{std::make_shared<SourceNode>(SourceNode{"loss", options.loss})}});
  return Cast(LossOf(graph, y, options, notes), DataType_Float32);
}

Port LabelsPort(const Graph& graph, const Interface& interface, const Training& options) {
  if (std::ranges::count(interface.inputs, kLabels, &Port::name) > 0)
    BadOption("the model has an input \"labels\" already");
  const Port& output = interface.outputs.front();
  Port port{kLabels, graph.inputs.back().type(), output.symbols};
  port.symbols.resize(graph.outputs().front().rank());
  if (port.type.dtype == DataType_Int64)
    port.symbols.erase(port.symbols.begin() + ClassAxis(graph.outputs().front(), options));
  return port;
}

}  // namespace linnet::converter
