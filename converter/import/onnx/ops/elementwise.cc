// Elementary functions, arithmetic, comparisons and logic.
#include <limits>

#include "converter/import/onnx/importer.h"
#include "converter/ir/formulas.h"

namespace linnet::converter {
namespace {

template <PrimType kType>
Value Unary(OnnxNode& node) {
  return Emit(kType, {node.input(0)});
}

// Before opset 7, the second operand could be told where its axes start.
Value SecondOperand(OnnxNode& node) {
  if (node.opset() >= 7) return node.input(1);
  if (node.Flag("broadcast") && node.Has("axis")) return AlignedAt(node.input(1), node.input(0), node.Int("axis"));
  node.Ignore("axis");
  return node.input(1);
}

template <PrimType kType>
Value Binary(OnnxNode& node) {
  return Emit(kType, {node.input(0), SecondOperand(node)});
}

Value Combine(PrimType type, const OnnxNode& node) {
  Value result = Widened(node.input(0));
  for (size_t i = 1; i < node.inputs().size(); ++i) result = Emit(type, {result, Widened(node.input(i))});
  return result;
}

template <PrimType kType>
Value Variadic(OnnxNode& node) {
  return Cast(Combine(kType, node), node.input(0).dtype());
}

Value ImportMean(OnnxNode& node) {
  return Cast(Combine(PrimType_AddFusion, node) / node.inputs().size(), node.input(0).dtype());
}

Value ImportErf(OnnxNode& node) {
  const Value& x = node.input(0);
  return IsFloat(x.dtype()) ? Emit(PrimType_Erf, {x}) : Cast(Emit(PrimType_Erf, {AsReal(x)}), x.dtype());
}

// The type in which a power is taken, which must hold both operands.
DataType PowerType(const Value& base, const Value& exponent) {
  if (base.dtype() == exponent.dtype()) return base.dtype();
  if (!IsFloat(base.dtype())) return IsFloat(exponent.dtype()) ? DataType_Float64 : DataType_Int64;
  if (base.dtype() == DataType_Float64) return DataType_Float64;
  const std::optional<double> number = exponent.scalar();
  const bool fits_float = number ? *number == static_cast<float>(*number)
                                 : nnacl::SizeOf(exponent.dtype()) < 4 || exponent.dtype() == DataType_Float32;
  return fits_float ? DataType_Float32 : DataType_Float64;
}

Value ImportPow(OnnxNode& node) {
  const Value base = node.input(0), exponent = SecondOperand(node);
  const DataType dtype = PowerType(base, exponent);
  return Cast(Emit(PrimType_PowFusion, {Cast(base, dtype), Cast(exponent, dtype)}), base.dtype());
}

Value ImportMod(OnnxNode& node) { return Emit(node.Flag("fmod") ? PrimType_Mod : PrimType_FloorMod, node.inputs()); }

Value ImportBitShift(OnnxNode& node) {
  if (!node.Has("direction")) Fail("attribute direction is missing");
  return Emit(node.Choice("direction", "LEFT RIGHT") == 0 ? PrimType_ShiftLeft : PrimType_ShiftRight, node.inputs());
}

Value ImportBitwiseNot(OnnxNode& node) {
  const Value& x = node.input(0);
  return Emit(PrimType_BitwiseXor, {x, Cast(Scalar(DataType_Int64, -1), x.dtype())});
}

Value ImportIsNaN(OnnxNode& node) {
  const Value x = Widened(node.input(0));
  return Emit(PrimType_NotEqual, {x, x});
}

Value ImportIsInf(OnnxNode& node) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const Value x = Widened(node.input(0));
  const bool positive = node.Flag("detect_positive", true), negative = node.Flag("detect_negative", true);
  if (positive && negative) return Equal(Abs(x), kInfinity);
  if (positive || negative) return Equal(x, positive ? kInfinity : -kInfinity);
  return Expand(Scalar(DataType_Bool, 0), ShapeOf(x));
}

Value ImportWhere(OnnxNode& node) { return Select(node.input(0), node.input(1), node.input(2)); }

const Importers kElementwiseImporters{"",
                                      {
                                          {"Abs", Unary<PrimType_Abs>},
                                          {"Acos", Unary<PrimType_Acos>},
                                          {"Acosh", Unary<PrimType_Acosh>},
                                          {"Add", Binary<PrimType_AddFusion>},
                                          {"And", Binary<PrimType_LogicalAnd>},
                                          {"Asin", Unary<PrimType_Asin>},
                                          {"Asinh", Unary<PrimType_Asinh>},
                                          {"Atan", Unary<PrimType_Atan>},
                                          {"Atanh", Unary<PrimType_Atanh>},
                                          {"BitShift", ImportBitShift},
                                          {"BitwiseAnd", Binary<PrimType_BitwiseAnd>},
                                          {"BitwiseNot", ImportBitwiseNot},
                                          {"BitwiseOr", Binary<PrimType_BitwiseOr>},
                                          {"BitwiseXor", Binary<PrimType_BitwiseXor>},
                                          {"Ceil", Unary<PrimType_Ceil>},
                                          {"Cos", Unary<PrimType_Cos>},
                                          {"Cosh", Unary<PrimType_Cosh>},
                                          {"Det", Unary<PrimType_Det>},
                                          {"Div", Binary<PrimType_DivFusion>, "An integer divided by 0 is 0."},
                                          {"Equal", Binary<PrimType_Equal>},
                                          {"Erf", ImportErf},
                                          {"Exp", Unary<PrimType_ExpFusion>},
                                          {"Floor", Unary<PrimType_Floor>},
                                          {"Greater", Binary<PrimType_Greater>},
                                          {"GreaterOrEqual", Binary<PrimType_GreaterEqual>},
                                          {"IsInf", ImportIsInf},
                                          {"IsNaN", ImportIsNaN},
                                          {"Less", Binary<PrimType_Less>},
                                          {"LessOrEqual", Binary<PrimType_LessEqual>},
                                          {"Log", Unary<PrimType_Log>},
                                          {"Max", Variadic<PrimType_Maximum>},
                                          {"Mean", ImportMean},
                                          {"Min", Variadic<PrimType_Minimum>},
                                          {"Mod", ImportMod, "An integer modulo 0 is 0."},
                                          {"Mul", Binary<PrimType_MulFusion>},
                                          {"Neg", Unary<PrimType_Neg>},
                                          {"Not", Unary<PrimType_LogicalNot>},
                                          {"Or", Binary<PrimType_LogicalOr>},
                                          {"Pow", ImportPow},
                                          {"Reciprocal", Unary<PrimType_Reciprocal>},
                                          {"Round", Unary<PrimType_Round>},
                                          {"Sign", Unary<PrimType_Sign>},
                                          {"Sin", Unary<PrimType_Sin>},
                                          {"Sinh", Unary<PrimType_Sinh>},
                                          {"Sqrt", Unary<PrimType_Sqrt>},
                                          {"Sub", Binary<PrimType_SubFusion>},
                                          {"Sum", Variadic<PrimType_AddFusion>},
                                          {"Tan", Unary<PrimType_Tan>},
                                          {"Where", ImportWhere},
                                          {"Xor", Binary<PrimType_NotEqual>},
                                      }};

}  // namespace
}  // namespace linnet::converter
