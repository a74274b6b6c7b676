#include "converter/check/work.h"

#include <unordered_map>

namespace linnet::converter {
namespace {

// Tuned arithmetic is much faster, but each element must still be written to fresh memory, and copied by the observer.
constexpr double kTunedSpeedup = 30;
constexpr double kTunedWorkOfElement = 4;

}  // namespace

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
