#include "runtime/providers/native/typed/loops.h"

#include "nnacl/ops/math/activation.h"
#include "nnacl/ops/math/cast.h"

namespace linnet::native {
namespace {

using namespace nnacl;  // NOLINT(google-build-using-namespace): the list of loops names its sets of types.

bool HasLoop(PrimType type, DataType dtype) {
  const bool is_remainder = type == PrimType_Mod || type == PrimType_FloorMod;
  if ((is_remainder || type == PrimType_DivFusion || type == PrimType_FloorDiv) && kIndices.contains(dtype))
    return true;
#define LINNET_TYPES_IF(name, types, formula) \
  if (type == PrimType_##name) return TypeSet(types).contains(dtype);
  NNACL_EACH_ELEMENT_LOOP(LINNET_TYPES_IF)
  return (is_remainder || type == PrimType_PowFusion) && dtype == DataType_Float32;
}

std::vector<Loop> LoopsOfCast(DataType from, DataType to) {
  if (from == DataType_UInt32 && to == DataType_Float32) return {{{PrimType_Cast, from, to}, {0}, 1}};
  if (from == to || !kCastTypes.contains(from) || !kCastTypes.contains(to)) return {};
  const DataType hub = kCastIntegers.contains(from) && kCastIntegers.contains(to) ? DataType_Int32 : DataType_Float32;
  if (from == hub || to == hub) return {{{PrimType_Cast, from, to}, {0}, 1}};
  // The way through the hub must lose nothing that the result has.
  // An integer that float32 rounds is infinite in float16.
  const bool is_exact = hub == DataType_Int32
                            ? from != DataType_Int64 || to != DataType_Bool
                            : SizeOf(from) <= 2 || (kIndices.contains(from) && to == DataType_Float16);
  if (!is_exact) return {};
  return {{{PrimType_Cast, from, hub}, {0}, 1}, {{PrimType_Cast, hub, to}, {Loop::kPrevious}, 1}};
}

std::vector<Loop> LoopsOfClip(const Call& call, DataType dtype) {
  std::vector<Loop> loops;
  for (const auto& [type, bound] : {std::pair(PrimType_Maximum, 1), std::pair(PrimType_Minimum, 2)}) {
    if (call.optional_input(bound) && kNumbers.contains(dtype))
      loops.push_back({{type, dtype, dtype}, {loops.empty() ? 0 : Loop::kPrevious, bound}, 2});
  }
  return loops;
}

}  // namespace

std::vector<Loop> LoopsOf(const Call& call) {
  if (!kHasElementLoops || call.Get(kActivation) != ActivationKind::kNone) return {};
  const DataType dtype = call.input(0).dtype(), result = call.output().dtype();
  Loop loop{{call.type(), dtype, result}, {0, 1, 2}, static_cast<int>(call.inputs.size())};
  switch (call.type()) {
    case PrimType_Cast:
      // Those of a float16 session have no such attribute, and are calls of their own, which watch for overflows.
      return call.Has(kTo) ? LoopsOfCast(dtype, result) : std::vector<Loop>();
    case PrimType_Clip:
      return LoopsOfClip(call, dtype);
    case PrimType_Select:
      loop.key.operands = result;
      return result == DataType_String ? std::vector<Loop>() : std::vector{loop};
    case PrimType_Greater:
    case PrimType_GreaterEqual:
      loop = {{call.type() == PrimType_Greater ? PrimType_Less : PrimType_LessEqual, dtype, result}, {1, 0}, 2};
      break;
    case PrimType_Square:
      loop = {{PrimType_MulFusion, dtype, result}, {0, 0}, 2};
      break;
    default:
      break;
  }
  return HasLoop(loop.key.type, dtype) ? std::vector{loop} : std::vector<Loop>();
}

}  // namespace linnet::native
