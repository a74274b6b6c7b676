// MatMulInteger and ConvInteger give plain sums, which the source model then casts and scales. As float layers on
// dequantised operands, they take part in all the other fusions.
#include "converter/passes/axes.h"
#include "converter/passes/passes.h"
#include "nnacl/ops/quantized/integer_layers.h"
#include "nnacl/ops/quantized/quantize.h"

namespace linnet::converter {
namespace {

bool IsOneNumber(const Value& value) { return value.has_rank() && Product(value.shape()) == 1; }

// The layer whose sums these are, perhaps with the channels first.
const Node* SummingLayer(const Value& sums) {
  const Node* transpose = MadeBy(sums, PrimType_Transpose);
  const Value& own = transpose ? transpose->input(0) : sums;
  const Node* layer = MadeBy(own, PrimType_QuantizedConv);
  if (!layer) layer = MadeBy(own, PrimType_QuantizedFullConnection);
  return layer && own.dtype() == DataType_Int32 && HasOneUse(sums) && HasOneUse(own) ? layer : nullptr;
}

// The sums times `input_scale`, a number that may vary.
Value AsFloatLayer(const Value& sums, const Value& input_scale) {
  const Node& layer = *SummingLayer(sums);
  const Value &codes = layer.input(1), &zero_points = layer.input(nnacl::kWeightZeroOperand);
  if (!codes.is_constant() || codes.type().format != Format_Plain || (zero_points && !zero_points.is_constant()))
    return {};
  const Value ones = Constant(std::vector<float>(zero_points ? zero_points.tensor().count() : 1, 1));
  const Value weight = Emit(PrimType_Dequantize, {codes, ones, zero_points}, {{nnacl::kAxis, 0}});
  const Value x = Emit(PrimType_Dequantize, {layer.input(0), input_scale, layer.input(nnacl::kInputZeroOperand)},
                       {{nnacl::kAxis, 0}});
  const PrimType type = layer.type == PrimType_QuantizedConv ? PrimType_Conv2DFusion : PrimType_FullConnection;
  Attributes window;
  for (const Attribute& attribute : layer.attributes) {
    if (nnacl::FindOperator(type)->FindAttribute(attribute.key)) window.Set(attribute);
  }
  const Value y = Emit(type, {x, weight}, window);
  return &layer == sums->producer ? y : RebuildWith(*sums->producer, {{0, y}});
}

}  // namespace

void ScaleIntegerProducts(Graph& graph) {
  const Pattern sums = Satisfying([](const Value& value) { return SummingLayer(value) != nullptr; });
  const Pattern real =
      Op(PrimType_Cast, {sums}, [](const Node& cast) { return cast.output().dtype() == DataType_Float32; });
  const Pattern varying = Satisfying([](const Value& value) { return !value.is_constant() && IsOneNumber(value); });
  const Pattern fixed = Satisfying(std::mem_fn(&Value::is_constant));
  const auto scaled = [&](const Match& m) {
    const Value y =
        HasOneUse(m[real]) ? AsFloatLayer(m[sums], m[varying] ? m[varying] : Scalar(DataType_Float32, 1)) : Value();
    return y ? y * m[fixed] : y;
  };
  Rewrite(graph, {{real * (varying * fixed), scaled}, {real * fixed, scaled}}, Revisit::kNo);
}

}  // namespace linnet::converter
