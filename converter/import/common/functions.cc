#include "converter/import/common/functions.h"

#include "converter/import/common/primitive.h"
#include "converter/ir/lowering.h"
#include "converter/ir/operands.h"

namespace linnet::converter {
namespace {

// Of calls within calls. A function can be given itself as an argument.
constexpr int kMaxCallDepth = 64;
// Each is built in its place, so a small file could ask for exponentially many.
constexpr int kMaxInnerCalls = 100'000;
thread_local int call_depth = 0, inner_calls = 0;

Values Invoke(const Value& callee, const Values& arguments) {
  if (!callee->function)
    Unsupported("it calls something that no PartialFusion, Switch or SwitchLayer gives it directly");
  if (call_depth == kMaxCallDepth) Unsupported("its calls nest more than ", kMaxCallDepth, " deep");
  inner_calls = call_depth == 0 ? 0 : inner_calls + 1;
  if (inner_calls > kMaxInnerCalls) Unsupported("one call leads to more than ", kMaxInnerCalls, " others");
  struct Level {
    Level() { ++call_depth; }
    ~Level() { --call_depth; }
  } const level;
  return callee->function(arguments);
}

// By halves, so that the bodies nest no deeper than they must.
Values ChooseBetween(const Value& index, int64_t first, int64_t end, const std::function<Values(int64_t)>& option) {
  if (first + 1 == end) return option(first);
  const int64_t middle = (first + end) / 2;
  return If(
      Less(index, middle), [&] { return ChooseBetween(index, first, middle, option); },
      [&] { return ChooseBetween(index, middle, end, option); });
}

Value LowerPartial(const Draft& /*draft*/) { Fail("attribute body is no graph"); }

Value LowerSwitch(const Draft& draft) {
  return Partial(
      [inputs = draft.inputs](const Values& arguments) {
        return Choose(inputs[0], std::ssize(inputs) - 1, [&](int64_t i) { return Invoke(inputs[i + 1], arguments); });
      },
      {});
}

Values LowerCall(const Draft& draft) { return Invoke(draft.inputs[0], {draft.inputs.begin() + 1, draft.inputs.end()}); }

Values LowerMerge(const Draft& draft) {
  if (draft.inputs.size() != 2 * draft.output_count)
    Fail("it has ", draft.inputs.size(), " inputs for ", draft.output_count, " outputs");
  const auto is_optional = [](const Value& x) {
    return x.dtype() == DataType_Handle && x.type().container == Container::kOptional;
  };
  const auto half = [&](int64_t which) {
    return std::span(draft.inputs).subspan(which * draft.output_count, draft.output_count);
  };
  Value is_ready = Scalar(DataType_Bool, 1);
  for (const Value& input : half(0)) {
    if (is_optional(input)) is_ready = And(is_ready, Greater(Emit(PrimType_Size, {input}), 0));
  }
  return Choose(is_ready, 2, [&](int64_t which) {
    Values results;
    for (const Value& input : half(which))
      results.push_back(is_optional(input) ? EmitPrimitive(PrimType_Unbox, {input})[0] : input);
    return results;
  });
}

const Lowerings kFunctionsLowerings{
    {PrimType_Call, LowerCall, {PrimType_If, PrimType_Loop}},
    {PrimType_Merge, LowerMerge, {PrimType_If, PrimType_Unbox}},
    {PrimType_PartialFusion, LowerPartial, {PrimType_If, PrimType_Loop}},
    {PrimType_Switch, LowerSwitch, {PrimType_If}},
    {PrimType_SwitchLayer, LowerSwitch, {PrimType_If, PrimType_Assert}},
};

}  // namespace

// To anything but a Call it is an empty list.
Value Partial(Function function, Values bound) {
  Value partial(Array::Allocate(DataType_Handle, Integers{0}));
  partial->function = [function = std::move(function), bound = std::move(bound)](const Values& rest) {
    Values arguments = bound;
    arguments.insert(arguments.end(), rest.begin(), rest.end());
    return function(arguments);
  };
  return partial;
}

Values Choose(const Value& selector, int64_t count, const std::function<Values(int64_t)>& option) {
  if (selector.dtype() == DataType_Bool)
    return If(
        selector, [&] { return option(0); }, [&] { return option(1); });
  const Value index = OnlyElement(selector);
  Require(And(Greater(index, -1), Less(index, count)),
          StrCat("the index is not that of one of the ", count, " functions"));
  return ChooseBetween(index, 0, count, option);
}

}  // namespace linnet::converter
