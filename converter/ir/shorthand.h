// More of the builder: the primitives with attributes that many lowerings use.
#ifndef CONVERTER_IR_SHORTHAND_H_
#define CONVERTER_IR_SHORTHAND_H_

#include "converter/ir/builder.h"
#include "nnacl/core/activation.h"
#include "nnacl/ops/math/reduce.h"

namespace linnet::converter {

Attributes AttributesOf(const nnacl::Activation& activation);
// Activate(x, {nnacl::ActivationKind::kLeakyRelu, 0.1F})
Value Activate(const Value& x, const nnacl::Activation& activation);
Value Softmax(const Value& x, int64_t axis = -1);
// `axes` left out means all of them, and an empty list none.
Value Reduce(nnacl::ReduceMode mode, const Value& x, const IntVector& axes = {}, bool keep_dims = false);

// The operands have one element each, of any rank.
Value Range(const Value& start, const Value& limit, const Value& delta = 1);
// `pads` has the beginnings of all axes, and then their ends. The default value is zero.
Value Pad(const Value& x, const IntVector& pads, const Value& value = {});
Values Split(const Value& x, const Integers& sizes, int64_t axis);

}  // namespace linnet::converter

#endif  // CONVERTER_IR_SHORTHAND_H_
