// Operators on float16 and the like compute in float32, between two Casts. This pass carries the wide values through
// whatever only moves elements, so that those Casts cancel and no longer part nodes that could fuse.
#include "converter/passes/axes.h"
#include "converter/passes/passes.h"

namespace linnet::converter {
namespace {

// The float32 result that `value` was rounded from, if the source model did not ask for that rounding.
Value Unrounded(const Value& value) {
  const Node* cast = MadeBy(value, PrimType_Cast);
  const bool was_wide = cast && cast->narrows_result && cast->input(0).dtype() == DataType_Float32;
  return was_wide && IsFloat(value.dtype()) ? cast->input(0) : Value();
}

Value SkipRounding(const Node& node) {
  const Value wide = Unrounded(node.input(0));
  if (wide && node.type == PrimType_Shape) return RebuildWith(node, {{0, wide}});
  return node.type == PrimType_Cast && node.output().dtype() == DataType_Float32 ? wide : Value();
}

Patch RoundAfterMoving(const Node& node) {
  if (!node.op().view && node.type != PrimType_Concat && node.type != PrimType_PadFusion) return {};
  if (std::ranges::none_of(node.inputs(), [](const Value& input) { return static_cast<bool>(Unrounded(input)); }))
    return {};
  const DataType narrow = node.output().dtype();
  Values inputs = node.inputs();
  for (Value& input : inputs) {
    if (input && input.dtype() == narrow) input = Unrounded(input) ? Unrounded(input) : Cast(input, DataType_Float32);
  }
  Values outputs = Rebuild(node, std::move(inputs));
  for (Value& output : outputs) {
    output = Cast(output, narrow);
    if (output->producer) output->producer->narrows_result = true;
  }
  return {node.outputs, outputs};
}

}  // namespace

void KeepFloatsWide(Graph& graph) { Rewrite(graph, {SkipRounding, RoundAfterMoving}); }

}  // namespace linnet::converter
