// Rotary position embeddings:  x * cos + turned(x) * sin, where turning maps each pair (a, b) to (-b, a).
#include "converter/passes/axes.h"
#include "converter/passes/passes.h"
#include "nnacl/ops/common/attributes.h"
#include "nnacl/ops/nn/attention.h"

namespace linnet::converter {
namespace {

bool IsCutOfLastAxis(const Value& part, const Value& x, const nnacl::SliceRange& range) {
  const std::optional<Cut> cut = CutOf(part);
  return cut && cut->source == x && cut->axis == x.rank() - 1 && cut->range.first == range.first &&
         cut->range.count == range.count && cut->range.step == range.step;
}

Pattern JoinedLast(const Pattern& first, const Pattern& second) {
  return Op(PrimType_Concat, {first, second}, [](const Node& node) {
    return node.inputs().size() == 2 && node.output().axis(node.Get(nnacl::kAxis)) == node.output().rank() - 1;
  });
}

Pattern WithLastAxisAdded(const Pattern& x) {
  const auto adds_last = [](const Node& node) {
    Sizes shape = node.input(0).shape();
    shape.emplace_back(1);
    return shape == node.output().shape();
  };
  return Op(PrimType_Unsqueeze, {x}, adds_last) | Op(PrimType_Reshape, {x}, adds_last);
}

Value Rotated(const Value& x, const Value& cos, const Value& sin, bool interleaved) {
  if (!IsFloat(x.dtype()) || cos.shape() != sin.shape() || cos.rank() < 1 || cos.rank() > x.rank()) return {};
  if (cos.dim(-1) != x.dim(-1)) return {};
  const Value rows = Covering(x, WithLeadingOnes(cos, x.rank()), Iota(x.rank() - 1));
  return Emit(PrimType_RotaryEmbedding, {rows, cos, sin}, {{nnacl::kInterleaved, interleaved}});
}

}  // namespace

void FuseRotaryEmbeddings(Graph& graph) {
  const Pattern x = Any(), cos = Any(), sin = Any(), first = Any(), second = Any();
  const Pattern minus_second = Op(PrimType_Neg, {second}) | second * -1;
  const Pattern halves = JoinedLast(minus_second, first);
  const Pattern neighbours =
      Op(PrimType_Reshape, {JoinedLast(WithLastAxisAdded(minus_second), WithLastAxisAdded(first))});
  const auto rotate = [&](const Match& m) {
    const bool interleaved = !m[halves];
    const int64_t width = m[x].rank() > 0 ? m[x].static_dim(-1).value_or(1) : 1, half = width / 2;
    const int64_t step = interleaved ? 2 : 1, gap = interleaved ? 1 : half;
    const bool fits = width % 2 == 0 && IsCutOfLastAxis(m[first], m[x], {0, half, step}) &&
                      IsCutOfLastAxis(m[second], m[x], {gap, half, step}) &&
                      (!interleaved || m[neighbours].shape() == m[x].shape());
    return fits ? Rotated(m[x], m[cos], m[sin], interleaved) : Value();
  };

  // Some models rotate only the first elements, and join the rest on again.
  const Pattern rest = Any(), rotated = Op(PrimType_RotaryEmbedding, {first});
  const auto rotate_part = [&](const Match& m) {
    const std::optional<Cut> cut = CutOf(m[first]);
    if (!cut || !HasOneUse(m[rotated]) || m.node(rotated).Get(nnacl::kRotatedWidth) != 0) return Value();
    const Value& whole = cut->source;
    const int64_t width = cut->range.count;
    const bool fits = width > 0 && IsCutOfLastAxis(m[first], whole, {0, width}) &&
                      IsCutOfLastAxis(m[rest], whole, {width, whole.dim(-1).value() - width});
    return fits ? RebuildWith(m.node(rotated), {{0, whole}}, {{nnacl::kRotatedWidth, width}}) : Value();
  };

  Rewrite(graph, {{x * cos + (halves | neighbours) * sin, rotate}, {JoinedLast(rotated, rest), rotate_part}});
}

}  // namespace linnet::converter
