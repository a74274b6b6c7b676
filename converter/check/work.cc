#include "converter/check/work.h"

#include <numeric>
#include <unordered_map>

#include "nnacl/ops/nn/window.h"

namespace linnet::converter {
namespace {

// Setting a call up, and allocating, writing and comparing one element of its result.
constexpr double kWorkOfCall = 2000;
constexpr double kWorkOfElement = 10;
// Tuned arithmetic is much faster, but each element must still be written to fresh memory, and copied by the observer.
constexpr double kTunedSpeedup = 30;
constexpr double kTunedWorkOfElement = 4;

// The multiplications, or the like, that go into one element of the first output.
double DepthOf(const nnacl::Call& call) {
  const auto size = [&](size_t input, int axis) { return static_cast<double>(call.input(input).dim(axis)); };
  const auto share = [&](size_t input, int64_t parts) {
    return static_cast<double>(call.input(input).count()) / std::max<int64_t>(parts, 1);
  };
  switch (call.type()) {
    case PrimType_Conv2DFusion:
    case PrimType_Conv2dTransposeFusion:
    case PrimType_FullConnection:
    case PrimType_QuantizedConv:
    case PrimType_QuantizedFullConnection:
    case PrimType_BlockedFullConnection:
    case PrimType_RNN:
    case PrimType_GRU:
    case PrimType_LSTM:
      return share(1, call.output().dim(-1));
    case PrimType_MatMulFusion:
      return size(0, -1);
    case PrimType_ScaledAttention:
      return 2 * size(1, 2);
    case PrimType_MaxPoolFusion:
    case PrimType_AvgPoolFusion:
      return std::reduce(call.Get(nnacl::kKernel).begin(), call.Get(nnacl::kKernel).end(), 1.0,
                         std::multiplies<double>());
    default:
      const nnacl::Operator& op = OperatorOf(call.type());
      return op.fusion == nnacl::Fusion::kReduction ? 2 * share(0, call.output().count()) : op.cycles;
  }
}

}  // namespace

double WorkOf(const nnacl::Call& call) {
  double work = kWorkOfCall;
  if (OperatorOf(call.type()).data_dependent_shape) {
    for (const nnacl::Tensor* input : call.inputs) work += input ? kWorkOfElement * input->count() : 0;
    return work;
  }
  for (const nnacl::Tensor* output : call.outputs) work += kWorkOfElement * output->count();
  return work + DepthOf(call) * call.output().count();
}

// Follows shapes through the graph, and computes only the short tensors that shapes are made from.
double TunedWork(Graph& graph, const Arrays& inputs) {
  std::unordered_map<const ValueInfo*, Array> known;
  for (size_t i = 0; i < inputs.size(); ++i) known[graph.inputs[i].get()] = inputs[i];
  double work = 0;
  ForEachNode(graph, [&](const Node& node) {
    Arrays operands = Samples(node.inputs());
    bool has_data = !node.op().impure;
    for (size_t i = 0; i < operands.size(); ++i) {
      if (const auto found = known.find(node.input(i).get()); found != known.end()) operands[i] = found->second;
      has_data = has_data &&
                 (!node.input(i) || operands[i].tensor.data_ || (node.op().input(i).flags & nnacl::kShapeOnly) != 0);
    }
    Invocation invocation(node.type, std::move(operands), node.attributes, node.outputs.size());
    if (invocation.Infer() != NNACL_OK) return;
    Arrays results;
    for (const nnacl::Tensor* output : invocation.call().outputs) results.push_back({*output});
    const double reference_work = WorkOf(invocation.call());
    work += reference_work / kTunedSpeedup + kTunedWorkOfElement * results[0].tensor.count();
    try {
      if (has_data && reference_work < 2 * kWorkOfCall) results = invocation.Run();
    } catch (const Failure&) {
      return;  // The run will report it.
    }
    for (size_t i = 0; i < results.size(); ++i) known[node.output(i).get()] = std::move(results[i]);
  });
  return work;
}

}  // namespace linnet::converter
