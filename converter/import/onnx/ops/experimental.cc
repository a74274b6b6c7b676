// The experimental operators that ONNX dropped in opset 10. Files from Core ML, CNTK, Caffe2 and early PyTorch have
// them.
#include "converter/import/onnx/importer.h"
#include "converter/ir/formulas.h"
#include "converter/ir/operands.h"

namespace linnet::converter {
namespace {

// A formula on the first input, which is worked out in a wide float.
template <Value (*kFormula)(const Value& x, OnnxNode& node)>
Value InWideFloat(OnnxNode& node) {
  return Cast(kFormula(Widened(node.input(0)), node), node.input(0).dtype());
}

Value AffineFormula(const Value& x, OnnxNode& node) { return x * node.Float("alpha", 1) + node.Float("beta", 0); }

Value ScaleFormula(const Value& x, OnnxNode& node) { return x * node.Float("scale", 1); }

Value ScaledTanhFormula(const Value& x, OnnxNode& node) {
  return Activate(x * node.Float("beta"), {nnacl::ActivationKind::kTanh}) * node.Float("alpha");
}

Value ParametricSoftplusFormula(const Value& x, OnnxNode& node) {
  return Activate(x * node.Float("beta"), {nnacl::ActivationKind::kSoftplus}) * node.Float("alpha");
}

Value ImageScalerFormula(const Value& x, OnnxNode& node) {
  Value scaled = ScaleFormula(WithRank(x, 4), node);
  const std::vector<float> bias = node.Floats("bias");
  if (bias.empty()) return scaled;
  Require(Equal(SizeOf(scaled, 1), bias.size()), "ImageScaler needs a bias for each channel");
  return scaled + AlignedAt(Cast(Constant(bias), x.dtype()), scaled, 1);
}

Value ImportCrop(OnnxNode& node) {
  const Value x = WithRank(node.input(0), 4);
  const Integers border = node.Ints("border"), size = node.Ints("scale");
  if (border.size() != 4) Fail("border has ", border.size(), " values, but needs 4");
  if (!size.empty() && size.size() != 2) Fail("scale has ", size.size(), " values, but needs 2");
  for (const Integers& list : {border, size}) {
    if (std::ranges::any_of(list, [](int64_t value) { return value < 0 || value > INT32_MAX; }))
      Fail("border or scale holds a value that is out of range");
  }
  // The borders are left, top, right and bottom.
  const Value image = ShapeOf(x, 2), starts = Constant(Integers{border[1], border[0]});
  const Value ends = size.empty() ? image - Constant(Integers{border[3], border[2]}) : starts + Constant(size);
  Require(Not(Emit(PrimType_Any, {Or(Greater(starts, ends), Greater(ends, image))})),
          "the crop does not fit the image");
  return Slice(x, starts, ends, {2, 3});
}

Value ImportDynamicSlice(OnnxNode& node) {
  return Slice(node.input(0), node.input(1), node.input(2), node.optional_input(3));
}

Value ImportConstantFill(OnnxNode& node) {
  const Value x = node.optional_input(0);
  const bool is_shape = node.Flag("input_as_shape");
  const Value shape = !x ? Constant(node.Ints("shape")) : is_shape ? x : ShapeOf(x);
  return Expand(Scalar(node.Dtype("dtype", DataType_Float32), node.Float("value", 0)),
                {shape, Constant(node.Ints("extra_shape"))});
}

const Importers kExperimentalImporters{"",
                                       {
                                           {"Affine", InWideFloat<AffineFormula>},
                                           {"ConstantFill", ImportConstantFill},
                                           {"Crop", ImportCrop},
                                           {"DynamicSlice", ImportDynamicSlice},
                                           {"ImageScaler", InWideFloat<ImageScalerFormula>},
                                           {"ParametricSoftplus", InWideFloat<ParametricSoftplusFormula>},
                                           {"Scale", InWideFloat<ScaleFormula>},
                                           {"ScaledTanh", InWideFloat<ScaledTanhFormula>},
                                       }};

}  // namespace
}  // namespace linnet::converter
