// Rules of lists and optionals. If and Loop get their types from their bodies, in ir/control_flow.cc.

#include "converter/rules/common.h"
#include "nnacl/ops/control/box.h"
#include "nnacl/ops/tensor/parts.h"

namespace linnet::converter {
namespace {

// The type of a list that holds such an item.
Type ListOf(Type item) {
  // In a loop, one symbol stands for another size on each trip.
  if (item.shape) std::ranges::replace_if(*item.shape, std::not_fn(&Dim::is_static), Varying());
  return {.dtype = DataType_Handle, .element = std::make_shared<const Type>(std::move(item))};
}

Type ReservedItem(const Draft& draft) {
  Type item{static_cast<DataType>(draft.Get(nnacl::kBoxedType))};
  const Value& shape = draft.inputs[0];
  const Integers sizes = shape.is_constant() ? shape.integers() : Integers{-1};
  item.is_placeholder = std::ranges::count(sizes, -1) > 0;
  if (!item.is_placeholder) item.shape = Sizes(sizes.begin(), sizes.end());
  return item;
}

void DescribeBoxed(const Draft& draft, Type& result) { result.element = ListOf(draft.inputs[0].type()).element; }

void DescribeSlices(const Draft& draft, Type& result) {
  Type item = draft.inputs[0].type();
  if (item.shape && !item.shape->empty()) item.shape->erase(item.shape->begin());
  result.element = ListOf(std::move(item)).element;
}

void DescribeReserved(const Draft& draft, Type& result) { result.element = ListOf(ReservedItem(draft)).element; }

void DescribeSet(const Draft& draft, Type& result) {
  result.element = Join(ListOf(draft.inputs[2].type()), draft.inputs[0].type()).element;
}

void DescribeUnboxed(const Draft& draft, Type& result) {
  const auto& element = draft.inputs[0].type().element;
  if (element && element->dtype == result.dtype) result = *element;
}

void DescribeItem(const Draft& draft, Type& result) {
  DescribeUnboxed(draft, result);
  result.is_placeholder = false;
}

Sizes BoxShape(const Draft& /*draft*/) { return {1}; }

Sizes SlicesShape(const Draft& draft) { return {draft.inputs[0].dim(0)}; }

Sizes ReservedShape(const Draft& draft) { return {AsSize(CountIn(draft.inputs[1]))}; }

MaybeSizes StackedShape(const Draft& draft) {
  const std::shared_ptr<const Type>& element = draft.inputs[0].type().element;
  if (!element || !element->shape) return std::nullopt;
  Sizes shape = *element->shape;
  const bool new_axis = draft.Get(nnacl::kNewAxis);
  const std::vector<bool> is_axis = AxesMask({draft.Get(nnacl::kFirstAxis)}, std::ssize(shape) + (new_axis ? 1 : 0));
  const auto place = shape.begin() + (std::find(is_axis.begin(), is_axis.end(), true) - is_axis.begin());
  *(new_axis ? shape.emplace(place) : place) = Dim::Unknown();
  return shape;
}

const RuleTable kControlFamilyRules{
    {{PrimType_Box}, {.shapes = ForAllOutputs<BoxShape>, .takes_unknown_ranks = true, .describe_items = DescribeBoxed}},
    {{PrimType_TensorListFromTensor}, {.shapes = ForAllOutputs<SlicesShape>, .describe_items = DescribeSlices}},
    {{PrimType_TensorListReserve}, {.shapes = ForAllOutputs<ReservedShape>, .describe_items = DescribeReserved}},
    {{PrimType_TensorListSetItem}, {.describe_items = DescribeSet}},
    {{PrimType_Unbox}, {.describe_items = DescribeUnboxed}},
    {{PrimType_TensorListGetItem}, {.describe_items = DescribeItem}},
    {{PrimType_TensorListStack}, {.shapes = ForAllOutputs<StackedShape>, .takes_unknown_ranks = true}},
};

}  // namespace
}  // namespace linnet::converter
