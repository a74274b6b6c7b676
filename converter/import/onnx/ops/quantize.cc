// Quantisation. A product with constant weights becomes an integer layer, or a float one between a Dequantize and a
// Quantize, which a pass turns into that. Other products are lowered onto float arithmetic on the integers.
#include "converter/import/onnx/ops/quantize.h"

#include "converter/import/onnx/ops/window.h"
#include "converter/ir/formulas.h"
#include "nnacl/ops/quantized/integer_layers.h"
#include "nnacl/ops/quantized/quantize.h"

namespace linnet::converter {
namespace {

Value AsFloat(const Value& x) { return Cast(x, DataType_Float32); }

Attributes ScaleLayout(OnnxNode& node) {
  // A single scale has no axis, so the node's need not exist.
  const int64_t axis = node.Int("axis", 1);
  const bool is_single = node.input(1).has_rank() && Product(node.input(1).shape()) == 1;
  return {{nnacl::kAxis, is_single ? 0 : axis}, {nnacl::kScaleBlock, node.Int("block_size", 0)}};
}

// In these attributes 0 stands for the default.
DataType TypeAttribute(OnnxNode& node, const char* name, DataType fallback) {
  return node.Int(name, 0) == 0 ? fallback : node.Dtype(name);
}

Value ImportQuantizeLinear(OnnxNode& node) {
  const Value zero_point = node.optional_input(2);
  const DataType stored = TypeAttribute(node, "output_dtype", zero_point ? zero_point.dtype() : DataType_UInt8);
  const DataType precision = TypeAttribute(node, "precision", DataType_Float32);
  const auto operand = [&](size_t index) { return AsFloat(Cast(node.input(index), precision)); };
  return Emit(PrimType_Quantize, {operand(0), operand(1), zero_point},
              ScaleLayout(node).With({{nnacl::kTo, stored}, {nnacl::kSaturate, node.Flag("saturate", true)}}));
}

Value ImportDequantizeLinear(OnnxNode& node) {
  const Value& scale = node.input(1);
  const Value y = Emit(PrimType_Dequantize, {node.input(0), AsFloat(scale), node.optional_input(2)}, ScaleLayout(node));
  return Cast(y, TypeAttribute(node, "output_dtype", scale.dtype()));
}

Values ImportDynamicQuantizeLinear(OnnxNode& node) { return QuantizeDynamically(node.input(0)); }

// A vector of parameters goes with the rows of a left factor. Any other shape broadcasts as it is.
Value PerRow(const Value& parameter) {
  const bool is_vector = parameter && parameter.rank() == 1 && parameter.dim(0) != 1;
  return is_vector ? Unsqueeze(parameter, {1}) : parameter;
}

Value PerFilter(const Value& parameter, const Value& weight) {
  return parameter ? AlignedAt(parameter, weight, 0) : parameter;
}

Value Centered(const Value& x, const Value& zero_point, DataType dtype) {
  if (!zero_point) return Cast(x, dtype);
  const bool is_single = zero_point.static_shape() == Integers{1};
  return Cast(x, dtype) - Cast(is_single ? Squeeze(zero_point, {0}) : zero_point, dtype);
}

bool IsSingle(const Value& parameter) {
  return !parameter || (parameter.has_rank() && Product(parameter.shape()) == 1);
}

// Whether it is a constant with one element, or one for each filter.
bool IsPerFilter(const Value& parameter) {
  return !parameter || (parameter.is_constant() && (parameter.rank() <= 1 || IsSingle(parameter)));
}

bool IsMatrixOfWeights(const Value& b) { return b.is_constant() && b.rank() == 2 && b.tensor().count() > 0; }

// Bytes of either type as `dtype`, and 128 more or less to fit it. One that is left out stands for a zero of type
// `own`.
Value AsInt8(const Value& x, DataType own, DataType dtype) {
  if (own == dtype) return x;
  const int offset = dtype == DataType_UInt8 ? 128 : -128;
  return x ? Cast(Cast(x, DataType_Int32) + offset, dtype) : Scalar(dtype, offset);
}

// The int32 sums of a layer with constant weights [N, ...]. The zero point of `x` is one number.
Value Sums(PrimType type, const Value& x, const Value& x_zero_point, const Value& weight,
           const Value& weight_zero_point, const Attributes& window = {}) {
  if (!nnacl::kInt8Types.contains(x.dtype()) || !nnacl::kInt8Types.contains(weight.dtype()))
    Fail("it multiplies ", nnacl::NameOf(x.dtype()), " by ", nnacl::NameOf(weight.dtype()), ", and not bytes");
  Values inputs(nnacl::kWeightZeroOperand + 1);
  inputs[0] = AsInt8(x, x.dtype(), DataType_UInt8);
  inputs[1] = AsInt8(weight, weight.dtype(), DataType_Int8);
  inputs[nnacl::kInputZeroOperand] = AsInt8(x_zero_point, x.dtype(), DataType_UInt8);
  if (const Value zeros = AsInt8(weight_zero_point, weight.dtype(), DataType_Int8))
    inputs[nnacl::kWeightZeroOperand] = Expand(Reshape(zeros, {-1}), SizeOf(weight, 0));
  return Emit(type, inputs, window.With({{nnacl::kTo, DataType_Int32}}));
}

// Whether float32 holds every partial sum of the products of 8-bit differences with a column of `b`.
bool SumsFitFloat(const Value& b) {
  constexpr double kExact = 1 << 24;
  if (!b.has_rank() || b.rank() < 2) return false;
  const std::optional<int64_t> depth = b.static_dim(-2);
  if (depth && static_cast<double>(*depth) * UINT8_MAX * UINT8_MAX <= kExact) return true;
  if (!b.is_constant()) return false;
  const Value heaviest = Reduce(ReduceMode::kMax, Reduce(ReduceMode::kSum, Abs(b), {-2}));
  return heaviest.scalar().value_or(kExact) * UINT8_MAX <= kExact;
}

Value ImportMatMulInteger(OnnxNode& node) {
  return Cast(IntegerProduct(node.input(0), node.optional_input(2), node.input(1), node.optional_input(3)),
              DataType_Int32);
}

Value ImportConvInteger(OnnxNode& node) {
  const Value weight = ConvWeight(node);
  if (weight.is_constant() && IsSingle(node.optional_input(2)) && IsPerFilter(node.optional_input(3))) {
    return ChannelsFirst(Sums(PrimType_QuantizedConv, ChannelsLast(WithRank(node.input(0), weight.rank())),
                              node.optional_input(2), ChannelsLast(weight), node.optional_input(3),
                              ConvAttributes(node, weight)));
  }
  // The fast float32 algorithms are not exact, even on small integers.
  const Value sums = Convolve(node, Centered(node.input(0), node.optional_input(2), DataType_Float64),
                              Centered(weight, PerFilter(node.optional_input(3), weight), DataType_Float64));
  return Cast(sums, DataType_Int32);
}

// Both QLinear operators end with the scale and the zero point of their result, as inputs 6 and 7.
Value Requantize(const OnnxNode& node, const Value& sums, const Value& left_scale, const Value& right_scale) {
  const Value factor = AsFloat(left_scale) * AsFloat(right_scale) / AsFloat(node.input(6));
  return Quantize(sums * factor, Scalar(DataType_Float32, 1), node.input(7));
}

// The operand at input `first`, which its scale and its zero point follow. Those may lie along `axis`.
Value Real(const OnnxNode& node, size_t first, int64_t axis) {
  const Value scale = AsFloat(node.input(first + 1)), &zero_point = node.input(first + 2);
  const Value sizes = IsSingle(scale) ? ShapeOf(zero_point) : ShapeOf(scale);
  return Emit(PrimType_Dequantize, {node.input(first), Expand(scale, sizes), Expand(zero_point, sizes)},
              {{nnacl::kAxis, axis}});
}

bool IsPlainLayer(const OnnxNode& node) {
  return node.input(3).is_constant() && IsSingle(node.input(1)) && IsSingle(node.input(2)) &&
         IsPerFilter(node.input(4)) && IsPerFilter(node.input(5));
}

Value ImportQLinearMatMul(OnnxNode& node) {
  if (IsPlainLayer(node) && IsMatrixOfWeights(node.input(3)))
    return Quantize(MatMul(Real(node, 0, 0), Real(node, 3, 1)), node.input(6), node.input(7));
  const Value sums = MatMul(Centered(node.input(0), PerRow(node.input(2)), DataType_Float32),
                            Centered(node.input(3), node.input(5), DataType_Float32));
  return Requantize(node, sums, PerRow(node.input(1)), node.input(4));
}

Value ImportQLinearConv(OnnxNode& node) {
  const Value weight = ConvWeight(node, 3), bias = node.optional_input(8);
  if (IsPlainLayer(node)) {
    const Value real_bias = bias ? AsFloat(bias) * Reshape(node.input(1) * node.input(4), {-1}) : bias;
    return Quantize(Convolve(node, Real(node, 0, 0), Real(node, 3, 0), real_bias), node.input(6), node.input(7));
  }
  const Value sums =
      Convolve(node, Centered(node.input(0), node.input(2), DataType_Float32),
               Centered(weight, PerFilter(node.input(5), weight), DataType_Float32), bias ? AsFloat(bias) : bias);
  return Requantize(node, sums, node.input(1), AlignedAt(node.input(4), sums, 1));
}

constexpr const char* kInFloat = "In integers if the weights are constant. A result near a tie may differ by one step.";

const Importers kQuantizeImporters{
    "",
    {
        {"ConvInteger", ImportConvInteger, "Exact, and slow unless the weights are constant."},
        {"DequantizeLinear", ImportDequantizeLinear},
        {"DynamicQuantizeLinear", ImportDynamicQuantizeLinear},
        {"MatMulInteger", ImportMatMulInteger, "Exact."},
        {"QLinearConv", ImportQLinearConv, kInFloat},
        {"QLinearMatMul", ImportQLinearMatMul, kInFloat},
        {"QuantizeLinear", ImportQuantizeLinear, "The division is in float32."},
    }};
const Importers kQuantizeMicrosoftImporters{
    "com.microsoft", {{"DequantizeLinear", ImportDequantizeLinear}, {"QuantizeLinear", ImportQuantizeLinear}}};

}  // namespace

Value Quantize(const Value& x, const Value& scale, const Value& zero_point) {
  return Emit(PrimType_Quantize, {x, AsFloat(scale), zero_point},
              {{nnacl::kTo, zero_point.dtype()}, {nnacl::kAxis, 0}});
}

Values QuantizeDynamically(const Value& x) {
  const Value low = Min(Reduce(ReduceMode::kMin, x), 0), high = Max(Reduce(ReduceMode::kMax, x), 0);
  const Value scale = Select(Equal(high, low), 1, (high - low) / UINT8_MAX);
  const Value zero_point = Quantize(-low, scale, Scalar(DataType_UInt8, 0));
  return {Quantize(x, scale, zero_point), scale, zero_point};
}

Value IntegerProduct(const Value& a, const Value& a_zero_point, const Value& b, const Value& b_zero_point) {
  if (IsMatrixOfWeights(b) && IsSingle(a_zero_point) && IsPerFilter(b_zero_point))
    return Sums(PrimType_QuantizedFullConnection, a, a_zero_point, Transpose(b, {1, 0}), b_zero_point);
  if (!b.is_constant() && IsSingle(a_zero_point) && IsSingle(b_zero_point))
    return Emit(PrimType_IntegerMatMul, {a, b, a_zero_point, b_zero_point});
  const Value right = Centered(b, b_zero_point, DataType_Float32);
  const DataType dtype = SumsFitFloat(right) ? DataType_Float32 : DataType_Int32;
  return MatMul(Centered(a, PerRow(a_zero_point), dtype), Cast(right, dtype));
}

}  // namespace linnet::converter
