// Follows concrete shapes through a graph, and computes only the short tensors that shapes are made from.
#ifndef CONVERTER_CHECK_DRY_RUN_H_
#define CONVERTER_CHECK_DRY_RUN_H_

#include <unordered_map>

#include "converter/ir/graph.h"
#include "converter/ir/invocation.h"

namespace linnet::converter {

// In the sums, a size that depends on data counts as 1, and a body once.
class DryRun {
 public:
  DryRun(Graph& graph, const Arrays& inputs);

  // Null unless the inputs' shapes decide this one. It has data only if it is short.
  const Array* Find(const Value& value) const;
  // On the reference kernels, as WorkOf counts it. 0 for a node whose shapes are unknown.
  double WorkOf(const Node& node) const;

  // The same measure for the whole graph on the tuned kernels.
  double tuned_work() const { return tuned_work_; }
  // Of all results, and of the operands and results of the node that has the most.
  double total_bytes() const { return total_bytes_; }
  double peak_bytes() const { return peak_bytes_; }

 private:
  struct Shaped {
    Array array;
    bool is_exact;
  };

  // False if the node is sure to refuse its operands.
  bool Visit(const Node& node);

  std::unordered_map<const ValueInfo*, Shaped> values_;
  std::unordered_map<const Node*, double> work_;
  double tuned_work_ = 0, total_bytes_ = 0, peak_bytes_ = 0;
};

}  // namespace linnet::converter

#endif  // CONVERTER_CHECK_DRY_RUN_H_
