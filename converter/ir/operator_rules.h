// What is known of a new node's results, for every size that its inputs may have.
#ifndef CONVERTER_IR_OPERATOR_RULES_H_
#define CONVERTER_IR_OPERATOR_RULES_H_

#include "converter/ir/attributes.h"
#include "converter/ir/value.h"

namespace linnet::converter {

// A node that is about to be made.
struct Draft {
  PrimType type;
  Values inputs;
  Attributes attributes;
  size_t output_count;

  // Empty for an operand that is left out.
  Value input(size_t index) const { return index < inputs.size() ? inputs[index] : Value(); }
  template <typename Declared>
  auto Get(const Declared& declared) const {
    return attributes.Get(declared);
  }
};

// The shapes of all outputs, from a rule that works on symbols. Empty if there is no such rule, or if it cannot tell
// the ranks. Fails on what is wrong for every size.
std::vector<Sizes> SymbolicShapes(const Draft& draft);

// Sets the elements of those `outputs` that are computed from shapes. Their types are set.
void PropagateElements(const Draft& draft, const Values& outputs);

// The rest is shared by the files of rules.

using MaybeSizes = std::optional<Sizes>;

// Of convolutions and pools.
Sizes WindowedShape(const Draft& draft);
// Like SymbolicShapes, for the operators that rearrange or resample elements.
std::vector<Sizes> RearrangedShapes(const Draft& draft);
// The same, for the operators that search, sample or predict.
std::vector<Sizes> SearchedShapes(const Draft& draft);
// What a Shape node gives.
Sizes ReportedSizes(const Draft& draft);
// A size, which a formula is whenever the run succeeds, even one that could be negative.
Dim AsSize(const Dim& formula);
// Which of `rank` axes are listed. Fails unless they are distinct and in range.
std::vector<bool> AxesMask(const Integers& axes, int64_t rank);
// A shape of `rank` axes, with one more (`sign` 1) or one less (-1) for each of `axes`.
MaybeSizes UnknownSizesAfter(int rank, const Value& axes, int sign);
// Whether they differ in every run.
inline bool Differ(const Dim& a, const Dim& b) { return a.is_static() && b.is_static() && a != b; }

}  // namespace linnet::converter

#endif  // CONVERTER_IR_OPERATOR_RULES_H_
