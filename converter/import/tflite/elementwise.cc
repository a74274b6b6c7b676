// Functions of single elements, conversions and reductions.
#include <numbers>

#include "converter/import/tflite/node.h"
#include "nnacl/ops/common/number.h"
#include "nnacl/ops/math/cast.h"
#include "nnacl/ops/math/random.h"

namespace linnet::converter::tflite {
namespace {

using nnacl::ActivationKind;

template <PrimType kType, typename Table>
Value ImportArithmetic(const TfNode& node) {
  const Value a = node.input(0), b = node.input(1);
  if (a.dtype() == DataType_Bool) return kType == PrimType_MulFusion ? And(a, b) : Or(a, b);
  if (!IsComplex(node.declared_input(0).tensor))
    return Clamped(Emit(kType, {a, b}), node.options<Table>().activation());
  if (kType != PrimType_MulFusion) Unsupported("it does not take complex numbers");
  const Value p = PartOf(a, 0), q = PartOf(a, 1), r = PartOf(b, 0), s = PartOf(b, 1);
  return Complex(p * r - q * s, p * s + q * r);
}

template <int kLow, int kHigh>
Value ImportClamp(const TfNode& node) {
  const float high = kHigh == INT32_MAX ? std::numeric_limits<float>::infinity() : kHigh;
  return Activate(node.input(0), {ActivationKind::kClamp, kLow, high});
}

template <ActivationKind kKind>
Value ImportActivation(const TfNode& node) {
  return Activate(node.input(0), {kKind});
}

Value ImportHardSwish(const TfNode& node) {
  return Activate(node.input(0), {ActivationKind::kHardSwish, 1.0F / 6, 0.5F});
}

Value ImportLeakyRelu(const TfNode& node) {
  return Activate(node.input(0), {ActivationKind::kLeakyRelu, node.options<format::LeakyRelu>().alpha()});
}

Value ImportGelu(const TfNode& node) {
  return Activate(node.input(0),
                  {node.options<format::Gelu>().is_approximate() ? ActivationKind::kGeluTanh : ActivationKind::kGelu});
}

Value ImportAtan2(const TfNode& node) {
  const Value y = Widened(node.input(0)), x = Widened(node.input(1));
  // The reciprocal tells the two zeros apart.
  const auto is_negative = [](const Value& v) { return Or(Less(v, 0), Less(1 / v, 0)); };
  const Value ratio = Select(Equal(Abs(y), Abs(x)), Emit(PrimType_Sign, {Abs(y)}), Abs(y / x));
  const Value acute = Emit(PrimType_Atan, {ratio}), angle = Select(is_negative(x), std::numbers::pi - acute, acute);
  return Select(is_negative(y), -angle, angle);
}

// It shifts the sign in, and never by more than the width less one.
Value ImportRightShift(const TfNode& node) {
  const Value x = node.input(0),
              bits = Min(Max(Cast(node.input(1), DataType_Int64), 0), nnacl::BitWidth(x.dtype()) - 1);
  return Emit(PrimType_FloorDiv,
              {Cast(x, DataType_Int64), Emit(PrimType_ShiftLeft, {Scalar(DataType_Int64, 1), bits})});
}

// A wider element is a last axis of narrower ones, the lowest first.
Value ImportBitcast(const TfNode& node) {
  const Value x = node.input(0);
  const DataType to = node.declared_output().dtype();
  const auto as = [](const Value& bits, DataType dtype) {
    return Emit(PrimType_BitCast, {bits}, {{nnacl::kTo, dtype}});
  };
  const auto as_unsigned = [](DataType dtype) {
    const size_t size = nnacl::SizeOf(dtype);
    return size == 1 ? DataType_UInt8 : size == 2 ? DataType_UInt16 : size == 4 ? DataType_UInt32 : DataType_Int64;
  };
  const int64_t from_bits = nnacl::BitWidth(x.dtype()), to_bits = nnacl::BitWidth(to);
  if (from_bits == to_bits) return as(x, to);
  const Value wide = Cast(as(x, as_unsigned(x.dtype())), DataType_Int64);
  const Value shifts = Range(Scalar(DataType_Int64, 0), std::max(from_bits, to_bits), std::min(from_bits, to_bits));
  if (from_bits < to_bits && (x.rank() == 0 || x.static_dim(-1).value_or(to_bits / from_bits) != to_bits / from_bits))
    Fail("its last axis does not make up one wider element");
  const Value moved = from_bits > to_bits ? Emit(PrimType_ShiftRight, {Unsqueeze(wide, {-1}), shifts})
                                          : Reduce(ReduceMode::kSum, Emit(PrimType_ShiftLeft, {wide, shifts}), {-1});
  return as(Cast(moved, as_unsigned(to)), to);
}

// The cast itself is what happens to every result.
Value ImportCast(const TfNode& node) {
  Value x = node.input(0);
  const bool from_complex = IsComplex(node.declared_input(0).tensor),
             to_complex = IsComplex(node.declared_output().tensor);
  // Cast rounds to the types that are narrower than a byte, and LiteRT truncates.
  if (IsFloat(x.dtype()) && nnacl::BitWidth(node.declared_output().dtype()) < 8 &&
      node.declared_output().dtype() != DataType_Bool)
    return Emit(PrimType_Trunc, {x});
  if (from_complex == to_complex) return x;
  return from_complex ? PartOf(x, 0) : Complex(x, Emit(PrimType_ZerosLike, {x}));
}

// Here int32 can be quantised too.
Value ImportRequantize(const TfNode& node) {
  const Declared from = node.declared_input(0), to = node.declared_output();
  if (!IsFloat(from.dtype()) && !from.has_scale()) Fail("its input has no scale");
  const Value real = from.has_scale() && !from.is_quantized() ? from.Dequantized(node.input(0)) : node.input(0);
  return IsFloat(to.dtype()) ? real : to.Quantized(real);
}

Value ImportFakeQuant(const TfNode& node) {
  constexpr PrimType kType = PrimType_FakeQuantWithMinMaxVars;
  const auto& options = node.options<format::FakeQuant>();
  return Emit(kType, {node.input(0), Scalar(DataType_Float32, options.min()), Scalar(DataType_Float32, options.max())},
              {AttributeByKey(kType, "num_bits", options.bits()),
               AttributeByKey(kType, "narrow_range", options.is_narrow() ? 1 : 0)});
}

Value ImportBucketize(const TfNode& node) {
  const Value bounds = Constant(node.file().Read<float>(node.options<format::Bucketize>().bounds()));
  const Value x = node.input(0).dtype() == DataType_Float64 ? node.input(0) : Cast(node.input(0), DataType_Float32);
  return Reduce(ReduceMode::kSum, Cast(Not(Less(Unsqueeze(x, {-1}), Cast(bounds, x.dtype()))), DataType_Int32), {-1});
}

// A vector of conditions picks rows.
Value ImportSelect(const TfNode& node) {
  const Value condition = node.input(0), a = node.input(1);
  return Select(condition.rank() == 1 && a.rank() > 1 ? AlignedAt(condition, a, 0) : condition, a, node.input(2));
}

template <int kPart>
Value ImportPart(const TfNode& node) {
  return PartOf(node.input(0), kPart);
}

Value ImportComplexAbs(const TfNode& node) { return Sqrt(Reduce(ReduceMode::kSumSquares, node.input(0), {-1})); }

// A scalar takes any.
Value AxesToReduce(const TfNode& node, const Value& x) {
  return x.has_rank() && x.rank() == 0 ? Constant(Integers{}) : DistinctAxes(x, node.Vector(1));
}

template <ReduceMode kMode>
Value ImportReduce(const TfNode& node) {
  const Value x = node.input(0);
  return Reduce(kMode, x, AxesToReduce(node, x), node.options<format::Reduce>().keeps_rank());
}

template <PrimType kType>
Value ImportLogicalReduce(const TfNode& node) {
  const Value x = node.input(0);
  return Emit(kType, {x, AxesToReduce(node, x)}, {{nnacl::kKeepDims, node.options<format::Reduce>().keeps_rank()}});
}

template <PrimType kType>
Values ImportArgExtreme(const TfNode& node) {
  const Value x = node.input(0);
  return ForAxis(x, node.input(1), [&](int64_t axis) { return Values{Emit(kType, {x}, {{nnacl::kAxis, axis}})}; });
}

Values ImportTopK(const TfNode& node) {
  return EmitMany(PrimType_TopKFusion, {node.input(0), node.Vector(1)}, {{nnacl::kAxis, -1}}, 2);
}

Value ImportCumSum(const TfNode& node) {
  const auto& options = node.options<format::CumSum>();
  return Emit(PrimType_CumSum, node.inputs(),
              {{nnacl::kExclusive, options.is_exclusive()}, {nnacl::kFromEnd, options.from_end()}});
}

// Two zeros leave it to the session. Any other pair becomes a number that the float attribute holds exactly.
Attribute SeedOf(const TfNode& node) {
  constexpr uint64_t kPrime = 16'777'213, kMixer = 1'000'003;
  const uint64_t first = node.options<format::Random>().seed(), second = node.options<format::Random>().second_seed();
  return {nnacl::kSeed, first == 0 && second == 0 ? 0.0 : static_cast<double>(1 + (first * kMixer + second) % kPrime)};
}

template <PrimType kType>
Value ImportRandom(const TfNode& node) {
  return Emit(kType, {node.Vector(0)}, {{nnacl::kTo, DataType_Float32}, SeedOf(node)});
}

// Each draw has a row of its own, so that their number may be computed.
Value ImportMultinomial(const TfNode& node) {
  const Value logits = WithRank(node.input(0), 2), count = node.Vector(1);
  const Value rows = Expand(Unsqueeze(Softmax(logits), {1}), {SizeOf(logits, 0), count, SizeOf(logits, 1)});
  return ReshapeExactly(Emit(PrimType_Multinomial, {Reshape(rows, {-1, SizeOf(logits, 1)})}, {SeedOf(node)}),
                        {SizeOf(logits, 0), count});
}

constexpr const char* kOtherNumbers = "A seed gives other numbers than in LiteRT.";

const Importers kElementwiseImporters{
    {101, "ABS", AsPrimitive<PrimType_Abs>},
    {0, "ADD", ImportArithmetic<PrimType_AddFusion, format::Add>},
    {106, "ADD_N", AsPrimitive<PrimType_AddN>},
    {56, "ARG_MAX", ImportArgExtreme<PrimType_ArgMaxFusion>},
    {79, "ARG_MIN", ImportArgExtreme<PrimType_ArgMinFusion>},
    {156, "ATAN2", ImportAtan2},
    {159, "BITCAST", ImportBitcast, Form::kStored},
    {160, "BITWISE_XOR", AsPrimitive<PrimType_BitwiseXor>, Form::kStored},
    {147, "BUCKETIZE", ImportBucketize},
    {53, "CAST", ImportCast, Form::kStored},
    {104, "CEIL", AsPrimitive<PrimType_Ceil>},
    {135, "COMPLEX_ABS", ImportComplexAbs},
    {108, "COS", AsPrimitive<PrimType_Cos>},
    {128, "CUMSUM", ImportCumSum},
    {6, "DEQUANTIZE", ImportRequantize},
    {42, "DIV", ImportArithmetic<PrimType_DivFusion, format::Div>},
    {111, "ELU", AsPrimitive<PrimType_Elu>},
    {71, "EQUAL", AsPrimitive<PrimType_Equal>},
    {47, "EXP", AsPrimitive<PrimType_ExpFusion>},
    {80, "FAKE_QUANT", ImportFakeQuant},
    {8, "FLOOR", AsPrimitive<PrimType_Floor>},
    {90, "FLOOR_DIV", AsPrimitive<PrimType_FloorDiv>},
    {95, "FLOOR_MOD", AsPrimitive<PrimType_FloorMod>},
    {150, "GELU", ImportGelu},
    {61, "GREATER", AsPrimitive<PrimType_Greater>},
    {62, "GREATER_EQUAL", AsPrimitive<PrimType_GreaterEqual>},
    {117, "HARD_SWISH", ImportHardSwish},
    {133, "IMAG", ImportPart<1>},
    {98, "LEAKY_RELU", ImportLeakyRelu},
    {58, "LESS", AsPrimitive<PrimType_Less>},
    {63, "LESS_EQUAL", AsPrimitive<PrimType_LessEqual>},
    {73, "LOG", AsPrimitive<PrimType_Log>},
    {86, "LOGICAL_AND", AsPrimitive<PrimType_LogicalAnd>},
    {87, "LOGICAL_NOT", AsPrimitive<PrimType_LogicalNot>},
    {84, "LOGICAL_OR", AsPrimitive<PrimType_LogicalOr>},
    {14, "LOGISTIC", ImportActivation<ActivationKind::kSigmoid>},
    {55, "MAXIMUM", AsPrimitive<PrimType_Maximum>, Form::kMoved},
    {40, "MEAN", ImportReduce<ReduceMode::kMean>},
    {57, "MINIMUM", AsPrimitive<PrimType_Minimum>, Form::kMoved},
    {18, "MUL", ImportArithmetic<PrimType_MulFusion, format::Mul>},
    {149, "MULTINOMIAL", ImportMultinomial, Form::kReal, kOtherNumbers},
    {59, "NEG", AsPrimitive<PrimType_Neg>},
    {72, "NOT_EQUAL", AsPrimitive<PrimType_NotEqual>},
    {78, "POW", AsPrimitive<PrimType_PowFusion>},
    {54, "PRELU", AsPrimitive<PrimType_PReLUFusion>},
    {114, "QUANTIZE", ImportRequantize},
    {146, "RANDOM_STANDARD_NORMAL", ImportRandom<PrimType_RandomStandardNormal>, Form::kReal, kOtherNumbers},
    {148, "RANDOM_UNIFORM", ImportRandom<PrimType_UniformReal>, Form::kReal, kOtherNumbers},
    {134, "REAL", ImportPart<0>},
    {140, "REDUCE_ALL", ImportLogicalReduce<PrimType_All>},
    {91, "REDUCE_ANY", ImportLogicalReduce<PrimType_Any>},
    {82, "REDUCE_MAX", ImportReduce<ReduceMode::kMax>},
    {89, "REDUCE_MIN", ImportReduce<ReduceMode::kMin>},
    {81, "REDUCE_PROD", ImportReduce<ReduceMode::kProd>},
    {19, "RELU", ImportClamp<0, INT32_MAX>},
    {21, "RELU6", ImportClamp<0, 6>},
    {152, "RELU_0_TO_1", ImportClamp<0, 1>},
    {20, "RELU_N1_TO_1", ImportClamp<-1, 1>},
    {161, "RIGHT_SHIFT", ImportRightShift, Form::kStored},
    {116, "ROUND", AsPrimitive<PrimType_Round>},
    {76, "RSQRT", AsPrimitive<PrimType_Rsqrt>},
    {64, "SELECT", ImportSelect, Form::kMoved},
    {123, "SELECT_V2", AsPrimitive<PrimType_Select>, Form::kMoved},
    {158, "SIGN", AsPrimitive<PrimType_Sign>},
    {66, "SIN", AsPrimitive<PrimType_Sin>},
    {75, "SQRT", AsPrimitive<PrimType_Sqrt>},
    {92, "SQUARE", AsPrimitive<PrimType_Square>},
    {99, "SQUARED_DIFFERENCE", AsPrimitive<PrimType_SquaredDifference>},
    {41, "SUB", ImportArithmetic<PrimType_SubFusion, format::Sub>},
    {74, "SUM", ImportReduce<ReduceMode::kSum>},
    {28, "TANH", ImportActivation<ActivationKind::kTanh>},
    {48, "TOPK_V2", ImportTopK},
};

}  // namespace
}  // namespace linnet::converter::tflite
