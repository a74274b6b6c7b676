// Indexing at constant places. Slices are views and cost nothing, and a chain of updates to one tensor, as streaming
// models make to their caches, becomes one Concat.
#include <unordered_map>

#include "converter/passes/axes.h"
#include "converter/passes/passes.h"
#include "nnacl/ops/common/attributes.h"
#include "nnacl/ops/tensor/scatter.h"

namespace linnet::converter {
namespace {

// Longer joins are left alone, or a long chain of them would take quadratic time.
constexpr size_t kMaxParts = 32;

const Node* JoinAlong(const Value& value, int axis) {
  const Node* concat = MadeBy(value, PrimType_Concat);
  return concat && concat->inputs().size() <= kMaxParts && value.axis(concat->Get(nnacl::kAxis)) == axis ? concat
                                                                                                         : nullptr;
}

// A range of an axis of fixed size, in pieces: one from each part, if `x` is joined along that axis.
Values PiecesOf(const Value& x, int axis, int64_t first, int64_t end) {
  const Node* concat = JoinAlong(x, axis);
  const auto is_fixed = [&](const Value& part) { return part.static_dim(axis).has_value(); };
  Values pieces;
  for (const Value& part : concat&& std::ranges::all_of(concat->inputs(), is_fixed) ? concat->inputs() : Values{x}) {
    const int64_t size = part.dim(axis).value(), from = std::max<int64_t>(first, 0), to = std::min(end, size);
    if (from < to) pieces.push_back(to - from == size ? part : Slice(part, {from}, {to}, {axis}));
    first -= size;
    end -= size;
  }
  return pieces;
}

Value SliceAtSource(const Node& node) {
  const std::optional<Cut> cut = node.type == PrimType_StridedSlice ? CutOf(node.output()) : std::nullopt;
  if (!cut || cut->range.step != 1) return {};
  const int64_t first = cut->range.first, end = first + cut->range.count;
  const Values pieces = JoinAlong(cut->source, cut->axis) ? PiecesOf(cut->source, cut->axis, first, end) : Values();
  const bool moved = pieces.size() == 1 && (!pieces[0]->producer || pieces[0]->producer->input(0) != cut->source);
  return moved ? pieces[0] : Value();
}

Value FlattenJoins(const Node& node) {
  if (node.type != PrimType_Concat) return {};
  const int axis = node.output().axis(node.Get(nnacl::kAxis));
  Values parts;
  for (const Value& part : node.inputs()) {
    if (const Node* inner = HasOneUse(part) ? JoinAlong(part, axis) : nullptr) {
      parts.insert(parts.end(), inner->inputs().begin(), inner->inputs().end());
    } else if (part.static_shape() != Integers{0} && part.dim(axis) != 0) {
      parts.push_back(part);
    }
  }
  return parts.empty() || parts == node.inputs() ? Value() : Concat(parts, axis);
}

Value GatherAsSlice(const Node& node) {
  if (node.type != PrimType_Gather || !node.input(1).is_constant()) return {};
  const Value& x = node.input(0);
  const int axis = x.axis(node.Get(nnacl::kAxis));
  const Integers indices = node.input(1).integers();
  const std::optional<int64_t> size = x.static_dim(axis);
  // An index out of range must stay an error. Shape arithmetic is evaluated by the planner either way.
  const auto is_outside = [&](int64_t index) { return index < -*size || index >= *size; };
  if (!size || indices.empty() || std::ranges::any_of(indices, is_outside) || x->elements) return {};
  const auto resolved = [&](size_t i) { return indices[i] < 0 ? indices[i] + *size : indices[i]; };
  const int64_t first = resolved(0), step = indices.size() > 1 ? resolved(1) - first : 1;
  for (int64_t i = 0; i < std::ssize(indices); ++i) {
    if (step < 1 || resolved(i) != first + i * step) return {};
  }
  const Value sliced = Slice(x, {first}, {resolved(indices.size() - 1) + 1}, {axis}, {step});
  return Reshaped(sliced, node.output().shape());
}

struct Box {
  Integers starts, sizes;
};

// The box whose places `coordinates` lists in row-major order, `depth` numbers each.
std::optional<Box> BoxOf(const Integers& coordinates, const Integers& shape, int64_t depth) {
  Box box{Integers(shape.size(), 0), shape};
  int64_t places = 1;
  for (int64_t axis = 0; axis < depth; ++axis) {
    const int64_t first = coordinates[axis], last = coordinates[coordinates.size() - depth + axis];
    if (first < 0 || last < first || last >= shape[axis]) return std::nullopt;
    box.starts[axis] = first;
    places *= box.sizes[axis] = last - first + 1;
  }
  if (places != std::ssize(coordinates) / depth) return std::nullopt;
  for (int64_t place = 0; place < places; ++place) {
    for (int64_t axis = depth - 1, rest = place; axis >= 0; rest /= box.sizes[axis--]) {
      if (coordinates[place * depth + axis] != box.starts[axis] + rest % box.sizes[axis]) return std::nullopt;
    }
  }
  return box;
}

// `x` with `update` in place of the box, which it already matches on the axes before `axis`.
Value Updated(const Value& x, const Box& box, const Value& update, int axis) {
  if (axis == x.rank()) return update;
  const int64_t first = box.starts[axis], end = first + box.sizes[axis], size = x.dim(axis).value();
  if (end - first == size) return Updated(x, box, update, axis + 1);
  Values parts = PiecesOf(x, axis, 0, first);
  parts.push_back(Updated(Slice(x, {first}, {end}, {axis}), box, update, axis + 1));
  for (const Value& piece : PiecesOf(x, axis, end, size)) parts.push_back(piece);
  return Concat(parts, axis);
}

Value ScatterAsJoin(const Node& node) {
  if (node.type != PrimType_ScatterNd || node.Get(nnacl::kScatterMode) != nnacl::ScatterMode::kNone) return {};
  const Value &x = node.input(0), &indices = node.input(1), &update = node.input(2);
  const std::optional<Integers> shape = x.static_shape();
  if (!shape || !indices.is_constant() || indices.tensor().count() == 0 || !update.static_shape()) return {};
  const std::optional<Box> box = BoxOf(indices.integers(), *shape, indices.dim(-1).value());
  return box ? Updated(x, *box, ReshapeExactly(update, box->sizes), 0) : Value();
}

}  // namespace

void SimplifySlices(Graph& graph) { Rewrite(graph, {GatherAsSlice, ScatterAsJoin, SliceAtSource, FlattenJoins}); }

void NestJoins(Graph& graph) {
  // By its first part, the latest Concat as the model has it, and its result.
  struct Join {
    Values parts;
    int axis;
    Value result;
  };
  std::unordered_map<const ValueInfo*, Join> latest;
  ForEachNode(graph, [&](Node& node) {
    if (node.type != PrimType_Concat || &node.graph() != &graph || !node.output().has_rank() || node.output()->elements)
      return;
    const Join own{node.inputs(), node.output().axis(node.Get(nnacl::kAxis)), node.output()};
    const Join before = std::exchange(latest[own.parts[0].get()], own);
    const size_t count = before.parts.size();
    if (count < 2 || count >= own.parts.size() || before.axis != own.axis ||
        !std::equal(before.parts.begin(), before.parts.end(), own.parts.begin()))
      return;
    Values parts{before.result};
    parts.insert(parts.end(), own.parts.begin() + static_cast<ptrdiff_t>(count), own.parts.end());
    const Cursor cursor(node, node.origin);
    ReplaceUses(own.result, latest[own.parts[0].get()].result = Concat(parts, own.axis));
    node.Erase();
  });
}

}  // namespace linnet::converter
