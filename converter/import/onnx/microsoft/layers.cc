// The fused activations and biases that ONNX Runtime's optimisers write.
#include <cmath>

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

// T5's bias [1, heads, queries, keys]. Half of the buckets hold one distance each, and the others grow geometrically.
Value ImportRelativePositionBias(OnnxNode& node) {
  const Value table = WithRank(node.input(0), 2);
  const bool is_bidirectional = node.Flag("is_bidirectional");
  if (!table.static_dim(0)) Unsupported("its table needs a fixed number of buckets");
  const int64_t buckets = table.dim(0).value() / (is_bidirectional ? 2 : 1), exact = buckets / 2;
  const int64_t max_distance = node.Int("max_distance");
  if (exact < 1 || max_distance <= exact)
    Fail("a table of shape ", ToString(table.shape()), " does not fit max_distance ", max_distance);
  const Value offsets = Range(0, node.input(2)) - Unsqueeze(Range(0, node.input(1)), {1});
  const Value distances = is_bidirectional ? Abs(offsets) : Max(-offsets, 0);
  // Some distances lie exactly where a bucket starts, and rounding must not put them in the one before.
  constexpr double kNudge = 1e-9;
  const double buckets_per_log =
      static_cast<double>(buckets - exact) / std::log(static_cast<double>(max_distance) / static_cast<double>(exact));
  const Value steps = Log(Cast(Max(distances, exact), DataType_Float64) / exact) * buckets_per_log + kNudge;
  Value bucket = Select(Less(distances, exact), distances, Min(Cast(steps, DataType_Int64) + exact, buckets - 1));
  if (is_bidirectional) bucket = Select(Greater(offsets, 0), bucket + buckets, bucket);
  // The table is declared as [buckets, heads], but stored head by head.
  return Gather(Reshape(table, {1, SizeOf(table, 1), SizeOf(table, 0)}), bucket, 2);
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
                                     {"RelativePositionBias", ImportRelativePositionBias},
                                     {"ScaledSiLU", ImportScaledSilu},
                                 }};

}  // namespace
}  // namespace linnet::converter
