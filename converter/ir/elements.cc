// Follows the elements of shape tensors through the arithmetic that exporters do on them.
#include "converter/ir/operator_rules.h"
#include "converter/ir/invocation.h"
#include "nnacl/ops/math/activation.h"
#include "nnacl/ops/tensor/shape.h"

namespace linnet::converter {
namespace {

// An operator that only moves elements runs its own kernel, on their positions in a table.
void Move(const Draft& draft, const Values& outputs) {
  const nnacl::Operator& op = OperatorOf(draft.type);
  Sizes table;
  Arrays inputs(draft.inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Value& input = draft.inputs[i];
    if (!input) continue;
    if (!op.input(i).types.empty()) {
      if (!input.is_constant()) return;
      inputs[i] = {input.tensor()};
      continue;
    }
    const std::optional<Sizes> elements = ElementsOf(input);
    // An empty tensor has known elements even if one of its sizes varies.
    const std::optional<Integers> shape = input.static_shape();
    if (!elements || !shape) return;
    inputs[i] = Array::Allocate(DataType_Int64, *shape);
    auto* position = inputs[i].tensor.data<int64_t>();
    for (const Dim& element : *elements) {
      *position++ = std::ssize(table);
      table.push_back(element);
    }
  }
  const Arrays moved = Evaluate(draft.type, std::move(inputs), draft.attributes, outputs.size());
  for (size_t i = 0; i < outputs.size(); ++i) {
    Sizes& elements = outputs[i]->elements.emplace();
    for (const int64_t position : Value(moved[i]).integers()) elements.push_back(table[position]);
  }
}

// Whether a < b: 1, 0, or unknown.
Dim IsLess(const Dim& a, const Dim& b) {
  if ((b - a - 1).is_never_negative()) return 1;
  return (a - b).is_never_negative() ? 0 : Dim::AnyInteger();
}

Dim Combine(PrimType type, const Dim& a, const Dim& b) {
  switch (type) {
    case PrimType_AddFusion:
      return a + b;
    case PrimType_SubFusion:
      return a - b;
    case PrimType_MulFusion:
      return a * b;
    case PrimType_DivFusion:
      if (a.is_never_negative() && b.is_static() && b.value() > 0) return Quotient(a, b.value());
      return a.DividedBy(b).value_or(Dim::AnyInteger());
    case PrimType_Maximum:
    case PrimType_Minimum:
      if ((a - b).is_never_negative()) return type == PrimType_Maximum ? a : b;
      if ((b - a).is_never_negative()) return type == PrimType_Maximum ? b : a;
      return Dim::AnyInteger();
    case PrimType_Equal:
      if (a == b) return 1;
      return IsLess(a, b) == 1 || IsLess(b, a) == 1 ? 0 : Dim::AnyInteger();
    case PrimType_Less:
      return IsLess(a, b);
    case PrimType_Greater:
      return IsLess(b, a);
    default:
      return Dim::AnyInteger();
  }
}

void Calculate(const Draft& draft, const Value& output, size_t count) {
  const std::optional<Sizes> a = ElementsOf(draft.inputs[0]), b = ElementsOf(draft.inputs[1]);
  const auto fits = [&](const Sizes& operand) { return operand.size() == 1 || operand.size() == count; };
  if (!a || !b || !fits(*a) || !fits(*b) || draft.attributes.Has(nnacl::kActivation)) return;
  Sizes& elements = output->elements.emplace();
  for (size_t i = 0; i < count; ++i) elements.push_back(Combine(draft.type, (*a)[i % a->size()], (*b)[i % b->size()]));
}

}  // namespace

Sizes ReportedSizes(const Draft& draft) {
  const Sizes& shape = draft.inputs[0].shape();
  const int64_t rank = std::ssize(shape);
  const auto resolve = [&](int64_t bound) { return std::clamp<int64_t>(bound < 0 ? bound + rank : bound, 0, rank); };
  const int64_t start = resolve(draft.Get(nnacl::kStart));
  return {shape.begin() + start, shape.begin() + std::max(start, resolve(draft.Get(nnacl::kEnd)))};
}

void PropagateElements(const Draft& draft, const Values& outputs) {
  // This gives the outputs unknown elements, which the cases below improve on.
  if (!std::ranges::all_of(outputs, [](const Value& output) { return ElementsOf(output).has_value(); })) return;
  const Value& y = outputs[0];
  const Value x = draft.input(0);
  switch (draft.type) {
    case PrimType_Shape:
      if (x.has_rank()) y->elements = ReportedSizes(draft);
      return;
    case PrimType_Size:
      if (x.has_rank()) y->elements = Sizes{Product(x.shape())};
      return;
    case PrimType_Cast:
      // Sizes fit in int32, which is what TensorFlow and Paddle compute them in.
      if (x->elements && y.dtype() != DataType_Bool) y->elements = x->elements;
      return;
    case PrimType_Concat:
    case PrimType_Gather:
    case PrimType_Select:
    case PrimType_TileFusion:
      return Move(draft, outputs);
    default:
      const nnacl::Operator& op = OperatorOf(draft.type);
      if (op.view) return Move(draft, outputs);
      if (op.fusion == nnacl::Fusion::kElementwise && draft.inputs.size() == 2) {
        Calculate(draft, y, Product(y.shape()).value());
      }
  }
}

}  // namespace linnet::converter
