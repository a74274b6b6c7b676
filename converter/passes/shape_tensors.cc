// Cuts short the arithmetic that exporters do on shapes.
#include <unordered_map>

#include "converter/ir/builder.h"
#include "converter/passes/passes.h"
#include "converter/rules/common.h"
#include "nnacl/ops/tensor/reshape.h"

namespace linnet::converter {
namespace {

// A target that gives `shape` in every run: 0 for a size that stays, and -1 for one that the others determine.
std::optional<Integers> ConstantTarget(const Value& x, const Sizes& requested) {
  Integers target;
  for (int axis = 0; axis < std::ssize(requested); ++axis) {
    const Dim& size = requested[axis];
    const bool stays = x.has_rank() && axis < x.rank() && size == x.dim(axis);
    target.push_back(size.is_static() ? size.value() : stays ? 0 : -1);
  }
  const bool had_rest = std::ranges::count(requested, Dim(-1)) > 0;
  const auto rests = std::ranges::count(target, -1);
  if (rests > 1) return std::nullopt;
  if (rests == 0 || had_rest) return target;
  // A new -1 would hide that a size does not fit, and beside one that turns out to be 0 it would determine nothing.
  const bool fits = x.has_rank() && Product(requested) == Product(x.shape());
  return fits && std::ranges::count(target, 0) == 0 ? std::optional(target) : std::nullopt;
}

void FixTarget(Node& reshape) {
  const MaybeSizes requested = ElementsOf(reshape.input(1));
  if (!requested || reshape.input(1).is_constant()) return;
  if (reshape.Get(nnacl::kAllowZero) && std::ranges::count(*requested, Dim(0)) > 0) return;
  if (const std::optional<Integers> target = ConstantTarget(reshape.input(0), *requested)) {
    reshape.SetInput(1, Constant(*target));
    reshape.attributes = {};
  }
}

class Simplifier {
 public:
  // A body starts afresh: it is planned on its own, and reads what it captures as plain data.
  void Visit(Graph& graph) {
    for (const Value& input : graph.inputs) Offer(input);
    for (Node& node : graph.nodes()) {
      if (node.erased()) continue;
      for (const auto& body : node.bodies) Simplifier().Visit(*body);
      if (node.type == PrimType_Reshape) FixTarget(node);
      if (node.type == PrimType_Shape) Offer(node.input(0));
      if (node.outputs.size() == 1) Rebuild(node);
    }
  }

 private:
  struct Axis {
    Value of;
    int index;
  };

  // Only inputs and the tensors that the model itself measures, since one more reader would keep others from fusing.
  void Offer(const Value& x) {
    for (int axis = 0; x.has_rank() && axis < x.rank(); ++axis) sources_.try_emplace(x.dim(axis).hash(), Axis{x, axis});
  }

  // Empty if a size has no source.
  Values Pieces(const Sizes& elements) const {
    Values pieces;
    for (size_t i = 0, end = 0; i < elements.size(); i = end) {
      end = i + 1;
      if (elements[i].is_static()) {
        while (end < elements.size() && elements[end].is_static()) ++end;
        pieces.push_back(Constant(StaticValues(std::span(elements).subspan(i, end - i)).value_or(Integers())));
        continue;
      }
      const auto found = sources_.find(elements[i].hash());
      if (found == sources_.end()) return {};
      const auto& [x, first] = found->second;
      int64_t last = first + 1;
      for (; end < elements.size() && last < x.rank() && elements[end] == x.dim(last); ++end) ++last;
      pieces.push_back(ShapeOf(x, first, last));
    }
    return pieces;
  }

  void Rebuild(Node& node) {
    const Value y = node.output();
    const std::optional<Sizes>& elements = y->elements;
    if (!elements || y.dtype() == DataType_Bool || y.rank() > 1) return;
    const Cursor cursor(node, {node.origin.sources, "simplify shapes"});
    const Values pieces = Pieces(*elements);
    if (pieces.empty()) return;
    const Value vector = Concat(pieces, 0);
    ReplaceUses(y, Cast(y.rank() == 0 ? Reshape(vector, Integers{}) : vector, y.dtype()));
  }

  // By the hash of the size.
  std::unordered_map<uint64_t, Axis> sources_;
};

}  // namespace

void SimplifyShapes(Graph& graph) { Simplifier().Visit(graph); }

}  // namespace linnet::converter
