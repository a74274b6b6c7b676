// What calls cost on the reference kernels, in operations of about a nanosecond, and a limit on their sum.
#ifndef CONVERTER_CHECK_WORK_H_
#define CONVERTER_CHECK_WORK_H_

#include "converter/ir/constants/cost.h"
#include "converter/ir/graph.h"
#include "converter/ir/invocation.h"

namespace linnet::converter {

// WorkOf, for one run of a graph on the tuned kernels. A size that depends on data counts as 1, and a body
// once.
double TunedWork(Graph& graph, const Arrays& inputs);

// Thrown in place of work that the budget does not cover.
struct OverBudget {};

class Budget {
 public:
  explicit Budget(double operations, Budget* parent = nullptr) : left_(operations), parent_(parent) {}

  double left() const { return left_; }
  // What is spent here is also gone from the parent, which may be overdrawn by it.
  void Spend(double operations) {
    if (operations > left_) throw OverBudget();
    for (Budget* budget = this; budget; budget = budget->parent_) budget->left_ -= operations;
  }

 private:
  double left_;
  Budget* parent_;
};

}  // namespace linnet::converter

#endif  // CONVERTER_CHECK_WORK_H_
