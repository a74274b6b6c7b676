// Changes of element type.
#include "nnacl/ops/math/cast.h"

#include "converter/import/onnx/importer.h"

namespace linnet::converter {
namespace {

Value CastTo(DataType dtype, OnnxNode& node) {
  const Value& x = node.input(0);
  const bool saturate = node.Flag("saturate", true);
  const auto rounding = node.Choice<nnacl::ExponentRounding>("round_mode", nnacl::kExponentRounding.choices);
  if (!(nnacl::kFloat8s | DataType_Float8E8M0).contains(dtype) || x.dtype() == dtype) return Cast(x, dtype);
  return Emit(PrimType_Cast, {x},
              {{nnacl::kTo, dtype}, {nnacl::kSaturate, saturate}, {nnacl::kExponentRounding, rounding}});
}

Value ImportCast(OnnxNode& node) { return CastTo(node.Dtype("to"), node); }

Value ImportCastLike(OnnxNode& node) { return CastTo(node.input(1).dtype(), node); }

Value ImportBitCast(OnnxNode& node) {
  return Emit(PrimType_BitCast, {node.input(0)}, {{nnacl::kTo, node.Dtype("to")}});
}

const Importers kCastImporters{"",
                               {
                                   {"BitCast", ImportBitCast},
                                   {"Cast", ImportCast, "A string that is not a number fails the run."},
                                   {"CastLike", ImportCastLike},
                               }};

}  // namespace
}  // namespace linnet::converter
