// The gradients of operators that work on each element alone.
#include <numbers>

#include "converter/ir/builder.h"
#include "converter/ir/failure.h"
#include "converter/ir/formulas.h"
#include "converter/ir/gradient_shapes.h"
#include "converter/ir/operands.h"
#include "converter/ir/shorthand.h"
#include "converter/training/backward.h"
#include "nnacl/ops/common/attributes.h"
#include "nnacl/ops/math/activation.h"
#include "nnacl/ops/training/training.h"

namespace linnet::converter {
namespace {

template <PrimType kGradient>
Values OfArithmetic(const Backward& b) {
  return EmitMany(kGradient, {b.dy(), b.x(0), b.x(1)}, {}, 2);
}

template <PrimType kGradient>
Values OfExtreme(const Backward& b) {
  return EmitMany(kGradient, {b.x(0), b.x(1), b.dy()}, {}, 2);
}

// As in PyTorch, the limits at 0 ^ b and at a ^ 0 count as 0.
Values OfPow(const Backward& b) {
  const Value &base = b.x(0), &power = b.x(1);
  const Value slope = power.scalar() == 2.0
                          ? base * power
                          : Select(Equal(power, 0), 0, power * Emit(PrimType_PowFusion, {base, power - 1}));
  return {Unbroadcast(b.dy() * slope, base),
          b.wants(1) ? Unbroadcast(b.dy() * Select(Equal(base, 0), 0, b.y() * Log(base)), power) : Value()};
}

Values OfPRelu(const Backward& b) {
  return {Unbroadcast(Select(Greater(b.x(), 0), b.dy(), b.dy() * b.x(1)), b.x()),
          Unbroadcast(b.dy() * Min(b.x(), 0), b.x(1))};
}

template <PrimType kRounding>
Values OfRemainder(const Backward& b) {
  return {Unbroadcast(b.dy(), b.x()), Unbroadcast(-b.dy() * Emit(kRounding, {b.x() / b.x(1)}), b.x(1))};
}

Values OfSelect(const Backward& b) {
  return {{}, Unbroadcast(Select(b.x(), b.dy(), 0), b.x(1)), Unbroadcast(Select(b.x(), 0, b.dy()), b.x(2))};
}

Values OfClip(const Backward& b) {
  return ByFormula(b, [](Values in) {
    in.resize(3);
    const Value raised = in[1] ? Select(Less(in[0], in[1]), in[1], in[0]) : in[0];
    return in[2] ? Select(Greater(raised, in[2]), in[2], raised) : raised;
  });
}

Value OfActivation(const Backward& b) {
  const nnacl::ActivationKind kind = b.node.Get(nnacl::kActivation);
  // Its result has the sign of its argument, which then need not be kept.
  const bool keeps_sign = kind == nnacl::ActivationKind::kLeakyRelu && b.node.Get(nnacl::kAlpha) >= 0;
  Values operands(2, b.dy());
  operands[nnacl::ForwardOperand(kind)] = nnacl::SlopeTakesResult(kind) || keeps_sign ? b.y() : b.x();
  return Emit(PrimType_ActivationGrad, operands, b.node.attributes);
}

Value OfCast(const Backward& b) {
  return Cast(b.dy(), b.x().dtype() == DataType_Float64 ? DataType_Float64 : DataType_Float32);
}

Values OfFirst(const Backward& b) {
  Values gradients(b.node.inputs().size());
  gradients[0] = b.dy();
  return gradients;
}

Value Rsqrt(const Value& x) { return Emit(PrimType_Rsqrt, {x}); }
Value Bell(const Value& x) { return Exp(-Square(x)) * (2 * std::numbers::inv_sqrtpi); }

#define LINNET_RULE(name, formula)                                      \
  {                                                                     \
    PrimType_##name, +[](const Backward& b) -> Value {                  \
      [[maybe_unused]] const Value &x = b.x(), &y = b.y(), dy = b.dy(); \
      return formula;                                                   \
    }                                                                   \
  }

const GradientRules kElementwiseRules{
    LINNET_RULE(Abs, Emit(PrimType_AbsGrad, {x, dy})),
    LINNET_RULE(Acos, -dy* Rsqrt(1 - Square(x))),
    LINNET_RULE(Acosh, dy* Rsqrt(Square(x) - 1)),
    LINNET_RULE(AllReduce, Emit(PrimType_AllReduce, {dy})),
    LINNET_RULE(Asin, dy* Rsqrt(1 - Square(x))),
    LINNET_RULE(Asinh, dy* Rsqrt(Square(x) + 1)),
    LINNET_RULE(Atan, dy / (Square(x) + 1)),
    LINNET_RULE(Atanh, dy / (1 - Square(x))),
    LINNET_RULE(Cos, -dy* Emit(PrimType_Sin, {x})),
    LINNET_RULE(Cosh, dy* Emit(PrimType_Sinh, {x})),
    LINNET_RULE(Erf, dy* Bell(x)),
    LINNET_RULE(Erfc, -dy* Bell(x)),
    LINNET_RULE(ExpFusion, dy* y),
    LINNET_RULE(Expm1, dy*(y + 1)),
    LINNET_RULE(Log, Emit(PrimType_LogGrad, {dy, x})),
    LINNET_RULE(Log1p, dy / (x + 1)),
    LINNET_RULE(Neg, Emit(PrimType_NegGrad, {dy})),
    LINNET_RULE(Reciprocal, -dy* Square(y)),
    LINNET_RULE(Rsqrt, Emit(PrimType_RsqrtGrad, {y, dy})),
    LINNET_RULE(Sin, dy* Emit(PrimType_Cos, {x})),
    LINNET_RULE(Sinh, dy* Emit(PrimType_Cosh, {x})),
    LINNET_RULE(Sqrt, Emit(PrimType_SqrtGrad, {y, dy})),
    LINNET_RULE(Square, dy* x * 2),
    LINNET_RULE(Tan, dy*(Square(y) + 1)),

    {PrimType_Activation, OfActivation},
    {PrimType_AddFusion, OfArithmetic<PrimType_AddGrad>},
    {PrimType_Cast, OfCast},
    {PrimType_Clip, OfClip},
    {PrimType_DivFusion, OfArithmetic<PrimType_DivGrad>},
    {PrimType_FloorMod, OfRemainder<PrimType_Floor>},
    {PrimType_Maximum, OfExtreme<PrimType_MaximumGrad>},
    {PrimType_Minimum, OfExtreme<PrimType_MinimumGrad>},
    {PrimType_Mod, OfRemainder<PrimType_Trunc>},
    {PrimType_MulFusion, OfArithmetic<PrimType_MulGrad>},
    {PrimType_PReLUFusion, OfPRelu},
    {PrimType_PowFusion, OfPow},
    {PrimType_Select, OfSelect},
    {PrimType_SubFusion, OfArithmetic<PrimType_SubGrad>},

    {PrimType_Depend, OfFirst},
    {PrimType_Dropout, OfFirst},
    {PrimType_HistogramSummary, OfFirst},
    {PrimType_Print, OfFirst},
    {PrimType_ScalarSummary, OfFirst},
    {PrimType_TensorSummary, OfFirst},
};

}  // namespace

}  // namespace linnet::converter
