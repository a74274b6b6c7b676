// The operators that ONNX Runtime's quantiser and optimiser write. Each is its float operator between a Dequantize and
// a Quantize.
#include "converter/import/onnx/ops/quantize.h"
#include "converter/import/onnx/ops/recurrent.h"
#include "converter/import/onnx/ops/window.h"
#include "converter/ir/formulas.h"
#include "nnacl/ops/common/attributes.h"

namespace linnet::converter {
namespace {

// The tensor at input `first`, which its scale and its zero point follow.
Value Real(const OnnxNode& node, size_t first = 0) {
  return Emit(PrimType_Dequantize, {node.input(first), node.input(first + 1), node.optional_input(first + 2)},
              {{nnacl::kAxis, 0}});
}

// By the scale at input `first`, and the zero point after it.
Value Stored(const Value& y, const OnnxNode& node, size_t first = 3) {
  const Value zero_point = node.optional_input(first + 1);
  return Quantize(y, node.input(first), zero_point ? zero_point : Scalar(node.input(0).dtype(), 0));
}

Value ImportAdd(OnnxNode& node) { return Stored(Real(node) + Real(node, 3), node, 6); }

Value ImportMul(OnnxNode& node) { return Stored(Real(node) * Real(node, 3), node, 6); }

Value ImportWhere(OnnxNode& node) { return Stored(Select(node.input(0), Real(node, 1), Real(node, 4)), node, 7); }

Value ImportSigmoid(OnnxNode& node) { return Stored(Activate(Real(node), {nnacl::ActivationKind::kSigmoid}), node); }

Value ImportLeakyRelu(OnnxNode& node) {
  return Stored(Activate(Real(node), {nnacl::ActivationKind::kLeakyRelu, node.Float("alpha", 0.01F)}), node);
}

Value ImportSoftmax(OnnxNode& node) {
  const Value x = Real(node);
  const int64_t axis = node.Int("axis", -1);
  return Stored(node.Int("opset") < 13 ? AlongTrailingAxes(Softmax, x, axis) : Softmax(x, axis), node);
}

Value ImportConcat(OnnxNode& node) {
  Values parts;
  for (size_t first = 2; first < node.inputs().size(); first += 3) parts.push_back(Real(node, first));
  return Stored(Concat(parts, node.Int("axis")), node, 0);
}

Value ImportGlobalAveragePool(OnnxNode& node) {
  const Value x = Real(node);
  const int first = node.Flag("channels_last") ? 1 : 2;
  return Stored(Reduce(ReduceMode::kMean, x, AxisRange(first, first + x.rank() - 2), /*keep_dims=*/true), node);
}

Value ImportReduceMean(OnnxNode& node) {
  const Integers axes = node.Ints("axes");
  return Stored(Reduce(ReduceMode::kMean, Real(node), axes.empty() ? IntVector() : axes, node.Flag("keepdims", true)),
                node);
}

Value ImportAveragePool(OnnxNode& node) {
  const Integers kernel = node.Ints("kernel_shape");
  const Attributes attributes = OnnxWindow(node, static_cast<int>(kernel.size()))
                                    .attributes()
                                    .With({{nnacl::kKernel, kernel},
                                           {nnacl::kCeilMode, node.Flag("ceil_mode")},
                                           {nnacl::kCountPadding, node.Flag("count_include_pad")}});
  if (node.Flag("channels_last")) return Stored(Emit(PrimType_AvgPoolFusion, {Real(node)}, attributes), node);
  return Stored(ChannelsFirst(Emit(PrimType_AvgPoolFusion, {ChannelsLast(Real(node))}, attributes)), node);
}

Value ImportGemm(OnnxNode& node) {
  const auto matrix = [&](size_t index, const char* transposed) {
    return node.Flag(transposed) ? Transpose(node.input(index), {1, 0}) : node.input(index);
  };
  const Value product = IntegerProduct(matrix(0, "transA"), node.input(2), matrix(3, "transB"), node.input(5));
  const Value scale = node.input(1) * node.input(4) * node.Float("alpha", 1);
  Value y = Cast(product, DataType_Float32) * scale;
  if (const Value bias = node.optional_input(6)) y = y + Cast(bias, DataType_Float32) * scale;
  return node.optional_input(7) ? Stored(y, node, 7) : y;
}

Value Rescaled(const Value& product, const Value& a_scale, const Value& b_scale, const Value& bias) {
  const Value y = Cast(Cast(product, DataType_Float32) * (Widened(a_scale) * Widened(b_scale)), b_scale.dtype());
  return bias ? y + bias : y;
}

Value ImportMatMulIntegerToFloat(OnnxNode& node) {
  const Value product = IntegerProduct(node.input(0), node.optional_input(4), node.input(1), node.optional_input(5));
  return Rescaled(product, node.input(2), node.input(3), node.optional_input(6));
}

Value ImportDynamicQuantizeMatMul(OnnxNode& node) {
  const Values a = QuantizeDynamically(node.input(0));
  const Value product = IntegerProduct(a[0], a[2], node.input(1), node.optional_input(3));
  return Rescaled(product, a[1], node.input(2), node.optional_input(4));
}

// The input is quantised and multiplied in integers. The state stays in float32, where ONNX Runtime rounds it to 8 bits
// in each step.
Values ImportDynamicQuantizeLstm(OnnxNode& node) {
  enum Input : size_t { kW = 1, kR = 2, kWScale = 8, kWZeroPoint, kRScale, kRZeroPoint };
  return LstmWithWeights(node, [&](int direction) {
    const auto own = [&](Input input) { return Gather(node.input(input), direction); };
    const auto project = [w = own(kW), scale = own(kWScale), zero_point = own(kWZeroPoint)](const Value& x,
                                                                                            const Value& bias) {
      const Values a = QuantizeDynamically(x);
      return Rescaled(IntegerProduct(a[0], a[2], w, zero_point), a[1], scale, bias);
    };
    return RecurrentWeights{
        project,
        Emit(PrimType_Dequantize, {Transpose(own(kR), {1, 0}), own(kRScale), own(kRZeroPoint)}, {{nnacl::kAxis, 0}})};
  });
}

const Importers kQuantizedImporters{
    "com.microsoft",
    {
        {"DynamicQuantizeLSTM", ImportDynamicQuantizeLstm, "The state is not rounded to 8 bits."},
        {"DynamicQuantizeMatMul", ImportDynamicQuantizeMatMul},
        {"MatMulIntegerToFloat", ImportMatMulIntegerToFloat},
        {"QGemm", ImportGemm},
        {"QLinearAdd", ImportAdd},
        {"QLinearAveragePool", ImportAveragePool},
        {"QLinearConcat", ImportConcat},
        {"QLinearGlobalAveragePool", ImportGlobalAveragePool},
        {"QLinearLeakyRelu", ImportLeakyRelu},
        {"QLinearMul", ImportMul},
        {"QLinearReduceMean", ImportReduceMean},
        {"QLinearSigmoid", ImportSigmoid},
        {"QLinearSoftmax", ImportSoftmax},
        {"QLinearWhere", ImportWhere},
    }};

}  // namespace
}  // namespace linnet::converter
