// The gradients of convolutions and pools. They take the attributes of their forward operators.
#include <utility>

#include "nnacl/core/strided.h"
#include "nnacl/ops/common/indices.h"
#include "nnacl/ops/nn/linear.h"
#include "nnacl/ops/training/training.h"

namespace nnacl {
namespace {

Status CheckGradient(const Call& call, const Tensor& dy, const Shape& shape) {
  return shape == ShapeOf(dy) ? NNACL_OK : call.Fail("it has {} for a result of shape {}", dy, shape);
}

Status CheckConvolution(const Call& call, const Tensor& x, const Tensor& weight, Window& window) {
  const std::array inputs{&x, &weight};
  const Call forward = Forward(call, inputs);
  NNACL_TRY(call.type() == PrimType_DeConv2DGradFilter ? ConvTransposeWindow(forward, window)
                                                       : ConvWindow(forward, window));
  // These two have a group for each channel.
  Shape shape = WindowedShape(x, window, weight.dim(0));
  if (call.type() != PrimType_DepthwiseBackpropInput && call.type() != PrimType_DepthwiseBackpropFilter)
    NNACL_TRY(ConvolvedShape(forward, window, shape));
  return CheckGradient(call, call.input(0), shape);
}

template <bool kOfFilter>
Status InferConvolutionGradient(const Call& call) {
  Shape shape;
  Window window;
  NNACL_TRY(ReadList(call, 2, shape));
  NNACL_TRY(call.SetShape(shape));
  if (!kOfFilter) return CheckConvolution(call, call.output(), call.input(1), window);
  NNACL_TRY(FilterWindow(call, window));
  return call.ReserveScratch({call.output().count(), sizeof(double)});
}

Status FilterGradient(const Call& call) {
  const Tensor &dy = call.input(0), &x = call.input(1);
  Tensor& dw = call.output();
  Window window;
  NNACL_TRY(FilterWindow(call, window));
  const int64_t depth = dw.dim(-1), filters = dw.dim(0) / call.Get(kGroups);
  const std::span sums(call.scratch<double>(), dw.count());
  std::ranges::fill(sums, 0.0);
  return WithType<kFloats>(x.dtype(), [&]<typename T>(T) {
    ForEachIndex(ShapeOf(dy).first(window.rank + 1), [&](const Shape& index) {
      if (x.count() == 0 || call.Stopped(dw.count())) return;
      const T* gradients = dy.data<T>() + OffsetOf(index, StridesOf(dy));
      ForEachTap(window.spatial(), index.begin() + 1, index[0], [&](int64_t tap, int64_t pixel) {
        for (int64_t n = 0; n < dw.dim(0); ++n) {
          const T* inputs = x.data<T>() + pixel * x.dim(-1) + n / filters * depth;
          for (int64_t k = 0; k < depth; ++k)
            sums[n * dw.stride(0) + tap * depth + k] += double{gradients[n]} * inputs[k];
        }
      });
    });
    std::ranges::transform(sums, dw.data<T>(), [](double sum) { return static_cast<T>(sum); });
    return NNACL_OK;
  });
}

#define NNACL_CONVOLUTION_GRADIENT(sentence, operand, result, ...)                                     \
  .summary = (sentence), .types = kFloats, .inputs = {{"dy"}, {operand}, {"shape", kValue, kIndices}}, \
  .outputs = {{result}}, .attributes = {kStrides, kDilations, kPads, kPadMode, __VA_ARGS__}

NNACL_OPERATOR(Conv2DBackpropFilterFusion, InferConvolutionGradient<true>, FilterGradient,
               NNACL_CONVOLUTION_GRADIENT("The gradient of Conv2DFusion for a weight of that shape.", "x", "dweight",
                                          kGroups),
               .trains = true);
NNACL_LOWERED_OPERATOR(Conv2DBackpropInputFusion, InferConvolutionGradient<false>,
                       NNACL_CONVOLUTION_GRADIENT("The gradient of Conv2DFusion for an input of that shape.", "weight",
                                                  "dx", kGroups));
NNACL_LOWERED_OPERATOR(DeConv2DGradFilter, InferConvolutionGradient<true>,
                       NNACL_CONVOLUTION_GRADIENT("The gradient of Conv2dTransposeFusion for a weight of that shape.",
                                                  "x", "dweight", kGroups, kOutputPadding, kOutputSize));
NNACL_LOWERED_OPERATOR(DepthwiseBackpropFilter, InferConvolutionGradient<true>,
                       NNACL_CONVOLUTION_GRADIENT("Conv2DBackpropFilterFusion with a group for each channel.", "x",
                                                  "dweight"));
NNACL_LOWERED_OPERATOR(DepthwiseBackpropInput, InferConvolutionGradient<false>,
                       NNACL_CONVOLUTION_GRADIENT("Conv2DBackpropInputFusion with a group for each channel.", "weight",
                                                  "dx"));

Status InferPoolGradient(const Call& call) {
  Window window;
  NNACL_TRY(PoolWindow(call, window));
  for (const Tensor* result : call.inputs.subspan(1))
    NNACL_TRY(CheckGradient(call, *result, WindowedShape(call.input(0), window, call.input(0).dim(-1))));
  NNACL_TRY(InferLikeInput(call));
  return call.ReserveScratch({call.input(0).dim(-1), sizeof(double)});
}

Status PoolGradient(const Call& call) {
  const Tensor &x = call.input(0), &y = call.input(1), &dy = call.input(2);
  Window window;
  NNACL_TRY(PoolWindow(call, window));
  const int64_t channels = x.dim(-1);
  const bool averages = call.type() == PrimType_AvgPoolGrad;
  auto* shares = call.scratch<double>();
  return WithType<kFloats>(x.dtype(), [&]<typename T>(T) {
    T* dx = call.output().data<T>();
    std::fill_n(dx, x.count(), 0);
    ForEachIndex(ShapeOf(dy).first(window.rank + 1), [&](const Shape& index) {
      if (call.Stopped(window.MaxTaps() * channels)) return;
      const int64_t at = OffsetOf(index, StridesOf(dy));
      const double divisor = averages ? window.Divisor(index.begin() + 1, call.Get(kCountPadding)) : 1;
      for (int64_t c = 0; c < channels; ++c) shares[c] = dy.data<T>()[at + c] / divisor;
      ForEachTap(window.spatial(), index.begin() + 1, index[0], [&](int64_t, int64_t pixel) {
        for (int64_t c = 0, i = pixel * channels; c < channels; ++c, ++i) {
          if (averages || x.data<T>()[i] == y.data<T>()[at + c])
            dx[i] += static_cast<T>(averages ? shares[c] : std::exchange(shares[c], 0));
        }
      });
    });
    return NNACL_OK;
  });
}

NNACL_OPERATOR(AvgPoolGrad, InferPoolGradient, PoolGradient, .summary = "The gradient of AvgPoolFusion.",
               .types = kFloats, .inputs = {{"x", kShapeOnly}, {"y", kShapeOnly}, {"dy"}},
               .outputs = {{"dx", kLikeInput}},
               .attributes = {kKernel, kStrides, kDilations, kPads, kPadMode, kCeilMode, kCountPadding},
               .trains = true);
NNACL_OPERATOR(MaxPoolGrad, InferPoolGradient, PoolGradient,
               .summary = "The gradient of MaxPoolFusion. The first of equal values gets it.", .types = kFloats,
               .inputs = {{"x"}, {"y"}, {"dy"}}, .outputs = {{"dx", kLikeInput}},
               .attributes = {kKernel, kStrides, kDilations, kPads, kPadMode, kCeilMode, kColumnMajor}, .trains = true);

}  // namespace

Status FilterWindow(const Call& call, Window& window) {
  return CheckConvolution(call, call.input(1), call.output(), window);
}

}  // namespace nnacl
