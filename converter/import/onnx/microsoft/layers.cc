// The fused activations and biases that ONNX Runtime's optimisers write.
#include "converter/import/onnx/importer.h"
#include "converter/ir/formulas.h"
#include "converter/ir/operands.h"
#include "nnacl/ops/common/attributes.h"

namespace linnet::converter {
namespace {

using nnacl::ActivationKind;

Value Plus(const Value& x, const Value& optional) { return optional ? x + optional : x; }

Value ImportGelu(OnnxNode& node) {
  return Activate(Plus(node.input(0), node.optional_input(1)), {ActivationKind::kGelu});
}

Value ImportFastGelu(OnnxNode& node) {
  return Activate(Plus(node.input(0), node.optional_input(1)), {ActivationKind::kGeluTanh});
}

Value ImportGemmFastGelu(OnnxNode& node) {
  return Activate(Plus(MatMul(node.input(0), node.input(1)), node.optional_input(2)), {ActivationKind::kGeluTanh});
}

Value ImportBiasSplitGelu(OnnxNode& node) {
  const Values halves = EmitMany(PrimType_Split, {node.input(0) + node.input(1)}, {{nnacl::kAxis, -1}}, 2);
  return halves[0] * Activate(halves[1], {ActivationKind::kGelu});
}

Value ImportQuickGelu(OnnxNode& node) {
  return Activate(node.input(0), {ActivationKind::kSwish, node.Float("alpha", 1.702F)});
}

Value ImportScaledSilu(OnnxNode& node) {
  const Value &x = node.input(0), scale = node.optional_input(1), alpha = node.Float("alpha", 1);
  const Value scaled = Widened(x) * (scale ? OnlyElement(scale, DataType_Float32) : alpha);
  return Activate(Cast(scaled, x.dtype()), {ActivationKind::kSwish, 1});
}

Value ImportBiasAdd(OnnxNode& node) { return node.input(0) + node.input(1) + node.input(2); }

Value ImportGatedAdd(OnnxNode& node) {
  const Value &gate = node.input(2), projection = node.optional_input(3);
  const Value factor = projection ? Activate(MatMul(gate, projection), {ActivationKind::kSigmoid}) : gate;
  return node.input(0) + node.input(1) * factor;
}

const Importers kLayersImporters{"com.microsoft",
                                 {
                                     {"BiasAdd", ImportBiasAdd},
                                     {"BiasGelu", ImportGelu},
                                     {"BiasSplitGelu", ImportBiasSplitGelu},
                                     {"FastGelu", ImportFastGelu},
                                     {"GatedAdd", ImportGatedAdd},
                                     {"Gelu", ImportGelu},
                                     {"GemmFastGelu", ImportGemmFastGelu},
                                     {"QuickGelu", ImportQuickGelu},
                                     {"ScaledSiLU", ImportScaledSilu},
                                 }};

}  // namespace
}  // namespace linnet::converter
