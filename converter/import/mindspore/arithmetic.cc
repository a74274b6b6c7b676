// Elementwise operators, activations and reductions.
#include <cmath>

#include "converter/import/common/primitive.h"
#include "converter/import/mindspore/node.h"
#include "nnacl/ops/math/cast.h"
#include "nnacl/ops/math/random.h"

namespace linnet::converter::ms {
namespace {

using nnacl::ActivationKind;

constexpr float kInfinity = std::numeric_limits<float>::infinity();

enum ActivationType {
  kNone,
  kRelu,
  kSigmoid,
  kRelu6,
  kElu,
  kLeakyRelu,
  kAbs,
  kRelu1,
  kSoftsign,
  kSoftplus,
  kTanh,
  kSelu,
  kHardSwish,
  kHardSigmoid,
  kThresholdRelu,
  kLinear,
  kHardTanh,
  kSign,
  kSwish,
  kGelu,
  kFastGelu,
  kCelu = 27,
};

// Those that need no parameter.
Value Applied(int type, const Value& x) {
  if (type == kNone || type == kLinear) return x;
  if (type == kAbs) return Abs(x);
  if (type == kSign) return Emit(PrimType_Sign, {x});
  if (type == kSoftsign) return x / (Abs(x) + 1);
  if (type == kElu || type == kLeakyRelu) Unsupported("its activation, number ", type, ", lacks its parameter");
  return Activate(x, ActivationNumbered(type, 0));
}

Value ImportActivation(const MsNode& node) {
  const Value& x = node.input(0);
  const int type = node.Choice("activation_type");
  const float alpha = node.Float("alpha"), beta = node.Float("beta");
  if (type == kElu || type == kLeakyRelu) return Activate(x, ActivationNumbered(type, alpha));
  if (type == kCelu) return Activate(x / alpha, {ActivationKind::kElu, 1, alpha});
  if (type == kThresholdRelu) return Select(Greater(x, alpha), x, 0);
  if (type == kHardTanh) return Activate(x, {ActivationKind::kClamp, node.Float("min_val"), node.Float("max_val")});
  if (type == kHardSigmoid && beta != 0) return Activate(x, {ActivationKind::kHardSigmoid, alpha, beta});
  return type == kGelu && node.Flag("approximate") ? Activate(x, {ActivationKind::kGeluTanh}) : Applied(type, x);
}

// The format lets a constant have another type than the tensor that it meets.
Values OfOneType(Values operands) {
  const auto lead = std::ranges::find_if_not(operands, &Value::is_constant);
  for (Value& operand : operands) {
    if (operand.is_constant()) operand = Cast(operand, (lead == operands.end() ? operands[0] : *lead).dtype());
  }
  return operands;
}

Value ImportBinary(const MsNode& node) { return EmitPrimitive(node.type(), OfOneType(node.inputs))[0]; }

Value ImportActivatedBinary(const MsNode& node) { return Activated(node, ImportBinary(node)); }

Value ImportLogic(const MsNode& node) {
  Values flags;
  for (const Value& input : node.inputs) flags.push_back(Cast(input, DataType_Bool));
  return Cast(EmitPrimitive(node.type(), flags)[0], node.input(0).dtype());
}

Value Stretched(const MsNode& node) {
  const Value x = node.Float("scale") == 1 ? node.input(0) : node.input(0) * node.Float("scale");
  return node.Float("shift") == 0 ? x : x + node.Float("shift");
}

Value ImportPow(const MsNode& node) {
  return Emit(PrimType_PowFusion, {Stretched(node), Cast(node.input(1), node.input(0).dtype())});
}

Value ImportExp(const MsNode& node) {
  const float base = node.Float("base");
  return Exp(base == -1 ? Stretched(node) : Stretched(node) * std::log(base));
}

Value ImportClip(const MsNode& node) {
  if (node.inputs.size() > 1) return Emit(PrimType_Clip, OfOneType(node.inputs));
  return Emit(PrimType_Clip, {node.input(0), node.Float("min"), node.Float("max")});
}

Value ImportCast(const MsNode& node) {
  const std::optional<double> number = node.input(1).scalar();
  if (!number) Fail("its second input names no type");
  return Cast(node.input(0), Computed(ReadDtype(node.input(1).integers()[0])));
}

Value ImportReduce(const MsNode& node) {
  enum Mode { kMean, kMax, kMin, kProd, kSum, kSumSquares, kAbsSum, kAll, kL2 };
  constexpr std::array kModes{ReduceMode::kMean, ReduceMode::kMax,        ReduceMode::kMin,   ReduceMode::kProd,
                              ReduceMode::kSum,  ReduceMode::kSumSquares, ReduceMode::kAbsSum};
  const Value& x = node.input(0);
  Value axes = node.optional_input(1);
  if (axes && axes.has_rank() && Product(axes.shape()) == 0) axes = {};
  const bool to_end = node.Flag("reduce_to_end"), keep_dims = node.Flag("keep_dims");
  if (to_end) axes = Constant(AxisRange(x.axis(OnlyElement(node.input(1)).integers()[0]), x.rank()));
  if (axes) axes = Reshape(axes, {-1});
  const int mode = node.Choice("mode");
  if (mode == kAll || mode == kL2)
    return Emit(mode == kAll ? PrimType_All : PrimType_EuclideanNorm, {x, axes}, {{nnacl::kKeepDims, keep_dims}});
  if (mode < 0 || mode >= std::ssize(kModes)) Unsupported("Linnet does not know its mode, number ", mode);
  const Value y = Reduce(kModes[mode], x, axes, keep_dims);
  // A coefficient of 0 is one that was left out.
  return to_end && node.Float("coeff") != 0 ? y * node.Float("coeff") : y;
}

Value ImportAll(const MsNode& node) {
  return Emit(PrimType_All, node.inputs, {{nnacl::kKeepDims, node.Int("keep_dims") != 0}});
}

Values ImportArgExtreme(const MsNode& node) {
  const int64_t axis = node.Int("axis"), count = node.Int("top_k");
  const Value& x = node.input(0);
  const bool keep_dims = count != 1 || node.Flag("keep_dims");
  const Value indices =
      count == 1 ? Emit(node.type(), {x}, {{nnacl::kAxis, axis}, {nnacl::kKeepDims, true}})
                 : EmitMany(PrimType_TopKFusion, {x, count},
                            {{nnacl::kAxis, axis}, {nnacl::kSmallest, node.type() == PrimType_ArgMinFusion}}, 2)[1];
  Values results{indices, Emit(PrimType_GatherD, {x, indices}, {{nnacl::kAxis, axis}})};
  for (Value& result : results) result = keep_dims ? result : Squeeze(result, {axis});
  return node.output_count() == 1 && node.Flag("out_max_value") ? Values{results[1]} : results;
}

// Only files from ONNX have another axis than the last. Its kernel takes the largest, whatever the field `largest`
// says.
Values ImportTopK(const MsNode& node) {
  constexpr int kFromOnnx = 2;
  return EmitMany(PrimType_TopKFusion, node.inputs,
                  {{nnacl::kAxis, node.file().model().framework() == kFromOnnx ? node.Int("axis") : -1}}, 2);
}

Value ImportCumSum(const MsNode& node) {
  return Emit(PrimType_CumSum, node.inputs,
              {{nnacl::kExclusive, node.Flag("exclusive")}, {nnacl::kFromEnd, node.Flag("reverse")}});
}

Value ImportSoftmax(const MsNode& node) {
  const Integers axes = node.Ints("axis");
  if (axes.size() > 1) Unsupported("it has several axes");
  return Softmax(node.input(0), axes.empty() ? -1 : axes[0]);
}

Value Random(PrimType type, const Value& shape, double seed) {
  return Emit(type, {shape}, {{nnacl::kTo, DataType_Float32}, {nnacl::kSeed, seed}});
}

Value ImportRandom(const MsNode& node) {
  return Random(node.type(), node.input(0), static_cast<double>(node.Int("seed") ^ node.Int("seed2")));
}

Value ImportRandomNormal(const MsNode& node) {
  return Random(PrimType_RandomStandardNormal, ShapeOf(node.input(0)), node.Float("seed")) * node.Float("scale") +
         node.Float("mean");
}

// Tensors are rounded to their own levels where they are made, so nothing is left to do.
Value PassOn(const MsNode& node) { return node.input(0); }

Values ImportDropout(const MsNode& node) { return {node.input(0), Emit(PrimType_OnesLike, {node.input(0)})}; }

const Importers kArithmeticImporters{
    {PrimType_Abs},
    {PrimType_AddN},
    {PrimType_Ceil},
    {PrimType_Cos},
    {PrimType_Erf},
    {PrimType_Floor},
    {PrimType_IsFinite},
    {PrimType_Log},
    {PrimType_Log1p},
    {PrimType_Neg},
    {PrimType_Reciprocal},
    {PrimType_Round},
    {PrimType_Rsqrt},
    {PrimType_Sin},
    {PrimType_Sqrt},
    {PrimType_Square},
    {PrimType_Activation, "activation_type alpha min_val max_val approximate beta", ImportActivation},
    {PrimType_AddFusion, "activation_type", ImportActivatedBinary},
    {PrimType_All, "keep_dims", ImportAll},
    {PrimType_ArgMaxFusion, "axis top_k=1 keep_dims out_max_value", ImportArgExtreme},
    {PrimType_ArgMinFusion, "axis top_k=1 keep_dims out_max_value", ImportArgExtreme},
    {PrimType_Cast, "", ImportCast},
    {PrimType_Clip, "max min", ImportClip},
    {PrimType_CumSum, "exclusive reverse", ImportCumSum},
    {PrimType_DivFusion, "activation_type", ImportActivatedBinary},
    {PrimType_Dropout, "", ImportDropout},
    {PrimType_Eltwise, "mode"},
    {PrimType_Elu, "alpha"},
    {PrimType_ExpFusion, "base=-1 scale=1 shift", ImportExp},
    {PrimType_FakeQuantWithMinMaxVars, "num_bits narrow_range"},
    {PrimType_FakeQuantWithMinMaxVarsPerChannel, "num_bits narrow_range"},
    {PrimType_GLU, "axis=-1"},
    {PrimType_LeakyRelu, "negative_slope"},
    {PrimType_LogSoftmax, "axis"},
    {PrimType_LogicalAnd, "", ImportLogic},
    {PrimType_LogicalNot, "", ImportLogic},
    {PrimType_LogicalOr, "", ImportLogic},
    {PrimType_MulFusion, "activation_type", ImportActivatedBinary},
    {PrimType_PowFusion, "scale=1 shift", ImportPow},
    {PrimType_DynamicQuant, "", PassOn},
    {PrimType_QuantDTypeCast, "", PassOn},
    {PrimType_RandomNormal, "seed mean scale", ImportRandomNormal},
    {PrimType_RandomStandardNormal, "seed seed2", ImportRandom},
    {PrimType_ReduceFusion, "keep_dims mode reduce_to_end coeff", ImportReduce},
    {PrimType_Softmax, "axis", ImportSoftmax},
    {PrimType_SubFusion, "activation_type", ImportActivatedBinary},
    {PrimType_TopKFusion, "sorted axis", ImportTopK},
    {PrimType_UniformReal, "seed seed2", ImportRandom},
    {PrimType_Equal, "", ImportBinary},
    {PrimType_FloorDiv, "", ImportBinary},
    {PrimType_FloorMod, "", ImportBinary},
    {PrimType_Greater, "", ImportBinary},
    {PrimType_GreaterEqual, "", ImportBinary},
    {PrimType_Less, "", ImportBinary},
    {PrimType_LessEqual, "", ImportBinary},
    {PrimType_Maximum, "", ImportBinary},
    {PrimType_Minimum, "", ImportBinary},
    {PrimType_Mod, "", ImportBinary},
    {PrimType_NotEqual, "", ImportBinary},
    {PrimType_RealDiv, "", ImportBinary},
    {PrimType_SquaredDifference, "", ImportBinary},
};

}  // namespace

nnacl::Activation ActivationNumbered(int type, float alpha) {
  // clang-format off
  switch (type) {
    case kNone:
    case kLinear:      return {ActivationKind::kNone};
    case kRelu:        return {ActivationKind::kClamp, 0, kInfinity};
    case kRelu1:       return {ActivationKind::kClamp, 0, 1};
    case kRelu6:       return {ActivationKind::kClamp, 0, 6};
    case kLeakyRelu:   return {ActivationKind::kLeakyRelu, alpha};
    case kSigmoid:     return {ActivationKind::kSigmoid};
    case kTanh:        return {ActivationKind::kTanh};
    case kSoftplus:    return {ActivationKind::kSoftplus};
    case kElu:         return {ActivationKind::kElu, alpha, 1};
    case kSelu:        return {ActivationKind::kElu, 1.67326324F, 1.05070099F};
    case kHardSwish:   return {ActivationKind::kHardSwish, 1.0F / 6, 0.5F};
    case kHardSigmoid: return {ActivationKind::kHardSigmoid, 1.0F / 6, 0.5F};
    case kSwish:       return {ActivationKind::kSwish, 1};
    case kFastGelu:    return {ActivationKind::kSwish, 1.702F};
    case kGelu:        return {ActivationKind::kGelu};
    default:           Unsupported("Linnet does not know its activation, number ", type);
  }
  // clang-format on
}

Value Activated(const MsNode& node, const Value& x) { return Applied(node.Choice("activation_type"), x); }

}  // namespace linnet::converter::ms
