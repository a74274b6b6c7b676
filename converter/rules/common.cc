#include "converter/rules/common.h"

#include "converter/ir/builder.h"
#include "nnacl/ops/math/reduce.h"
#include "nnacl/ops/tensor/transpose.h"

namespace linnet::converter {

Dim AsSize(const Dim& formula) {
  return formula.is_static() || formula.is_never_negative() ? formula : Dim::Function("size", {&formula, 1});
}

Dim CountIn(const Value& operand) {
  const MaybeSizes elements = ElementsOf(operand);
  return elements && elements->size() == 1 ? elements->front() : Dim::AnyInteger();
}

Sizes JoinedSizes(std::initializer_list<std::span<const Dim>> pieces) {
  Sizes shape;
  for (const auto piece : pieces) shape.insert(shape.end(), piece.begin(), piece.end());
  return shape;
}

Sizes WithSize(const Value& x, int64_t axis, const Dim& size) {
  Sizes shape = x.shape();
  shape[x.axis(axis)] = size;
  return shape;
}

std::vector<bool> AxesMask(const Integers& axes, int64_t rank) {
  std::vector<bool> mask(rank);
  for (const int64_t axis : axes) {
    if (axis < -rank || axis >= rank) Fail("axis ", axis, " is out of range for ", rank, " axes");
    if (mask[axis < 0 ? axis + rank : axis]) Fail("axis ", axis, " is listed twice");
    mask[axis < 0 ? axis + rank : axis] = true;
  }
  return mask;
}

MaybeSizes UnknownSizesAfter(int rank, const Value& axes, int sign) {
  const MaybeSizes listed = ElementsOf(axes);
  if (!listed || rank + sign * std::ssize(*listed) < 0) return std::nullopt;
  return UnknownSizes(rank + sign * std::ssize(*listed));
}

Sizes ReducedSizes(const Value& x, const std::vector<bool>& reduced, bool keep_dims) {
  Sizes shape;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (!reduced[axis] || keep_dims) shape.push_back(reduced[axis] ? 1 : x.dim(axis));
  }
  return shape;
}

MaybeSizes ReducedShape(const Draft& draft) {
  const Value &x = draft.inputs[0], axes = draft.input(1);
  const bool keep_dims = draft.Get(nnacl::kKeepDims);
  if (!axes) return ReducedSizes(x, std::vector(x.rank(), true), keep_dims);
  if (axes.is_constant()) return ReducedSizes(x, AxesMask(axes.integers(), x.rank()), keep_dims);
  return keep_dims ? UnknownSizes(x.rank()) : UnknownSizesAfter(x.rank(), axes, -1);
}

MaybeSizes ShapeFrom(const Value& list) {
  MaybeSizes sizes = ElementsOf(list);
  if (sizes) std::ranges::transform(*sizes, sizes->begin(), AsSize);
  return sizes;
}

Sizes SizesFromList(const Value& x, const Value& list, int per_axis,
                    const std::function<Dim(const Dim& size, const Dim* entries)>& formula) {
  const MaybeSizes entries = ElementsOf(list);
  if (!entries) return UnknownSizes(x.rank());
  if (std::ssize(*entries) != int64_t{per_axis} * x.rank())
    Fail(ToString(*entries), " does not fit ", ToString(x.shape()));
  Sizes shape = x.shape();
  for (int axis = 0; axis < x.rank(); ++axis) shape[axis] = AsSize(formula(shape[axis], entries->data() + axis));
  return shape;
}

Value PermutedList(const Value& list, const Integers& order, int lists) {
  Integers indices;
  for (int i = 0; i < lists; ++i) {
    for (const int64_t axis : order) indices.push_back(i * std::ssize(order) + axis);
  }
  return list ? Gather(list, Constant(indices)) : list;
}

bool ReorderLists(Reordering& change) {
  for (Value& list : std::span(change.inputs).subspan(1)) list = PermutedList(list, change.order);
  return true;
}

bool IsReshape(const Node* node) {
  return node && (node->type == PrimType_Reshape || node->type == PrimType_Flatten || node->type == PrimType_Squeeze ||
                  node->type == PrimType_Unsqueeze);
}

Integers PermOf(const Node& transpose) {
  const auto perm = transpose.Get(nnacl::kPerm);
  if (!perm.empty()) return {perm.begin(), perm.end()};
  const Integers axes = Iota(transpose.output().rank());
  return {axes.rbegin(), axes.rend()};
}

std::optional<Integers> ConstantAxes(const Value& axes, const Value& x) {
  if (!axes.is_constant()) return std::nullopt;
  Integers resolved = axes.integers();
  for (int64_t& axis : resolved) axis = x.axis(axis);
  return resolved;
}

std::optional<Integers> ReducedAxesOf(const Node& reduce) {
  if (!reduce.input(1)) return Iota(reduce.input(0).rank());
  std::optional<Integers> axes = ConstantAxes(reduce.input(1), reduce.input(0));
  if (!axes) return axes;
  std::ranges::sort(*axes);
  axes->erase(std::unique(axes->begin(), axes->end()), axes->end());
  return axes;
}

}  // namespace linnet::converter
