#include "converter/ir/rewrite/pattern.h"

#include <cmath>

#include "nnacl/ops/common/minifloat.h"
#include "nnacl/ops/math/activation.h"

namespace linnet::converter {

struct Pattern::Term {
  std::function<bool(const Value&)> test;
  std::optional<double> number;
  // With a type, the parts are operands. Without one, they are choices.
  PrimType type = PrimType_NONE;
  std::vector<Pattern> parts;
  // For a product of two: they regroup when a third joins them.
  std::vector<Pattern> factors;
};

// What is left to match, as a list on the stack.
struct Match::Goal {
  const Pattern::Term* term;
  const Value* value;
  const Goal* next;
};

namespace {

constexpr size_t kMaxOperands = 3;

bool Commutes(PrimType type) {
  return type == PrimType_AddFusion || type == PrimType_MulFusion || type == PrimType_Maximum ||
         type == PrimType_Minimum;
}

Pattern Times(const Pattern& a, const Pattern& b) {
  if (a.term().number && !b.term().number) return Times(b, a);
  const Pattern product = Op(PrimType_MulFusion, {a, b});
  return b.term().number ? product | a / (1 / *b.term().number) : product;
}

// A float16 file has no nearer number.
bool StandsFor(double number, double wanted) {
  return IsAbout(number, wanted) ||
         number == nnacl::DecodeMinifloat(DataType_Float16, nnacl::EncodeMinifloat(DataType_Float16, wanted));
}

}  // namespace

Pattern::Pattern(double number)
    : Pattern(Term{[number](const Value& value) { return StandsFor(value.scalar().value_or(NAN), number); }, number}) {}

Pattern::Pattern(Term term) : term_(std::make_shared<const Term>(std::move(term))) {}

Pattern Any() { return Pattern(Pattern::Term{}); }

Pattern AnyNumber() {
  return Satisfying([](const Value& value) { return std::isfinite(value.scalar().value_or(NAN)); });
}

Pattern Satisfying(std::function<bool(const Value&)> test) { return Pattern({.test = std::move(test)}); }

Pattern Op(PrimType type, std::vector<Pattern> operands, std::function<bool(const Node&)> test) {
  if (operands.size() > kMaxOperands) throw Failure(Code::kInternal, "a pattern has too many operands");
  const auto is_result = [type, test = std::move(test)](const Value& value) {
    const Node* node = MadeBy(value, type);
    return node && (!test || test(*node));
  };
  return Pattern({.test = is_result, .type = type, .parts = std::move(operands)});
}

Pattern Activated(nnacl::ActivationKind kind, const Pattern& x) {
  return Op(PrimType_Activation, {x}, [kind](const Node& node) { return ActivationOf(node).kind == kind; });
}

Pattern operator|(const Pattern& first_choice, const Pattern& second_choice) {
  return Pattern({.parts = {first_choice, second_choice}});
}

Pattern operator+(const Pattern& a, const Pattern& b) { return Op(PrimType_AddFusion, {a, b}); }
Pattern operator-(const Pattern& a, const Pattern& b) { return Op(PrimType_SubFusion, {a, b}); }
Pattern operator/(const Pattern& a, const Pattern& b) { return Op(PrimType_DivFusion, {a, b}); }

Pattern operator*(const Pattern& a, const Pattern& b) {
  const std::vector<Pattern>& pair = a.term().factors;
  if (pair.empty()) return Pattern({.parts = {Times(a, b)}, .factors = {a, b}});
  return Times(a, b) | Times(Times(pair[0], b), pair[1]) | Times(Times(pair[1], b), pair[0]);
}

Value Match::Find(const Pattern& pattern, const Value& value, const Accept& accept) {
  const Goal goal{&pattern.term(), &value, nullptr};
  return Match().Solve(&goal, accept);
}

Value Match::operator[](const Pattern& part) const {
  const auto found = std::ranges::find(bound_, &part.term(), &decltype(bound_)::value_type::first);
  return found == bound_.end() ? Value() : found->second;
}

Value Match::Solve(const Goal* goal, const Accept& accept) {
  if (!goal) return accept(*this);
  const Value& value = *goal->value;
  for (const auto& [term, known] : bound_) {
    if (term == goal->term) return known == value ? Solve(goal->next, accept) : Value();
  }
  if (!value || (goal->term->test && !goal->term->test(value))) return {};
  bound_.emplace_back(goal->term, value);
  Value result = SolveParts(*goal, accept);
  bound_.pop_back();
  return result;
}

Value Match::SolveParts(const Goal& goal, const Accept& accept) {
  const std::vector<Pattern>& parts = goal.term->parts;
  if (parts.empty()) return Solve(goal.next, accept);
  if (goal.term->type == PrimType_NONE) {
    for (const Pattern& choice : parts) {
      const Goal chosen{&choice.term(), goal.value, goal.next};
      if (Value result = Solve(&chosen, accept)) return result;
    }
    return {};
  }
  const Node& node = *(*goal.value)->producer;
  std::array<Goal, kMaxOperands> operands{};
  for (size_t i = 0; i < parts.size(); ++i) {
    operands[i] = {&parts[i].term(), &node.input(i), i + 1 < parts.size() ? &operands[i + 1] : goal.next};
  }
  if (Value result = Solve(operands.data(), accept); result || !Commutes(node.type)) return result;
  std::swap(operands[0].value, operands[1].value);
  return Solve(operands.data(), accept);
}

bool IsAbout(double number, double wanted) {
  constexpr double kTolerance = 1e-5;
  return std::abs(number - wanted) <= kTolerance * std::abs(wanted);
}

bool IsFilledWith(const Value& value, double number) {
  return value.is_constant() && !value->derivation &&
         std::ranges::count(value.numbers(), number) == value.tensor().count();
}

nnacl::Activation ActivationOf(const Node& node) {
  if (!node.attributes.Has(nnacl::kActivation)) return {};
  return {node.Get(nnacl::kActivation), node.Get(nnacl::kAlpha), node.Get(nnacl::kBeta)};
}

Node* MadeBy(const Value& value, PrimType type) {
  Node* node = value ? value->producer : nullptr;
  if (!node || node->type != type) return nullptr;
  return type == PrimType_Activation || ActivationOf(*node).kind == nnacl::ActivationKind::kNone ? node : nullptr;
}

bool HasOneUse(const Value& value) {
  return value->producer && value->uses.size() == 1 && &value->uses[0].node->graph() == &value->producer->graph();
}

}  // namespace linnet::converter
