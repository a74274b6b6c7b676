// Matrix products. The passes turn one with a constant matrix into a FullConnection, and fold scales and biases into
// it.
#include <cmath>
#include <numeric>

#include "converter/import/onnx/importer.h"
#include "converter/import/onnx/ops/fused_activation.h"

namespace linnet::converter {
namespace {

Value Scaled(const Value& x, float factor) {
  if (factor == 1) return x;
  if (IsFloat(x.dtype()) || factor == std::trunc(factor)) return x * factor;
  return Cast(Cast(x, DataType_Float64) * factor, x.dtype());
}

Value ImportMatMul(OnnxNode& node) { return MatMul(node.input(0), node.input(1)); }

Value ImportGemm(OnnxNode& node) {
  const auto matrix = [&](size_t index, const char* transposed) {
    const Value x = WithRank(node.input(index), 2);
    return node.Flag(transposed) ? Transpose(x, {1, 0}) : x;
  };
  node.Ignore("broadcast");
  const Value a = matrix(0, "transA"), b = matrix(1, "transB"), c = node.optional_input(2);
  const Value product = Scaled(MatMul(a, b), node.Float("alpha", 1));
  const float beta = node.Float("beta", 1);
  if (c && c.has_rank() && c.rank() > 2) Fail("C has shape ", ToString(c.shape()), ", which is not that of a matrix");
  return c && beta != 0 ? product + Scaled(c, beta) : product;
}

Value ImportFusedGemm(OnnxNode& node) {
  std::vector<float> parameters;
  for (const char* name : {"activation_alpha", "activation_beta", "activation_gamma"}) {
    if (node.Has(name)) parameters.push_back(node.Float(name));
  }
  return FusedActivation(node.String("activation", ""), parameters, ImportGemm(node));
}

Value ImportFusedMatMul(OnnxNode& node) {
  const auto operand = [&](size_t index, bool rows_first, bool transposed) {
    const Value& x = node.input(index);
    if ((!rows_first && !transposed) || x.rank() < 2) return x;
    Integers perm(x.rank());
    std::iota(perm.begin(), perm.end(), 0);
    if (rows_first) std::rotate(perm.begin(), perm.begin() + 1, perm.end() - 1);
    if (transposed) std::swap(perm[x.rank() - 2], perm.back());
    return Transpose(x, perm);
  };
  const Value a = operand(0, node.Flag("transBatchA"), node.Flag("transA"));
  const Value b = operand(1, node.Flag("transBatchB"), node.Flag("transB"));
  return Scaled(MatMul(a, b), node.Float("alpha", 1));
}

const Importers kMatmulImporters{"", {{"Gemm", ImportGemm}, {"MatMul", ImportMatMul}}};
const Importers kMatmulMicrosoftImporters{
    "com.microsoft",
    {{"FusedGemm", ImportFusedGemm}, {"FusedMatMul", ImportFusedMatMul}, {"TransposeMatMul", ImportFusedMatMul}}};

}  // namespace
}  // namespace linnet::converter
