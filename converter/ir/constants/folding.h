// Computes nodes on constants during the conversion, unless the file would grow or the work is too much.
#ifndef CONVERTER_IR_CONSTANTS_FOLDING_H_
#define CONVERTER_IR_CONSTANTS_FOLDING_H_

#include "converter/ir/invocation.h"
#include "converter/ir/operator_rules.h"

namespace linnet::converter {

// While it lives, this thread's folds share one budget of work, and equal folds share their results.
class FoldingScope {
 public:
  struct State;

  FoldingScope();
  FoldingScope(const FoldingScope&) = delete;
  FoldingScope& operator=(const FoldingScope&) = delete;
  ~FoldingScope();

 private:
  std::unique_ptr<State> state_;
  State* outer_;
};

// The results of a pure node on constants, whose rule has run. Empty if the node is better left to the run.
Values Fold(const Draft& draft, Invocation& invocation);

// For other functions of constants: `compute`, or what it gave for the same `name` and equal `operands`.
Value ComputeOnce(const std::string& name, const Values& operands, const std::function<Value()>& compute);

// An encoded constant as it was before its rounding to float16 or bfloat16, as kernels dequantise it. Any other value
// is returned as it is.
Value WithoutRounding(const Value& weight);

}  // namespace linnet::converter

#endif  // CONVERTER_IR_CONSTANTS_FOLDING_H_
