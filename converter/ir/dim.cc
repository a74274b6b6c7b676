#include "converter/ir/dim.h"

#include <algorithm>

#include "converter/ir/failure.h"
#include "converter/ir/hash.h"

namespace linnet::converter {
namespace {

// Past these, a polynomial becomes an unknown, so that no model makes the arithmetic slow.
constexpr size_t kMaxTerms = 16;
constexpr size_t kMaxFactors = 8;

// A symbol is a hash of how it was made, which needs no table. Its lowest bit says whether it may be negative.
constexpr uint64_t kMayBeNegative = 1;

thread_local uint64_t unknown_count = 0;

uint64_t NewSymbolId() { return Mix(0, ++unknown_count); }

}  // namespace

UnknownsScope::UnknownsScope() : outer_count_(std::exchange(unknown_count, 0)) {}

UnknownsScope::~UnknownsScope() { unknown_count = outer_count_; }

struct Dim::Term {
  // Sorted. Empty in the constant term.
  std::vector<uint64_t> symbols;
  int64_t coefficient;

  bool operator==(const Term& other) const = default;
};

Dim::Dim(const Dim& other) = default;
Dim::Dim(Dim&& other) noexcept = default;
Dim& Dim::operator=(const Dim& other) = default;
Dim& Dim::operator=(Dim&& other) noexcept = default;
Dim::~Dim() = default;

Dim Dim::Symbol(uint64_t id, bool may_be_negative) {
  return Sum({{{may_be_negative ? id | kMayBeNegative : id & ~kMayBeNegative}, 1}});
}

Dim Dim::Unknown() { return Symbol(NewSymbolId(), false); }

Dim Dim::AnyInteger() { return Symbol(NewSymbolId(), true); }

Dim Dim::Function(std::string_view name, std::span<const Dim> arguments) {
  uint64_t id = HashBytes(name.data(), name.size());
  for (const Dim& argument : arguments) id = Mix(id, argument.hash());
  return Symbol(id, false);
}

Dim Dim::Capped(const Dim& size, int64_t limit) {
  Dim capped = Function("min", Sizes{size, limit});
  capped.cap_of_ = size.hash();
  return capped;
}

Dim Dim::Sum(std::vector<Term> terms) {
  std::ranges::sort(terms, {}, &Term::symbols);
  std::vector<Term> merged;
  for (Term& term : terms) {
    if (term.symbols.size() > kMaxFactors) return AnyInteger();
    if (merged.empty() || merged.back().symbols != term.symbols) {
      merged.push_back(std::move(term));
    } else if (__builtin_add_overflow(merged.back().coefficient, term.coefficient, &merged.back().coefficient)) {
      return AnyInteger();
    }
  }
  Dim sum = !merged.empty() && merged.front().symbols.empty() ? std::exchange(merged.front().coefficient, 0) : 0;
  std::erase_if(merged, [](const Term& term) { return term.coefficient == 0; });
  if (merged.size() > kMaxTerms) return AnyInteger();
  if (!merged.empty()) sum.terms_ = std::make_shared<const std::vector<Term>>(std::move(merged));
  return sum;
}

std::vector<Dim::Term> Dim::AllTerms() const {
  std::vector<Term> terms = terms_ ? *terms_ : std::vector<Term>();
  if (constant_ != 0) terms.push_back({{}, constant_});
  return terms;
}

int64_t Dim::value() const {
  if (!is_static()) Unsupported("it needs a size that varies in this model; fix the inputs' shapes with --input-shape");
  return constant_;
}

bool Dim::is_never_negative() const {
  return std::ranges::all_of(AllTerms(), [](const Term& term) {
    return term.coefficient > 0 && std::ranges::none_of(term.symbols, [](uint64_t id) { return id & kMayBeNegative; });
  });
}

std::optional<Dim> Dim::DividedBy(const Dim& divisor) const {
  const std::vector<Term> below = divisor.AllTerms();
  std::vector<Term> terms = AllTerms();
  if (below.empty() || below.front().coefficient <= 0) return std::nullopt;
  // Dividing by one term is easy. With more, keep the terms that the first divides, and check by multiplying back.
  const Term& lead = below.front();
  std::vector<Term> quotient;
  for (const Term& term : terms) {
    if (term.coefficient % lead.coefficient != 0 || !std::ranges::includes(term.symbols, lead.symbols)) continue;
    quotient.push_back({{}, term.coefficient / lead.coefficient});
    std::ranges::set_difference(term.symbols, lead.symbols, std::back_inserter(quotient.back().symbols));
  }
  Dim result = Sum(std::move(quotient));
  return result * divisor == *this ? std::optional(std::move(result)) : std::nullopt;
}

std::optional<std::pair<Dim, int64_t>> Dim::Root() const {
  if (!terms_ || terms_->size() != 1 || terms_->front().symbols.size() != 1) return std::nullopt;
  const Term& term = terms_->front();
  if (constant_ == INT64_MIN || constant_ % term.coefficient != 0) return std::nullopt;
  return std::pair(Sum({{term.symbols, 1}}), -constant_ / term.coefficient);
}

uint64_t Dim::hash() const {
  uint64_t hash = Mix(1, constant_);
  if (!terms_) return hash;
  for (const Term& term : *terms_) {
    hash = Mix(Mix(hash, term.coefficient), HashBytes(term.symbols.data(), term.symbols.size() * sizeof(uint64_t)));
  }
  return hash;
}

bool operator==(const Dim& a, const Dim& b) {
  return a.constant_ == b.constant_ && (a.terms_ == b.terms_ || (a.terms_ && b.terms_ && *a.terms_ == *b.terms_));
}

Dim operator+(const Dim& a, const Dim& b) {
  if (a == 0 || b == 0) return a == 0 ? b : a;
  std::vector<Dim::Term> terms = a.AllTerms();
  for (Dim::Term& term : b.AllTerms()) terms.push_back(std::move(term));
  return Dim::Sum(std::move(terms));
}

Dim operator*(const Dim& a, const Dim& b) {
  if (a == 1 || b == 1) return a == 1 ? b : a;
  std::vector<Dim::Term> terms;
  for (const Dim::Term& left : a.AllTerms()) {
    for (const Dim::Term& right : b.AllTerms()) {
      Dim::Term& term = terms.emplace_back();
      if (__builtin_mul_overflow(left.coefficient, right.coefficient, &term.coefficient)) return Dim::AnyInteger();
      std::ranges::merge(left.symbols, right.symbols, std::back_inserter(term.symbols));
    }
  }
  return Dim::Sum(std::move(terms));
}

std::optional<Dim> Broadcast(const Dim& a, const Dim& b) {
  if (a == b || b == 1) return a;
  if (a == 1) return b;
  if (a.is_static() && b.is_static()) return std::nullopt;
  if (a.is_static() || b.is_static()) return a.is_static() ? a : b;
  if (a.cap_of_ == b.hash() || b.cap_of_ == a.hash()) return a.cap_of_ == b.hash() ? b : a;
  const auto parts = [](const Dim& dim) { return dim.broadcast_of_ ? *dim.broadcast_of_ : std::vector{dim.hash()}; };
  std::vector<uint64_t> all;
  std::ranges::set_union(parts(a), parts(b), std::back_inserter(all));
  Dim result = Dim::Symbol(HashBytes(all.data(), all.size() * sizeof(uint64_t)), false);
  if (all.size() <= kMaxTerms) result.broadcast_of_ = std::make_shared<const std::vector<uint64_t>>(std::move(all));
  return result;
}

Sizes Broadcast(std::span<const Dim> a, std::span<const Dim> b) {
  const std::span longer = a.size() < b.size() ? b : a, shorter = a.size() < b.size() ? a : b;
  Sizes shape(longer.begin(), longer.end());
  for (size_t i = 0, axis = longer.size() - shorter.size(); i < shorter.size(); ++i, ++axis) {
    const std::optional<Dim> both = Broadcast(shape[axis], shorter[i]);
    if (!both) Fail("cannot broadcast ", ToString(a), " with ", ToString(b));
    shape[axis] = *both;
  }
  return shape;
}

Dim Product(std::span<const Dim> sizes) {
  Dim product = 1;
  for (const Dim& size : sizes) product = product * size;
  return product;
}

Dim Quotient(const Dim& dividend, int64_t divisor) {
  if (dividend.is_static()) return dividend.value() / divisor;
  return dividend.DividedBy(divisor).value_or(Dim::Function("/", Sizes{dividend, divisor}));
}

Sizes UnknownSizes(size_t rank) {
  Sizes sizes(rank);
  std::ranges::generate(sizes, Dim::Unknown);
  return sizes;
}

std::optional<std::vector<int64_t>> StaticValues(std::span<const Dim> sizes) {
  if (!std::ranges::all_of(sizes, &Dim::is_static)) return std::nullopt;
  std::vector<int64_t> values(sizes.size());
  std::ranges::transform(sizes, values.begin(), &Dim::value);
  return values;
}

std::string ToString(std::span<const Dim> sizes) {
  std::string text;
  for (const Dim& size : sizes) text += StrCat(text.empty() ? "" : ",", size.is_static() ? StrCat(size.value()) : "?");
  return "[" + text + "]";
}

}  // namespace linnet::converter
