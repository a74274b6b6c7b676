// Einsum, as transposes, sums and matrix products. Operands are contracted from left to right.
#include <algorithm>
#include <cctype>

#include "converter/import/onnx/importer.h"
#include "converter/ir/formulas.h"

namespace linnet::converter {
namespace {

// One character an axis. The axes under an ellipsis get digits, which count from its end as broadcasting does.
using Labels = std::string;

struct Term {
  Value value;
  Labels labels;
};

constexpr std::string_view kEllipsis = "...";

bool Has(const Labels& labels, char label) { return labels.find(label) != Labels::npos; }

template <typename Predicate>
Labels Those(Labels labels, Predicate wanted) {
  std::erase_if(labels, [&](char label) { return !wanted(label); });
  return labels;
}

Integers AxesOf(const Term& term, const Labels& labels) {
  Integers axes;
  for (const char label : labels) axes.push_back(static_cast<int64_t>(term.labels.find(label)));
  return axes;
}

// Appends the size of each of these axes, as a vector of one.
Values SizesOf(const Term& term, const Labels& labels, Values sizes = {}) {
  for (const int64_t axis : AxesOf(term, labels)) sizes.push_back(SizeOf(term.value, axis));
  return sizes;
}

Labels Spelled(std::string_view subscripts, size_t ellipsis_rank) {
  Labels labels(subscripts), digits;
  for (size_t i = ellipsis_rank; i > 0; --i) digits += static_cast<char>('0' + i);
  const size_t ellipsis = labels.find(kEllipsis);
  if (ellipsis != Labels::npos) labels.erase(ellipsis, kEllipsis.size());
  if (!std::ranges::all_of(labels, [](unsigned char label) { return std::isalpha(label) != 0; })) {
    Fail("the subscripts ", Quoted(subscripts), " are not letters with at most one ellipsis");
  }
  return ellipsis == Labels::npos ? labels : labels.insert(ellipsis, digits);
}

Term ReadTerm(std::string_view subscripts, const Value& operand) {
  const size_t letters = Spelled(subscripts, 0).size();
  if (letters == subscripts.size()) return {WithRank(operand, static_cast<int>(letters)), Labels(subscripts)};
  const auto rank = static_cast<size_t>(operand.rank());
  if (rank < letters) Fail("the subscripts ", Quoted(subscripts), " do not fit ", ToString(operand.type()));
  return {operand, Spelled(subscripts, rank - letters)};
}

// `mentioned` is the labels of all operands. Without an arrow, the result has those that appear once, in order.
Labels ResultLabels(std::optional<std::string_view> subscripts, Labels mentioned) {
  std::ranges::sort(mentioned);
  const Labels digits = Those(mentioned, [](char label) { return label <= '9'; });
  const Labels once =
      Those(mentioned, [&](char label) { return label > '9' && std::ranges::count(mentioned, label) == 1; });
  const Labels implied = StrCat(kEllipsis, once);
  Labels result = Spelled(subscripts.value_or(implied), digits.empty() ? 0 : digits.back() - '0');
  for (const char label : result) {
    if (!Has(mentioned, label)) Fail("the result has subscript ", Labels{label}, ", which no operand has");
    if (std::ranges::count(result, label) > 1) Fail("the result has subscript ", Labels{label}, " twice");
  }
  return result;
}

// Of each pair of axes with one label, keeps the diagonal.
Term WithoutRepeats(Term term) {
  for (auto later = static_cast<int64_t>(term.labels.size()) - 1; later > 0; --later) {
    const auto first = static_cast<int64_t>(term.labels.find(term.labels[later]));
    if (first == later) continue;
    const auto places_along = [&](int64_t axis) {
      const Value size = Squeeze(SizeOf(term.value, axis), {0});
      return AlignedAt(Range(0, size), term.value, axis);
    };
    const std::optional<int64_t> rows = term.value.static_dim(first), columns = term.value.static_dim(later);
    if (rows && columns && rows != columns)
      Fail("subscript ", Labels{term.labels[later]}, " has sizes ", *rows, " and ", *columns);
    term.value =
        Reduce(ReduceMode::kSum, Select(Equal(places_along(first), places_along(later)), term.value, 0), {later});
    term.labels.erase(later, 1);
  }
  return term;
}

Term SummedDownTo(const Term& term, const Labels& needed) {
  const Labels spare = Those(term.labels, [&](char label) { return !Has(needed, label); });
  if (spare.empty()) return term;
  return {Reduce(ReduceMode::kSum, term.value, AxesOf(term, spare)),
          Those(term.labels, [&](char label) { return Has(needed, label); })};
}

Value Arranged(const Term& term, const Labels& order) {
  return order == term.labels ? term.value : Transpose(term.value, AxesOf(term, order));
}

// [batch..., rows, columns], where the last two each merge any number of axes.
Value AsMatrices(const Term& term, const Labels& batch, const Labels& rows, const Labels& columns) {
  Value arranged = Arranged(term, batch + rows + columns);
  if (rows.size() == 1 && columns.size() == 1) return arranged;
  Values shape = SizesOf(term, batch);
  for (const Labels& merged : {rows, columns}) {
    shape.push_back(Constant(Integers{1}));
    for (const Value& size : SizesOf(term, merged)) shape.back() = shape.back() * size;
  }
  return ReshapeExactly(arranged, Concat(shape, 0));
}

// The labels of `term` that `other` can be contracted with. An axis of size 1 broadcasts, so it is not among them.
Labels Contractible(const Term& term, const Term& other) {
  return Those(term.labels, [&](char label) {
    if (!Has(other.labels, label)) return false;
    const auto is_one = [&](const Term& each) { return each.value.dim(AxesOf(each, {label})[0]) == 1; };
    return is_one(term) == is_one(other);
  });
}

// Multiplies two terms, and sums over the labels that are not `needed` later.
Term Contract(Term a, Term b, const Labels& needed) {
  const Labels inner = Those(Contractible(a, b), [&](char label) { return !Has(needed, label); });
  a = SummedDownTo(a, needed + inner);
  b = SummedDownTo(b, needed + inner);
  const Labels batch = Those(a.labels, [&](char label) { return Has(b.labels, label) && !Has(inner, label); });
  const Labels rows = Those(a.labels, [&](char label) { return !Has(b.labels, label); });
  const Labels columns = Those(b.labels, [&](char label) { return !Has(a.labels, label); });

  const Value left = AsMatrices(a, batch, rows, inner), right = AsMatrices(b, batch, inner, columns);
  Term product{inner.empty() ? left * right : MatMul(left, right), batch + rows + columns};
  if (rows.size() == 1 && columns.size() == 1) return product;
  const Values shape = SizesOf(b, columns, SizesOf(a, rows, SizesOf(product, batch, {Constant(Integers{})})));
  return {ReshapeExactly(product.value, Concat(shape, 0)), product.labels};
}

Value ImportEinsum(OnnxNode& node) {
  std::string equation = node.String("equation");
  std::erase(equation, ' ');
  const size_t arrow = equation.find("->");
  std::string_view operands = std::string_view(equation).substr(0, arrow);
  const size_t count = std::ranges::count(operands, ',') + 1;
  if (count != node.inputs().size())
    Fail(Quoted(equation), " has ", count, " operands, but there are ", node.inputs().size());

  std::vector<Term> terms;
  Labels mentioned;
  for (size_t i = 0; i < count; ++i) {
    const std::string_view subscripts = operands.substr(0, operands.find(','));
    operands.remove_prefix(std::min(subscripts.size() + 1, operands.size()));
    const Term term = ReadTerm(subscripts, Widened(node.input(i)));
    mentioned += term.labels;
    terms.push_back(WithoutRepeats(term));
  }
  const Labels result = ResultLabels(
      arrow == std::string::npos ? std::nullopt : std::optional(std::string_view(equation).substr(arrow + 2)),
      mentioned);

  Term total = terms[0];
  for (size_t i = 1; i < count; ++i) {
    Labels needed = result;
    for (size_t later = i + 1; later < count; ++later) needed += terms[later].labels;
    total = Contract(total, terms[i], needed);
  }
  return Cast(Arranged(SummedDownTo(total, result), result), node.input(0).dtype());
}

const Importers kEinsumImporters{"", {{"Einsum", ImportEinsum, "Operands are contracted from left to right."}}};

}  // namespace
}  // namespace linnet::converter
