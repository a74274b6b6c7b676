#include "converter/import/onnx/text/lookup.h"

#include "converter/ir/operands.h"

namespace linnet::converter {

Value Lookup(const Value& queries, const Value& keys, const Value& values, const Value& fallback) {
  if (keys.rank() != 1 || keys.shape() != values.shape()) {
    Fail("it has keys of shape ", ToString(keys.shape()), " for values of shape ", ToString(values.shape()));
  }
  const Value last_first = Reversed(keys), order = EmitMany(PrimType_Unique, {last_first}, {}, 3)[0];
  const Values found =
      EmitMany(PrimType_HashtableLookup, {queries, Gather(last_first, order), Gather(Reversed(values), order)}, {}, 2);
  return fallback ? Select(found[1], found[0], fallback) : found[0];
}

Value IsAmong(const Value& queries, const Value& keys) {
  const std::vector<uint8_t> yes(keys.tensor().count(), 1);
  return Lookup(queries, keys, Constant(DataType_Bool, {std::ssize(yes)}, yes.data()));
}

}  // namespace linnet::converter
