// Patterns over a graph, which read as their formula:  x * Activated(kSigmoid, x)
//
// A pattern that appears twice in a formula matches the same value both times. Sums and products match in either
// order, a product of three in any grouping, and a product with a number also as a quotient.
#ifndef CONVERTER_IR_REWRITE_PATTERN_H_
#define CONVERTER_IR_REWRITE_PATTERN_H_

#include "converter/ir/graph.h"
#include "nnacl/core/activation.h"

namespace linnet::converter {

class Pattern {
 public:
  struct Term;

  // A constant of one element, which equals `number` to about five digits, or is the float16 nearest to it.
  Pattern(double number);
  explicit Pattern(Term term);

  const Term& term() const { return *term_; }

 private:
  std::shared_ptr<const Term> term_;
};

Pattern Any();
// A finite constant of one element.
Pattern AnyNumber();
Pattern Satisfying(std::function<bool(const Value&)> test);
// The result of a node, with no activation fused into it, whose first inputs match `operands`.
Pattern Op(PrimType type, std::vector<Pattern> operands, std::function<bool(const Node&)> test = {});
Pattern Activated(nnacl::ActivationKind kind, const Pattern& x);

Pattern operator|(const Pattern& first_choice, const Pattern& second_choice);
Pattern operator+(const Pattern& a, const Pattern& b);
Pattern operator-(const Pattern& a, const Pattern& b);
Pattern operator*(const Pattern& a, const Pattern& b);
Pattern operator/(const Pattern& a, const Pattern& b);

// The values that the parts of a pattern stand for.
class Match {
 public:
  using Accept = std::function<Value(const Match&)>;

  // Offers each way in which `value` matches to `accept`, and returns the first result that is not empty.
  static Value Find(const Pattern& pattern, const Value& value, const Accept& accept);

  // Empty for a part of a choice that was not taken.
  Value operator[](const Pattern& part) const;
  const Node& node(const Pattern& part) const { return *(*this)[part]->producer; }
  double number(const Pattern& part, double otherwise = 0) const { return (*this)[part].scalar().value_or(otherwise); }

 private:
  struct Goal;
  Value Solve(const Goal* goal, const Accept& accept);
  Value SolveParts(const Goal& goal, const Accept& accept);

  std::vector<std::pair<const Pattern::Term*, Value>> bound_;
};

// Whether two constants of a formula agree as closely as exporters write them.
bool IsAbout(double number, double wanted);

// Whether it is a constant whose elements all equal `number`.
bool IsFilledWith(const Value& value, double number);

// The activation that a node applies, as its whole work or on the way out.
nnacl::Activation ActivationOf(const Node& node);

// The producer of `value`, if it has that type and no activation fused into it.
Node* MadeBy(const Value& value, PrimType type);

// Whether one node alone reads `value`, once and in the graph that computes it, and so may take over its producer.
bool HasOneUse(const Value& value);

}  // namespace linnet::converter

#endif  // CONVERTER_IR_REWRITE_PATTERN_H_
