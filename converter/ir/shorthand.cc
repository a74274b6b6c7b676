#include "converter/ir/shorthand.h"

#include "nnacl/ops/common/attributes.h"
#include "nnacl/ops/math/activation.h"

namespace linnet::converter {

Attributes AttributesOf(const nnacl::Activation& activation) {
  return {{nnacl::kActivation, activation.kind}, {nnacl::kAlpha, activation.alpha}, {nnacl::kBeta, activation.beta}};
}

Value Activate(const Value& x, const nnacl::Activation& activation) {
  return Emit(PrimType_Activation, {x}, AttributesOf(activation));
}

Value Softmax(const Value& x, int64_t axis) { return Emit(PrimType_Softmax, {x}, {{nnacl::kAxis, axis}}); }

Value Reduce(nnacl::ReduceMode mode, const Value& x, const IntVector& axes, bool keep_dims) {
  return Emit(PrimType_ReduceFusion, {x, axes.value}, {{nnacl::kReduceMode, mode}, {nnacl::kKeepDims, keep_dims}});
}

Value Range(const Value& start, const Value& limit, const Value& delta) {
  return Emit(PrimType_Range, {start, limit, delta});
}

Value Pad(const Value& x, const IntVector& pads, const Value& value) {
  return Emit(PrimType_PadFusion, {x, pads.value, value});
}

Values Split(const Value& x, const Integers& sizes, int64_t axis) {
  return EmitMany(PrimType_Split, {x, Constant(sizes)}, {{nnacl::kAxis, axis}}, sizes.size());
}

}  // namespace linnet::converter
