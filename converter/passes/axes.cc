#include "converter/passes/axes.h"

#include "nnacl/ops/common/attributes.h"
#include "nnacl/ops/tensor/transpose.h"

namespace linnet::converter {
namespace {

// The axes of size 1 to drop from `longer` to get `shorter`, if that is how they differ.
std::optional<Integers> ExtraOnes(const Sizes& longer, const Sizes& shorter) {
  Integers axes;
  size_t kept = 0;
  for (int64_t axis = 0; axis < std::ssize(longer); ++axis) {
    if (kept < shorter.size() && longer[axis] == shorter[kept]) {
      ++kept;
    } else if (longer[axis] == 1) {
      axes.push_back(axis);
    } else {
      return std::nullopt;
    }
  }
  return kept == shorter.size() ? std::optional(axes) : std::nullopt;
}

// The shape as a constant operand of Reshape, with 0 for a size that stays and -1 for the only one that varies.
std::optional<Integers> ShapeCodes(const Value& x, const Sizes& shape) {
  const bool can_infer = std::ranges::count_if(shape, std::not_fn(&Dim::is_static)) == 1;
  Integers codes;
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    if (shape[axis] == 0) return std::nullopt;
    if (shape[axis].is_static()) {
      codes.push_back(shape[axis].value());
    } else if (axis < x.rank() && x.dim(axis) == shape[axis]) {
      codes.push_back(0);
    } else if (can_infer && Product(shape) == Product(x.shape())) {
      codes.push_back(-1);
    } else {
      return std::nullopt;
    }
  }
  return codes;
}

// `size` as a vector of one element: one of `sizes`, or a fixed multiple or part of some neighbouring axes of `x`.
Value Measure(const Dim& size, const Value& x, const Value& sizes) {
  if (size.is_static()) return Constant(Integers{size.value()});
  for (int first = 0; first < x.rank(); ++first) {
    if (x.dim(first).is_static()) continue;
    Dim product = 1;
    Value measured;
    for (int axis = first; axis < x.rank(); ++axis) {
      if (x.dim(axis).is_static()) continue;
      product = product * x.dim(axis);
      measured = measured ? measured * SizeOf(x, axis) : SizeOf(x, axis);
      if (product == size) return measured;
      if (const auto times = size.DividedBy(product); times && times->is_static()) return measured * times->value();
      if (const auto parts = product.DividedBy(size); parts && parts->is_static()) return measured / parts->value();
    }
  }
  if (!sizes || !sizes->elements) return {};
  const int64_t index = std::ranges::find(*sizes->elements, size) - sizes->elements->begin();
  return index < std::ssize(*sizes->elements) ? Cast(Slice(sizes, {index}, {index + 1}), DataType_Int64) : Value();
}

bool MightGrow(const Dim& size, const Dim& other) { return Broadcast(size, other) != size; }

std::optional<Cut> CutOfSlice(const Node& slice) {
  const Value& x = slice.input(0);
  const auto is_fixed = [](const Value& operand) { return !operand || operand.is_constant(); };
  if (!std::ranges::all_of(std::span(slice.inputs()).subspan(1), is_fixed)) return std::nullopt;
  const Integers starts = slice.input(1).integers(), ends = slice.input(2).integers();
  const Integers axes = slice.input(3) ? slice.input(3).integers() : Iota(starts.size());
  const Integers steps = slice.input(4) ? slice.input(4).integers() : Integers(starts.size(), 1);
  if (ends.size() != starts.size() || axes.size() != starts.size() || steps.size() != starts.size())
    return std::nullopt;
  std::optional<Cut> cut;
  for (size_t i = 0; i < axes.size(); ++i) {
    const int axis = x.axis(axes[i]);
    if (steps[i] == 1 && slice.output().dim(axis) == x.dim(axis)) continue;
    if (cut || steps[i] == 0 || !x.static_dim(axis)) return std::nullopt;
    cut = Cut{x, axis, nnacl::ResolveSlice(x.dim(axis).value(), starts[i], ends[i], steps[i])};
  }
  return cut;
}

std::optional<Cut> CutOfSplit(const Node& split, const Value& part) {
  Cut cut{split.input(0), split.input(0).axis(split.Get(nnacl::kAxis)), {}};
  for (const Value& output : split.outputs) {
    const std::optional<int64_t> size = output.static_dim(cut.axis);
    if (!size) break;
    cut.range = {cut.range.first + cut.range.count, *size};
    if (output == part) return cut;
  }
  return std::nullopt;
}

}  // namespace

Value Transposed(const Value& x, const Integers& perm) {
  if (std::ranges::is_sorted(perm)) return x;
  const Node* inner = MadeBy(x, PrimType_Transpose);
  return inner ? Transpose(inner->input(0), Permuted(PermOf(*inner), perm)) : Transpose(x, perm);
}

Value TransposedMatrices(const Value& x) { return Transposed(x, MovingLast(x.rank() - 2, x.rank())); }

Value MergeTransposes(const Node& node) {
  if (node.type != PrimType_Transpose || !MadeBy(node.input(0), PrimType_Transpose)) return {};
  return Transposed(node.input(0), PermOf(node));
}

Value Reshaped(const Value& x, const Sizes& shape, const Value& sizes) {
  if (x.shape() == shape) return x;
  if (const auto fixed = StaticValues(shape)) return ReshapeExactly(x, *fixed);
  if (const auto axes = ExtraOnes(shape, x.shape())) return Unsqueeze(x, *axes);
  if (const auto axes = ExtraOnes(x.shape(), shape)) return Squeeze(x, *axes);
  if (const auto codes = ShapeCodes(x, shape)) return Reshape(x, *codes);
  Values pieces;
  for (const Dim& size : shape) {
    pieces.push_back(Measure(size, x, sizes));
    if (!pieces.back()) return {};
  }
  Value y = ReshapeExactly(x, Concat(pieces, 0));
  y->type.shape = shape;
  return y;
}

Value WithLeadingOnes(const Value& x, int rank) { return x.rank() < rank ? Unsqueeze(x, Iota(rank - x.rank())) : x; }

Value Covering(const Value& x, const Value& other, const Integers& axes) {
  const Value one = Constant(Integers{1});
  Values sizes(x.rank(), one);
  for (const int64_t axis : axes) {
    if (MightGrow(x.dim(axis), other.dim(axis))) sizes[axis] = SizeOf(other, axis);
  }
  return std::ranges::count(sizes, one) == x.rank() ? x : Expand(x, Concat(sizes, 0));
}

bool Covers(const Value& x, const Value& other) {
  return other.rank() <= x.rank() &&
         std::equal(x.shape().end() - other.rank(), x.shape().end(), other.shape().begin(), std::not_fn(MightGrow));
}

std::optional<std::vector<AxisGroup>> GroupAxes(const Sizes& from, const Sizes& to) {
  struct Side {
    // Adds the next axis that is longer than 1 to `group`.
    bool Take(Integers& group) {
      while (next < std::ssize(shape) && shape[next] == 1) ++next;
      if (next == std::ssize(shape)) return false;
      product = product * shape[next];
      group.push_back(next++);
      return true;
    }

    const Sizes& shape;
    int64_t next = 0;
    Dim product = 1;
  } before{from}, after{to};

  if (Product(from) == 0 || Product(from) != Product(to)) return std::nullopt;
  std::vector<AxisGroup> groups;
  for (AxisGroup group; before.Take(group.from); group = {}) {
    while (before.product != after.product) {
      const bool is_behind = before.product.is_static() && after.product.is_static()
                                 ? before.product.value() < after.product.value()
                                 : after.product.DividedBy(before.product).has_value();
      if (!(is_behind && before.Take(group.from)) && !after.Take(group.to) && !before.Take(group.from)) {
        return std::nullopt;
      }
    }
    groups.push_back(group);
    before.product = after.product = 1;
  }
  return groups;
}

std::optional<Cut> CutOf(const Value& value) {
  if (const Node* slice = MadeBy(value, PrimType_StridedSlice)) return CutOfSlice(*slice);
  if (const Node* split = MadeBy(value, PrimType_Split)) return CutOfSplit(*split, value);
  return std::nullopt;
}

}  // namespace linnet::converter
