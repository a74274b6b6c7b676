// A limit on the work of the self-check, in operations of about a nanosecond.
#ifndef CONVERTER_CHECK_BUDGET_H_
#define CONVERTER_CHECK_BUDGET_H_

#include <algorithm>

namespace linnet::converter {

// Thrown in place of work that the budget does not cover.
struct OverBudget {};

class Budget {
 public:
  explicit Budget(double operations, Budget* parent = nullptr)
      : left_(operations),
        max_bytes_(parent ? parent->max_bytes_ : std::max(operations * kBytesPerOperation, kMinBytes)),
        parent_(parent) {}

  double left() const { return left_; }
  // For one node's tensors, and again for all that are kept. It grows with the work, so that one option raises both.
  double max_bytes() const { return max_bytes_; }
  // What is spent here is also gone from the parent, which may be overdrawn by it.
  void Spend(double operations) {
    if (operations > left_) throw OverBudget();
    for (Budget* budget = this; budget; budget = budget->parent_) budget->left_ -= operations;
  }

 private:
  // The default of three billion operations gets 240 MB, which holds the tensors of Whisper-tiny's encoder.
  static constexpr double kBytesPerOperation = 0.08, kMinBytes = 1 << 24;

  double left_, max_bytes_;
  Budget* parent_;
};

}  // namespace linnet::converter

#endif  // CONVERTER_CHECK_BUDGET_H_
