// Symbolic shapes of the operators that rearrange elements.
#include <bit>

#include "converter/ir/operator_rules.h"
#include "converter/ir/permutation.h"
#include "nnacl/ops/common/attributes.h"
#include "nnacl/ops/tensor/reshape.h"
#include "nnacl/ops/tensor/slice.h"
#include "nnacl/ops/tensor/transpose.h"

namespace linnet::converter {
namespace {

// Exporters write "to the end" as the largest int32 or int64.
constexpr int64_t kOpenEnd = INT32_MAX;

MaybeSizes Reshaped(const Draft& draft) {
  const Value& x = draft.inputs[0];
  const MaybeSizes requested = ElementsOf(draft.inputs[1]);
  if (!requested) return std::nullopt;
  Sizes shape = *requested;
  const auto mismatch = [&] { Fail("cannot reshape ", ToString(x.type()), " to ", ToString(*requested)); };
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    Dim& size = shape[axis];
    if (size == 0 && !draft.Get(nnacl::kAllowZero)) {
      if (x.has_rank() && axis >= x.rank()) mismatch();
      size = x.has_rank() ? x.dim(axis) : Dim::Unknown();
    } else if (size != -1 && !size.is_never_negative()) {
      if (size.is_static()) mismatch();
      size = Dim::Unknown();
    }
  }
  if (std::ranges::count(shape, Dim(-1)) > 1) mismatch();
  if (const auto rest = std::ranges::find(shape, Dim(-1)); rest != shape.end()) {
    *rest = 1;
    const Dim whole = x.has_rank() ? Product(x.shape()) : Dim::Unknown(), others = Product(shape);
    *rest = whole.DividedBy(others).value_or(Dim::Function("/", Sizes{whole, others}));
  }
  return shape;
}

Sizes Flattened(const Draft& draft) {
  const Value& x = draft.inputs[0];
  if (!x.has_rank()) return UnknownSizes(2);
  const int axis = draft.Get(nnacl::kAxis) == x.rank() ? x.rank() : x.axis(draft.Get(nnacl::kAxis));
  return {Product(std::span(x.shape()).first(axis)), Product(std::span(x.shape()).subspan(axis))};
}

MaybeSizes Squeezed(const Value& x, const Value& axes) {
  if (!axes) return std::nullopt;
  if (!axes.is_constant()) return UnknownSizesAfter(x.rank(), axes, -1);
  const std::vector<bool> dropped = AxesMask(axes.integers(), x.rank());
  Sizes shape;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (!dropped[axis]) {
      shape.push_back(x.dim(axis));
    } else if (x.static_dim(axis).value_or(1) != 1) {
      Fail("cannot squeeze axis ", axis, " of ", ToString(x.shape()), ": its size is not 1");
    }
  }
  return shape;
}

MaybeSizes Unsqueezed(const Value& x, const Value& axes) {
  if (!axes.is_constant()) return UnknownSizesAfter(x.rank(), axes, 1);
  Sizes shape;
  auto next = x.shape().begin();
  for (const bool added : AxesMask(axes.integers(), x.rank() + axes.tensor().count()))
    shape.push_back(added ? 1 : *next++);
  return shape;
}

Sizes Transposed(const Value& x, std::span<const int64_t> given) {
  const Integers perm(given.begin(), given.end());
  const Sizes shape = x.has_rank() ? x.shape() : UnknownSizes(std::min<size_t>(perm.size(), nnacl::kMaxRank));
  if (perm.empty()) return {shape.rbegin(), shape.rend()};
  if (!std::ranges::is_permutation(perm, Iota(shape.size()))) {
    Fail(ToString(Sizes(perm.begin(), perm.end())), " is not a permutation of the axes of ", ToString(shape));
  }
  return Permuted(shape, perm);
}

Dim SlicedSize(const Dim& size, const Dim& start, const Dim& end, const Dim& step) {
  if (step == 0) Fail("a step is 0");
  if (const auto fixed = StaticValues(Sizes{size, start, end, step})) {
    return nnacl::ResolveSlice((*fixed)[0], (*fixed)[1], (*fixed)[2], (*fixed)[3]).count;
  }
  const auto at_most = [](const Dim& a, const Dim& b) { return (b - a).is_never_negative(); };
  const Dim stop = at_most(kOpenEnd, end) || at_most(size, end) ? size : end;
  if (step == 1 && at_most(0, start) && at_most(start, stop) && at_most(stop, size)) return stop - start;
  // The first rows of a table of positions.
  if (step == 1 && start == 0 && size.is_static() && size.value() > 1 && at_most(0, end))
    return Dim::Capped(end, size.value());
  if (step == -1 && start == -1 && end.is_static() && end.value() <= -kOpenEnd) return size;
  return Dim::Function("slice", Sizes{size, start, stop, step});
}

Sizes Sliced(const Draft& draft) {
  const Value &x = draft.inputs[0], axes_input = draft.input(3), steps_input = draft.input(4);
  const MaybeSizes starts = ElementsOf(draft.inputs[1]), ends = ElementsOf(draft.inputs[2]);
  if (!starts || !ends || (axes_input && !axes_input.is_constant())) return UnknownSizes(x.rank());
  const Integers axes = axes_input ? axes_input.integers() : Iota(starts->size());
  const MaybeSizes steps = steps_input ? ElementsOf(steps_input) : Sizes(axes.size(), 1);
  if (!steps) return UnknownSizes(x.rank());
  if (starts->size() != axes.size() || ends->size() != axes.size() || steps->size() != axes.size()) {
    Fail("starts, ends, axes and steps differ in length");
  }
  Sizes shape = x.shape();
  for (size_t i = 0; i < axes.size(); ++i) {
    shape[x.axis(axes[i])] = SlicedSize(x.dim(axes[i]), (*starts)[i], (*ends)[i], (*steps)[i]);
  }
  return shape;
}

std::vector<Sizes> SplitShapes(const Draft& draft) {
  const Value &x = draft.inputs[0], given = draft.input(1);
  const int axis = x.axis(draft.Get(nnacl::kAxis));
  const auto parts = static_cast<int64_t>(draft.output_count);
  Sizes sizes = UnknownSizes(parts);
  if (given.is_constant()) {
    const Integers fixed = given.integers();
    sizes.assign(fixed.begin(), fixed.end());
  } else if (given) {
    sizes = ElementsOf(given).value_or(sizes);
  } else if (const std::optional<int64_t> whole = x.static_dim(axis)) {
    const int64_t each = nnacl::CeilDiv(*whole, parts);
    for (int64_t i = 0; i < parts; ++i) sizes[i] = std::clamp<int64_t>(*whole - i * each, 0, each);
  } else if (const std::optional<Dim> each = x.dim(axis).DividedBy(parts)) {
    sizes.assign(parts, *each);
  }
  if (std::ssize(sizes) != parts) Fail("it has ", sizes.size(), " sizes for ", parts, " outputs");
  std::vector<Sizes> shapes(parts, x.shape());
  for (int64_t i = 0; i < parts; ++i) shapes[i][axis] = AsSize(sizes[i]);
  return shapes;
}

bool MayBeEmptyVector(const Sizes& shape) { return shape.size() == 1 && !shape[0].is_static(); }

MaybeSizes Concatenated(const Draft& draft) {
  // A tensor of shape [0] joins others of any rank.
  Values parts = draft.inputs;
  std::erase_if(parts, [](const Value& part) { return part.static_shape() == Integers{0}; });
  const auto first = std::ranges::find_if(parts, &Value::has_rank);
  if (first == parts.end()) return std::nullopt;
  const int axis = first->axis(draft.Get(nnacl::kAxis));
  Sizes shape = first->shape();
  shape[axis] = 0;
  // Where sizes must agree, any will do. A KV cache's own would hide that the result matches the queries.
  const bool is_cache = !(*first)->producer;
  for (const Value& part : parts) {
    const Sizes other = part.has_rank() ? part.shape() : UnknownSizes(shape.size());
    bool fits = other.size() == shape.size();
    if (!fits && (MayBeEmptyVector(other) || MayBeEmptyVector(first->shape()))) return std::nullopt;
    for (int i = 0; fits && i < std::ssize(shape); ++i) {
      fits = i == axis || !Differ(shape[i], other[i]);
      const bool replaces = other[i].is_static() || (is_cache && part.has_rank() && !shape[i].is_static());
      shape[i] = i == axis ? shape[i] + other[i] : replaces ? other[i] : shape[i];
    }
    if (!fits) Fail("cannot join ", ToString(first->shape()), " and ", ToString(other), " along axis ", axis);
  }
  return shape;
}

MaybeSizes Expanded(const Value& x, const Value& target) {
  MaybeSizes requested = ElementsOf(target);
  if (!requested) return std::nullopt;
  std::ranges::transform(*requested, requested->begin(), AsSize);
  return Broadcast(x.shape(), *requested);
}

// For operators that compute each size from the input's, and from a list with `per_axis` entries for every axis.
template <typename Formula>
Sizes FromList(const Value& x, const Value& list, int per_axis, Formula formula) {
  const MaybeSizes entries = ElementsOf(list);
  if (!entries) return UnknownSizes(x.rank());
  if (std::ssize(*entries) != int64_t{per_axis} * x.rank())
    Fail(ToString(*entries), " does not fit ", ToString(x.shape()));
  Sizes shape = x.shape();
  for (int axis = 0; axis < x.rank(); ++axis) shape[axis] = AsSize(formula(shape[axis], entries->data() + axis));
  return shape;
}

Sizes Resized(const Draft& draft) {
  const Value &x = draft.inputs[0], scales = draft.input(2), sizes = draft.input(3);
  if (sizes) return FromList(x, sizes, 1, [](const Dim&, const Dim* size) { return *size; });
  if (!scales.is_constant() || scales.tensor().count() != x.rank()) return UnknownSizes(x.rank());
  Sizes shape = x.shape();
  for (int axis = 0; axis < x.rank(); ++axis) {
    const float scale = scales.tensor().data<float>()[axis];
    if (!(scale > 0 && scale < double{kOpenEnd})) Fail("a scale is ", scale);
    if (scale == 1) continue;
    // In float32, as the operator's own rule has it.
    shape[axis] = shape[axis].is_static()
                      ? static_cast<int64_t>(
                            std::min(scale * static_cast<float>(shape[axis].value()), 2.0F * nnacl::kMaxElements))
                      : Dim::Function("scaled", Sizes{shape[axis], std::bit_cast<int32_t>(scale)});
  }
  return shape;
}

MaybeSizes RearrangedShape(const Draft& draft) {
  const Value &x = draft.inputs[0], list = draft.input(1);
  if (draft.type == PrimType_Reshape) return Reshaped(draft);
  if (draft.type == PrimType_Flatten) return Flattened(draft);
  if (draft.type == PrimType_Concat) return Concatenated(draft);
  if (draft.type == PrimType_Transpose && (x.has_rank() || !draft.Get(nnacl::kPerm).empty())) {
    return Transposed(x, draft.Get(nnacl::kPerm));
  }
  if (!x.has_rank()) return std::nullopt;
  switch (draft.type) {
    case PrimType_Squeeze:
      return Squeezed(x, list);
    case PrimType_Unsqueeze:
    case PrimType_ExpandDims:
      return Unsqueezed(x, list);
    case PrimType_StridedSlice:
      return Sliced(draft);
    case PrimType_UniformReal:
    case PrimType_RandomStandardNormal:
    case PrimType_ConstantOfShape:
      return Expanded(0, x);
    case PrimType_Conv2DBackpropFilterFusion:
      return Expanded(0, draft.input(2));
    case PrimType_StridedSliceGrad:
    case PrimType_ResizeGrad:
    case PrimType_Fill:
    case PrimType_SparseToDense:
      return Expanded(0, list);
    case PrimType_BroadcastTo:
      return Expanded(x, list);
    case PrimType_TileFusion:
      return FromList(x, list, 1, [](const Dim& size, const Dim* repeats) { return size * *repeats; });
    case PrimType_PadFusion:
      return FromList(x, list, 2, [&](const Dim& size, const Dim* pads) { return size + pads[0] + pads[x.rank()]; });
    case PrimType_Resize:
      return Resized(draft);
    default:
      return std::nullopt;
  }
}

}  // namespace

std::vector<Sizes> RearrangedShapes(const Draft& draft) {
  if (draft.type == PrimType_Split && draft.inputs[0].has_rank()) return SplitShapes(draft);
  const MaybeSizes shape = RearrangedShape(draft);
  return shape ? std::vector(1, *shape) : std::vector<Sizes>();
}

}  // namespace linnet::converter
