#include "converter/check/dry_run.h"

#include "converter/ir/constants/cost.h"

namespace linnet::converter {

DryRun::DryRun(Graph& graph, const Arrays& inputs) {
  for (size_t i = 0; i < inputs.size(); ++i) values_[graph.inputs[i].get()] = {inputs[i], true};
  bool is_refused = false;
  ForEachNode(graph, [&](const Node& node) {
    // Nothing runs after a node of the main graph that refuses its shapes.
    if (!is_refused) is_refused = !Visit(node) && &node.graph() == &graph;
  });
}

const Array* DryRun::Find(const Value& value) const {
  if (const std::optional<Array>& constant = value->constant) return &*constant;
  const auto found = values_.find(value.get());
  return found != values_.end() && found->second.is_exact ? &found->second.array : nullptr;
}

double DryRun::WorkOf(const Node& node) const {
  const auto found = work_.find(&node);
  return found == work_.end() ? 0 : found->second;
}

bool DryRun::Visit(const Node& node) {
  // Tuned arithmetic is much faster, but each element must still be written to fresh memory, and copied by the
  // observer.
  constexpr double kTunedSpeedup = 30, kTunedWorkPerElement = 4;
  Arrays operands = Samples(node.inputs());
  bool has_data = !node.op().impure, is_exact = true;
  double bytes = 0;
  for (size_t i = 0; i < operands.size(); ++i) {
    const Value& input = node.input(i);
    if (!input || input.is_constant()) continue;
    if (const auto found = values_.find(input.get()); found != values_.end()) operands[i] = found->second.array;
    is_exact = is_exact && (Find(input) || (input.static_shape() && !operands[i].tensor.data_));
    has_data = has_data && (operands[i].tensor.data_ || (node.op().input(i).flags & nnacl::kShapeOnly) != 0);
    bytes += static_cast<double>(nnacl::ByteSize(operands[i].tensor));
  }
  Invocation invocation(node.type, std::move(operands), node.attributes, node.outputs.size());
  if (const NnaclStatus status = invocation.Infer(); status != NNACL_OK) return status != NNACL_ERR || !is_exact;

  Arrays results;
  for (const nnacl::Tensor* output : invocation.call().outputs) {
    results.push_back({*output});
    bytes += static_cast<double>(nnacl::ByteSize(*output));
    total_bytes_ += static_cast<double>(nnacl::ByteSize(*output));
  }
  peak_bytes_ = std::max(peak_bytes_, bytes);
  const double work = work_[&node] = converter::WorkOf(invocation.call());
  tuned_work_ += work / kTunedSpeedup + kTunedWorkPerElement * static_cast<double>(results[0].tensor.count());
  try {
    if (has_data && work < 2 * kWorkOfCall) results = invocation.Run();
  } catch (const Failure&) {
    return true;  // The run will report it.
  }
  for (size_t i = 0; i < results.size(); ++i) values_[node.output(i).get()] = {std::move(results[i]), is_exact};
  return true;
}

}  // namespace linnet::converter
