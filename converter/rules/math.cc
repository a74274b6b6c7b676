// Rules of arithmetic, reductions, rankings and random numbers.

#include "converter/rules/common.h"
#include "nnacl/ops/common/attributes.h"
#include "nnacl/ops/math/activation.h"
#include "nnacl/ops/math/reduce.h"

namespace linnet::converter {
namespace {

// Whether a < b: 1, 0, or unknown.
Dim IsLess(const Dim& a, const Dim& b) {
  if ((b - a - 1).is_never_negative()) return 1;
  return (a - b).is_never_negative() ? 0 : Dim::AnyInteger();
}

Dim IsGreater(const Dim& a, const Dim& b) { return IsLess(b, a); }

Dim IsEqual(const Dim& a, const Dim& b) {
  if (a == b) return 1;
  return IsLess(a, b) == 1 || IsLess(b, a) == 1 ? 0 : Dim::AnyInteger();
}

Dim Divided(const Dim& a, const Dim& b) {
  if (a.is_never_negative() && b.is_static() && b.value() > 0) return Quotient(a, b.value());
  return a.DividedBy(b).value_or(Dim::AnyInteger());
}

template <bool kLarger>
Dim Extreme(const Dim& a, const Dim& b) {
  if ((a - b).is_never_negative()) return kLarger ? a : b;
  if ((b - a).is_never_negative()) return kLarger ? b : a;
  return Dim::AnyInteger();
}

// Follows the elements of shape tensors through the arithmetic that exporters do on them.
template <auto kCombine>
void CombineElements(const Draft& draft, const Values& outputs) {
  const size_t count = Product(outputs[0].shape()).value();
  const MaybeSizes a = ElementsOf(draft.inputs[0]), b = ElementsOf(draft.inputs[1]);
  const auto fits = [&](const Sizes& operand) { return operand.size() == 1 || operand.size() == count; };
  if (!a || !b || !fits(*a) || !fits(*b) || draft.attributes.Has(nnacl::kActivation)) return;
  Sizes& elements = outputs[0]->elements.emplace();
  for (size_t i = 0; i < count; ++i) elements.push_back(kCombine((*a)[i % a->size()], (*b)[i % b->size()]));
}

// Sizes fit in int32, which is what TensorFlow and Paddle compute them in.
void CastElements(const Draft& draft, const Values& outputs) {
  if (draft.inputs[0]->elements && outputs[0].dtype() != DataType_Bool)
    outputs[0]->elements = draft.inputs[0]->elements;
}

bool ReductionWorksInOrder(const Node& node, const Integers& /*order*/) {
  return !node.input(1) || node.input(1).is_constant();
}

bool ReorderReduction(Reordering& change) {
  change.named_axes = ReducedAxesOf(change.node).value_or(Integers());
  change.inputs = {change.inputs[0], Constant(Permuted(Inverse(change.order), change.named_axes))};
  return true;
}

void ReductionAxes(ParallelAxes& query) {
  if (query.inputs[0]->rank() == query.y.rank()) query.axes[0] = query.axis;
}

Sizes ArgExtremeShape(const Draft& draft) {
  const Value& x = draft.inputs[0];
  return ReducedSizes(x, AxesMask({draft.Get(nnacl::kAxis)}, x.rank()), draft.Get(nnacl::kKeepDims));
}

Sizes TopKShape(const Draft& draft) {
  const Dim count = CountIn(draft.inputs[1]);
  return WithSize(draft.inputs[0], draft.Get(nnacl::kAxis), count.is_never_negative() ? count : Dim::Unknown());
}

Sizes DeterminantShape(const Draft& draft) {
  const Value& x = draft.inputs[0];
  return {x.shape().begin(), x.shape().begin() + x.axis(-2)};
}

const RuleTable kMathFamilyRules{
    {{PrimType_AddFusion}, {.elements = CombineElements<std::plus<Dim>{}>}},
    {{PrimType_SubFusion}, {.elements = CombineElements<std::minus<Dim>{}>}},
    {{PrimType_MulFusion}, {.elements = CombineElements<std::multiplies<Dim>{}>}},
    {{PrimType_DivFusion}, {.elements = CombineElements<Divided>}},
    {{PrimType_Maximum}, {.elements = CombineElements<Extreme<true>>}},
    {{PrimType_Minimum}, {.elements = CombineElements<Extreme<false>>}},
    {{PrimType_Equal}, {.elements = CombineElements<IsEqual>}},
    {{PrimType_Less}, {.elements = CombineElements<IsLess>}},
    {{PrimType_Greater}, {.elements = CombineElements<IsGreater>}},
    {{PrimType_Cast}, {.elements = CastElements}},
    {{PrimType_Select}, {.elements = MoveElements}},
    {{PrimType_ReduceFusion},
     {.shapes = ForAllOutputs<ReducedShape>,
      .works_in_order = ReductionWorksInOrder,
      .reorder = ReorderReduction,
      .parallel_axes = ReductionAxes}},
    {{PrimType_All, PrimType_Any}, {.shapes = ForAllOutputs<ReducedShape>}},
    {{PrimType_ArgMaxFusion, PrimType_ArgMinFusion},
     {.shapes = ForAllOutputs<ArgExtremeShape>, .works_in_order = InAnyOrder}},
    {{PrimType_ArgMaxWithValue}, {.shapes = ForAllOutputs<ArgExtremeShape>}},
    {{PrimType_TopKFusion}, {.shapes = ForAllOutputs<TopKShape>}},
    {{PrimType_Det}, {.shapes = ForAllOutputs<DeterminantShape>}},
    {{PrimType_UniformReal, PrimType_RandomStandardNormal}, {.shapes = ShapeFromInput<0>}},
    {{PrimType_Multinomial}, {.shapes = OfRanks<2>}},
};

}  // namespace
}  // namespace linnet::converter
