// The fused activations and normalisations that ONNX Runtime's optimisers write.
#include "converter/import/onnx/importer.h"
#include "converter/import/onnx/ops/heads.h"
#include "converter/ir/shorthand.h"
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

Attributes OverLastAxis(OnnxNode& node) {
  return {{nnacl::kAxis, -1}, {nnacl::kEpsilon, node.Float("epsilon", 1e-12F)}};
}

Values ImportSkipLayerNormalization(OnnxNode& node) {
  const Value sum = Plus(node.input(0), node.optional_input(4)) + node.input(1);
  return {
      Emit(PrimType_LayerNormFusion, {sum, node.input(2), node.optional_input(3)}, OverLastAxis(node)), {}, {}, sum};
}

Values ImportSkipSimplifiedLayerNormalization(OnnxNode& node) {
  const Value sum = Plus(node.input(0), node.optional_input(3)) + node.input(1);
  return {Emit(PrimType_RmsNorm, {sum, node.input(2)}, OverLastAxis(node)), {}, {}, sum};
}

Value ImportSimplifiedLayerNormalization(OnnxNode& node) {
  node.Ignore("stash_type");
  const Value& scale = node.input(1);
  return Emit(PrimType_RmsNorm, {Cast(node.input(0), scale.dtype()), scale},
              {{nnacl::kAxis, node.Int("axis", -1)}, {nnacl::kEpsilon, node.Float("epsilon", 1e-5F)}});
}

Values ImportEmbedLayerNormalization(OnnxNode& node) {
  node.Ignore("mask_index_type");
  const Value ids = WithRank(node.input(0), 2), mask = node.optional_input(7), positions = node.optional_input(8);
  Value sum = Gather(node.input(2), ids) + Gather(node.input(3), positions ? positions : PositionsOf(ids, 1));
  if (const Value segments = node.optional_input(1)) sum = sum + Gather(node.input(4), segments);
  const Value lengths = mask ? Reduce(nnacl::ReduceMode::kSum, Cast(Equal(mask, 1), DataType_Int32), {1})
                             : Expand(Scalar(DataType_Int32, 0), SizeOf(ids, 0));
  return {Emit(PrimType_LayerNormFusion, {sum, node.input(5), node.input(6)}, OverLastAxis(node)), lengths, sum};
}

constexpr const char* kNoStatistics = "Without the statistics that it outputs for training.";

const Importers kLayersImporters{
    "com.microsoft",
    {
        {"BiasGelu", ImportGelu},
        {"BiasSplitGelu", ImportBiasSplitGelu},
        {"EmbedLayerNormalization", ImportEmbedLayerNormalization},
        {"FastGelu", ImportFastGelu},
        {"Gelu", ImportGelu},
        {"GemmFastGelu", ImportGemmFastGelu},
        {"QuickGelu", ImportQuickGelu},
        {"SkipLayerNormalization", ImportSkipLayerNormalization, kNoStatistics},
        {"SkipSimplifiedLayerNormalization", ImportSkipSimplifiedLayerNormalization, kNoStatistics},
    }};
// ONNX Runtime writes this one into ONNX's own domain.
const Importers kStrayImporters{"",
                                {{"SimplifiedLayerNormalization", ImportSimplifiedLayerNormalization, kNoStatistics}}};

}  // namespace
}  // namespace linnet::converter
