#include "nnacl/ops/quantized/integer_layers.h"

#include <cmath>

#include "nnacl/core/operator.h"
#include "nnacl/core/panels.h"
#include "nnacl/core/strided.h"
#include "nnacl/ops/nn/linear.h"

namespace nnacl {

Rescale RescaleOf(const Call& call) {
  Rescale rescale{.step = call.Get(kStep),
                  .lowest_step = static_cast<float>(call.Get(kLowestStep)),
                  .highest_step = static_cast<float>(call.Get(kHighestStep)),
                  .residual_scale = call.Get(kResidualScale),
                  .residual_zero_point = static_cast<int32_t>(call.Get(kResidualZeroPoint)),
                  .activation = ActivationOf(call),
                  .zero_point = static_cast<int32_t>(call.Get(kZeroPoint))};
  if (call.output().dtype() != DataType_UInt8) return rescale;
  const auto low = static_cast<float>(-rescale.zero_point), high = low + UINT8_MAX;
  const auto [kind, alpha, beta] = rescale.activation;
  const bool clamps = kind == ActivationKind::kClamp;
  rescale.activation = {ActivationKind::kClamp, clamps ? std::clamp(alpha, low, high) : low,
                        clamps ? std::clamp(beta, low, high) : high};
  return rescale;
}

void ReadOperands(const Call& call, Rescale& rescale) {
  const auto floats = [&](size_t index) {
    return call.optional_input(index) ? call.input(index).data<float>() : nullptr;
  };
  rescale.bias = floats(2);
  rescale.scales = floats(kScaleOperand);
  if (const float* scale = floats(kInputScaleOperand)) rescale.input_scale = *scale;
  if (const Tensor* zero = call.optional_input(kInputZeroOperand)) rescale.input_zero_point = *zero->data<uint8_t>();
  if (const Tensor* zeros = call.optional_input(kWeightZeroOperand)) rescale.weight_zero_points = zeros->data<int8_t>();
  if (const Tensor* residual = call.optional_input(kLayerResidual); residual && residual->dtype() == DataType_UInt8) {
    rescale.byte_residual = residual->data<uint8_t>();
  } else {
    rescale.residual = floats(3);
  }
}

namespace {

Status CheckRescale(const Call& call) {
  for (const Int& zero : {kZeroPoint, kResidualZeroPoint, kInputZeroPoint, kLowestStep, kHighestStep}) {
    const bool is_step = std::string_view(zero.key).ends_with("step");
    if (const int64_t value = call.Get(zero); value > UINT8_MAX || value < (is_step ? -UINT8_MAX : 0))
      return call.Fail("{} cannot be {}", zero.key, value);
  }
  const auto [kind, alpha, beta] = ActivationOf(call);
  if (call.output().dtype() == DataType_UInt8 && (kind > ActivationKind::kClamp || std::isunordered(alpha, beta)))
    return call.Fail("the activation of a uint8 result can only be a clamp");
  return NNACL_OK;
}

Status InferQuantizedLayer(const Call& call) {
  NNACL_TRY(SetTargetType(call, SetOf(DataType_UInt8, DataType_Float32, DataType_Int32)));
  NNACL_TRY(CheckRescale(call));
  Shape shape;
  if (Window window; call.type() == PrimType_QuantizedConv) {
    NNACL_TRY(ConvWindow(call, window));
    NNACL_TRY(ConvolvedShape(call, window, shape));
  } else {
    NNACL_TRY(FullyConnectedShape(call, shape));
  }
  for (const size_t index : {kScaleOperand, kInputScaleOperand, kInputZeroOperand, kWeightZeroOperand}) {
    const int64_t count = index == kScaleOperand || index == kWeightZeroOperand ? shape.back() : 1;
    if (const Tensor* operand = call.optional_input(index); operand && operand->count() != count)
      return call.Fail("input {} has shape {}, but needs {} element(s)", index, *operand, count);
  }
  const DataType dtype = call.output().dtype();
  if ((dtype == DataType_Int32) == (call.optional_input(kScaleOperand) != nullptr))
    return call.Fail("a result needs a scale, unless it is int32");
  if (const Tensor* residual = call.optional_input(kLayerResidual)) {
    if (dtype == DataType_UInt8 && residual->dtype() != dtype) return call.Fail("the residual must be uint8 too");
    if (shape != ShapeOf(*residual)) return call.Fail("the residual has shape {}, not {}", *residual, shape);
  }
  return Epilogue::Infer(call, shape);
}

// NaN stays NaN.
float Rounded(float value, float low, float high) { return std::rint(std::min(std::max(value, low), high)); }

// The steps from `step` on.
void ApplyEpilogue(const Rescale& rescale, float value, int64_t index, Tensor& y) {
  if (rescale.step != 0) value = Rounded(value, rescale.lowest_step, rescale.highest_step) * rescale.step;
  if (rescale.byte_residual)
    value += static_cast<float>(rescale.byte_residual[index] - rescale.residual_zero_point) * rescale.residual_scale;
  if (rescale.residual) value += rescale.residual[index];
  const Activation& activation = rescale.activation;
  if (y.dtype() == DataType_Float32) {
    y.data<float>()[index] = static_cast<float>(Activate(activation, value));
  } else {
    const float steps = std::isnan(value) ? 0 : Rounded(value, activation.alpha, activation.beta);
    y.data<uint8_t>()[index] = static_cast<int>(steps) + rescale.zero_point;
  }
}

Status RunQuantizedLayer(const Call& call) {
  const Tensor &x = call.input(0), &weight = call.input(1);
  Tensor& y = call.output();
  Window window{};
  if (call.type() == PrimType_QuantizedConv) NNACL_TRY(ConvWindow(call, window));
  Rescale rescale = RescaleOf(call);
  ReadOperands(call, rescale);
  const MatrixReader weights(weight);
  const int64_t channels = y.dim(-1), depth = weight.dim(-1), filters = channels / call.Get(kGroups);
  // Unsigned sums wrap, where signed ones would overflow.
  const std::span sums(call.scratch<uint32_t>(), channels);
  const auto add_tap = [&](int64_t tap, int64_t pixel) {
    for (int64_t n = 0; n < channels; ++n) {
      const uint8_t* inputs = x.data<uint8_t>() + pixel * x.dim(-1) + n / filters * depth;
      const int zero = rescale.weight_zero_points ? rescale.weight_zero_points[n] : 0;
      uint32_t sum = 0;
      for (int64_t k = 0; k < depth; ++k)
        sum += (inputs[k] - rescale.input_zero_point) * (weights.Code(n, tap * depth + k) - zero);
      sums[n] += sum;
    }
  };
  int64_t row = 0;
  ForEachIndex(ShapeOf(y).first(y.rank() - 1), [&](const Shape& index) {
    if (call.Stopped(weight.count())) return;
    std::ranges::fill(sums, 0);
    if (x.count() > 0) ForEachTap(window.spatial(), index.begin() + 1, window.rank > 0 ? index[0] : row, add_tap);
    for (int64_t n = 0; n < channels; ++n) {
      const auto sum = static_cast<int32_t>(sums[n]);
      if (y.dtype() == DataType_Int32) {
        y.data<int32_t>()[row * channels + n] = sum;
      } else {
        const float scaled = static_cast<float>(sum) * (rescale.scales[n] * rescale.input_scale);
        ApplyEpilogue(rescale, scaled + (rescale.bias ? rescale.bias[n] : 0), row * channels + n, y);
      }
    }
    ++row;
  });
  return NNACL_OK;
}

constexpr std::initializer_list<Operand> kLayerInputs{{"x", 0, DataType_UInt8},
                                                      {"weight", kPanels, DataType_Int8},
                                                      {"bias", kOptional},
                                                      {"residual", kOptional, SetOf(DataType_UInt8, DataType_Float32)},
                                                      {"scale", kOptional},
                                                      {"x_scale", kOptional},
                                                      {"x_zero_point", kOptional, DataType_UInt8},
                                                      {"weight_zero_point", kOptional, DataType_Int8}};

#define NNACL_RESCALE_ATTRIBUTES \
  kTo, kZeroPoint, kActivation, kAlpha, kBeta, kResidualScale, kResidualZeroPoint, kStep, kLowestStep, kHighestStep

NNACL_OPERATOR(QuantizedConv, InferQuantizedLayer, RunQuantizedLayer,
               .summary =
                   "Conv2DFusion on bytes less their zero points. It scales the exact sums to uint8 or float32, "
                   "or gives them as int32.",
               .types = DataType_Float32, .inputs = kLayerInputs, .outputs = {{"y"}},
               .attributes = {kStrides, kDilations, kPads, kPadMode, kGroups, kNarrowWeights,
                              NNACL_RESCALE_ATTRIBUTES});

NNACL_OPERATOR(QuantizedFullConnection, InferQuantizedLayer, RunQuantizedLayer,
               .summary = "FullConnection in the same way.", .types = DataType_Float32, .inputs = kLayerInputs,
               .outputs = {{"y"}}, .attributes = {kNarrowWeights, NNACL_RESCALE_ATTRIBUTES});

Status InferAdd(const Call& call) {
  NNACL_TRY(CheckRescale(call));
  if (!SameShape(call.input(0), call.input(1))) return call.Fail("cannot add {} and {}", call.input(0), call.input(1));
  return InferLikeInput(call);
}

Status Add(const Call& call) {
  Rescale rescale = RescaleOf(call);
  rescale.byte_residual = call.input(1).data<uint8_t>();
  const float scale = call.Get(kInputScale);
  const int64_t zero = call.Get(kInputZeroPoint), count = call.output().count();
  for (int64_t i = 0; i < count; ++i)
    ApplyEpilogue(rescale, static_cast<float>(call.input(0).data<uint8_t>()[i] - zero) * scale, i, call.output());
  return NNACL_OK;
}

NNACL_OPERATOR(QuantizedAdd, InferAdd, Add,
               .summary = "Adds two tensors of one shape, each less its zero point and times its scale, and rounds.",
               .types = DataType_UInt8, .inputs = {{"x"}, {"residual"}}, .outputs = {{"y", kLikeInput}},
               .attributes = {kInputScale, kInputZeroPoint, kResidualScale, kResidualZeroPoint, kZeroPoint, kActivation,
                              kAlpha, kBeta},
               .cycles = 8);

Status InferTableLookup(const Call& call) {
  if (call.input(1).count() != UINT8_MAX + 1) return call.Fail("the table has shape {}, not [256]", call.input(1));
  return InferLikeInput(call);
}

Status LookUp(const Call& call) {
  const uint8_t *x = call.input(0).data<uint8_t>(), *table = call.input(1).data<uint8_t>();
  std::transform(x, x + call.input(0).count(), call.output().data<uint8_t>(), [&](uint8_t i) { return table[i]; });
  return NNACL_OK;
}

NNACL_OPERATOR(TableLookup, InferTableLookup, LookUp, .summary = "Replaces each byte by its entry in a table of 256.",
               .types = kInt8Types, .inputs = {{"x", 0, kInt8Types}, {"table"}}, .outputs = {{"y", kLikeInput}},
               .cycles = 8);

}  // namespace
}  // namespace nnacl
