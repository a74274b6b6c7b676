#include "converter/passes/relative_positions.h"

#include "converter/passes/axes.h"
#include "nnacl/ops/tensor/pad.h"

namespace linnet::converter {
namespace {

// The kernel takes these scores one at a time. VITS has 9.
constexpr int64_t kMaxOffsets = 33;

// The next three give what `x` was before one step, or nothing. They go by the step's operands, since the sizes of its
// result are often unknown. An axis counts from the end.

Value Unpadded(const Value& x, int axis, const Dim& before, const Dim& after) {
  const Node* pad = x ? MadeBy(x, PrimType_PadFusion) : nullptr;
  if (!pad || pad->Get(nnacl::kPadFill) != nnacl::PadFill::kConstant || (pad->input(2) && pad->input(2).scalar() != 0))
    return {};
  Sizes pads(2 * x.shape().size());
  pads[x.axis(axis)] = before;
  pads[x.rank() + x.axis(axis)] = after;
  return ElementsOf(pad->input(1)) == pads ? pad->input(0) : Value();
}

// A reshape of the last `axes` axes into `sizes`.
Value Unreshaped(const Value& x, int axes, const Sizes& sizes) {
  const Node* reshape = x ? MadeBy(x, PrimType_Reshape) : nullptr;
  const int kept = reshape ? reshape->input(0).rank() - axes : -1;
  if (kept < 0 || x.rank() != kept + std::ssize(sizes)) return {};
  Sizes wanted(reshape->input(0).shape().begin(), reshape->input(0).shape().begin() + kept);
  wanted.insert(wanted.end(), sizes.begin(), sizes.end());
  return x.shape() == wanted || ElementsOf(reshape->input(1)) == wanted ? reshape->input(0) : Value();
}

struct Span {
  int axis;
  Dim start, end;
  bool ends_axis = false;
};

// One slice or several, which keep those spans and all of the other axes.
Value Unsliced(Value x, std::vector<Span> spans) {
  for (const Node* slice = nullptr; !spans.empty(); x = slice->input(0)) {
    slice = MadeBy(x, PrimType_StridedSlice);
    if (!slice || !slice->input(3) || (slice->input(4) && !IsFilledWith(slice->input(4), 1))) return {};
    const auto starts = ElementsOf(slice->input(1)), ends = ElementsOf(slice->input(2));
    if (!starts || !ends || !slice->input(3).is_constant()) return {};
    const Integers axes = slice->input(3).integers();
    if (starts->size() != axes.size() || ends->size() != axes.size()) return {};
    for (size_t i = 0; i < axes.size(); ++i) {
      const bool is_open = (*ends)[i] == INT64_MAX;
      const auto is_it = [&](const Span& span) {
        return x.axis(span.axis) == x.axis(axes[i]) && span.start == (*starts)[i] &&
               (is_open ? span.ends_axis : span.end == (*ends)[i]);
      };
      if (!(is_open && (*starts)[i] == 0) && std::erase_if(spans, is_it) == 0) return {};
    }
  }
  return x;
}

// [..., L, 2 L - 1] by offset, if `x` is that by key. A longer row shifts each query's offsets one place further.
Value BeforeSkew(const Value& x, const Dim& length) {
  const Dim offsets = 2 * length - 1;
  const Value shifted = Unsliced(x, {{-2, 0, length}, {-1, length - 1, offsets, true}});
  const Value flat = Unpadded(Unreshaped(shifted, 1, {length + 1, offsets}), -1, 0, length - 1);
  return Unpadded(Unreshaped(flat, 2, {2 * length * length}), -1, 0, 1);
}

// The reverse: [..., L, L] by key, if `x` is that by offset.
Value BeforeUnskew(const Value& x, const Dim& length) {
  const Value shifted = Unsliced(x, {{-1, 1, 2 * length, true}});
  const Value flat = Unpadded(Unreshaped(shifted, 1, {length, 2 * length}), -1, length, 0);
  return Unpadded(Unreshaped(flat, 2, {length * (2 * length - 1)}), -1, 0, length - 1);
}

// The right operand of a product without a bias. At fixed sizes it is a constant, and the product is a layer by now.
Value RightFactorOf(const Value& product) {
  if (const Node* node = MadeBy(product, PrimType_MatMulFusion)) return node->input(1);
  const Node* layer = MadeBy(product, PrimType_FullConnection);
  const bool is_plain = layer && layer->input(1).rank() == 2 &&
                        std::none_of(layer->inputs().begin() + 2, layer->inputs().end(),
                                     [](const Value& operand) { return static_cast<bool>(operand); });
  return is_plain ? TransposedMatrices(layer->input(1)) : Value();
}

// The table that `rows` [1..., 2 L - 1, width] was padded or cropped from.
Value TableOf(Value rows, const Dim& length) {
  const auto is_matrix = [](const Value& x) {
    return x.rank() >= 2 && Product(std::span(x.shape()).first(x.rank() - 2)) == 1 && x.dim(-1).is_static();
  };
  if (!is_matrix(rows)) return {};
  if (rows.dim(-2) != 2 * length - 1 || !length.is_static()) {
    if (IsReshape(rows->producer) && is_matrix(rows->producer->input(0)) &&
        rows->producer->input(0).dim(-1) == rows.dim(-1))
      rows = rows->producer->input(0);
    const Value cut = Unsliced(rows, {{-2, 0, 2 * length - 1}}), padded = cut ? cut : rows;
    const Node* pad = MadeBy(padded, PrimType_PadFusion);
    const int64_t offsets = pad ? pad->input(0).static_dim(-2).value_or(0) : 0;
    const Dim margin = length - (offsets + 1) / 2;
    rows = offsets % 2 == 1 ? Unpadded(padded, -2, margin, margin) : Value();
  }
  return rows ? Reshaped(rows, {rows.dim(-2), rows.dim(-1)}) : rows;
}

// The farthest offset whose row may be other than zeros.
int64_t ReachOf(const Value& table) {
  const int64_t middle = table.dim(0).value() / 2, width = table.dim(1).value();
  if (!table.is_constant() || table->derivation) return middle;
  int64_t reach = 0;
  for (int64_t i = 0; const double element : table.numbers()) {
    if (element != 0) reach = std::max(reach, std::abs(i / width - middle));
    ++i;
  }
  return reach;
}

}  // namespace

Value RelativeKeysOf(const Value& term, const Value& q) {
  if (q.rank() < 2 || term.rank() != q.rank()) return {};
  const Value product = BeforeSkew(term, q.dim(-2)), factor = product ? RightFactorOf(product) : product;
  if (!factor || factor.rank() < 2 || product->producer->input(0) != q) return {};
  return TableOf(TransposedMatrices(factor), q.dim(-2));
}

Value RelativeValuesOf(const Value& term, const Value& weights) {
  if (weights.rank() < 2 || term.rank() != weights.rank()) return {};
  const Value factor = RightFactorOf(term);
  if (!factor || term->producer->input(0).rank() != weights.rank()) return {};
  return BeforeUnskew(term->producer->input(0), weights.dim(-2)) == weights ? TableOf(factor, weights.dim(-2))
                                                                            : Value();
}

std::optional<RelativeTables> Trimmed(const RelativeTables& tables) {
  const int64_t middle = tables.keys.dim(0).value() / 2, reach = std::max(ReachOf(tables.keys), ReachOf(tables.values));
  if (tables.keys.dim(0) != tables.values.dim(0) || 2 * reach + 1 > kMaxOffsets) return std::nullopt;
  const auto trimmed = [&](const Value& table) { return Slice(table, {middle - reach}, {middle + reach + 1}); };
  return RelativeTables{trimmed(tables.keys), trimmed(tables.values)};
}

}  // namespace linnet::converter
