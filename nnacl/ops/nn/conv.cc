// Convolutions and their transposes, over any number of spatial axes.
#include <cmath>

#include "nnacl/core/strided.h"
#include "nnacl/ops/nn/linear.h"
#include "nnacl/ops/nn/window.h"

namespace nnacl {
namespace {

bool IsTransposed(const Call& call) { return call.type() == PrimType_Conv2dTransposeFusion; }

Status WindowOf(const Call& call, Window& window) {
  return IsTransposed(call) ? ConvTransposeWindow(call, window) : ConvWindow(call, window);
}

Status InferConv(const Call& call) {
  Window window;
  Shape shape;
  NNACL_TRY(WindowOf(call, window));
  NNACL_TRY(ConvolvedShape(call, window, shape));
  return Epilogue::Infer(call, shape);
}

// ForEachTap for a transposed window, in which a tap counts only if it lands on an input.
template <typename Visit>
void ForEachTransposedTap(std::span<const WindowAxis> axes, const int64_t* place, int64_t pixel, Visit&& visit,
                          int64_t tap = 0) {
  if (axes.empty()) return visit(tap, pixel);
  const WindowAxis& axis = axes.front();
  for (int64_t k = 0; k < axis.kernel; ++k) {
    const int64_t start = *place + axis.pad_begin - k * axis.dilation, source = start / axis.stride;
    if (start < 0 || start % axis.stride != 0 || source >= axis.input) continue;
    ForEachTransposedTap(axes.subspan(1), place + 1, pixel * axis.input + source, visit, tap * axis.kernel + k);
  }
}

// AddProducts for AdderFusion, whose weight is plain.
template <typename T>
void SubtractDistances(const T* x, const Tensor& weight, IndexRange rows, IndexRange columns, double* sums) {
  for (int64_t n = rows.first; n < rows.first + rows.size; ++n) {
    const T* row = weight.data<T>() + n * weight.stride(0) + columns.first;
    for (int64_t k = 0; k < columns.size; ++k) sums[n] -= std::abs(double{x[k]} - row[k]);
  }
}

// The padding is zero, and so lies at a distance from the weights too.
template <typename T>
void SubtractPadding(const Tensor& weight, std::span<const WindowAxis> axes, const int64_t* place, double* sums) {
  const int64_t depth = weight.dim(-1), taps = weight.count(1, weight.rank() - 1);
  int64_t next = 0;
  const auto skip_to = [&](int64_t tap, int64_t /*pixel*/) {
    for (int64_t n = 0; n < weight.dim(0); ++n) {
      for (int64_t k = next * depth; k < tap * depth; ++k) sums[n] -= std::abs(weight.data<T>()[n * taps * depth + k]);
    }
    next = tap + 1;
  };
  ForEachTap(axes, place, 0, skip_to);
  skip_to(taps, 0);
}

Status Convolve(const Call& call) {
  const Tensor &x = call.input(0), &weight = call.input(1);
  Window window;
  NNACL_TRY(WindowOf(call, window));
  const std::span<const WindowAxis> axes = window.spatial();
  const int64_t groups = call.Get(kGroups), depth = weight.dim(-1), filters = weight.dim(0) / groups;
  Epilogue epilogue(call);
  return WithType<kFloats>(x.dtype(), [&]<typename T>(T) {
    const auto accumulate = call.type() == PrimType_AdderFusion ? SubtractDistances<T> : AddProducts<T>;
    const auto add_tap = [&](int64_t tap, int64_t pixel) {
      for (int64_t group = 0; group < groups; ++group) {
        accumulate(x.data<T>() + (pixel * groups + group) * depth, weight, {group * filters, filters},
                   {tap * depth, depth}, epilogue.sums());
      }
    };
    ForEachIndex(ShapeOf(call.output()).first(window.rank + 1), [&](const Shape& index) {
      if (call.Stopped(weight.count())) return;
      if (x.count() > 0 && IsTransposed(call)) {
        ForEachTransposedTap(axes, index.begin() + 1, index[0], add_tap);
      } else if (x.count() > 0) {
        ForEachTap(axes, index.begin() + 1, index[0], add_tap);
      }
      if (call.type() == PrimType_AdderFusion) SubtractPadding<T>(weight, axes, index.begin() + 1, epilogue.sums());
      epilogue.WriteRow<T>();
    });
    return NNACL_OK;
  });
}

NNACL_OPERATOR(Conv2DFusion, InferConv, Convolve,
               .summary =
                   "Convolves x [N, spatial..., C] with weight [O, kernel..., C / groups], adds the bias and "
                   "the residual, applies an activation, and multiplies what is negative by its channel's slope.",
               .types = kFloats,
               .inputs = {{"x", kMultiplicand},
                          {"weight", kPanels | kMultiplier},
                          {"bias", kOptional},
                          {"residual", kOptional},
                          {"slope", kOptional}},
               .outputs = {{"y"}},
               .attributes = {kStrides, kDilations, kPads, kPadMode, kGroups, kActivation, kAlpha, kBeta, kPadsResidual,
                              kSparseInput});

NNACL_OPERATOR(AdderFusion, InferConv, Convolve, .summary = "Conv2DFusion with -abs(x - w) in the place of x * w.",
               .types = kFloats, .inputs = {{"x"}, {"weight"}, {"bias", kOptional}}, .outputs = {{"y"}},
               .attributes = {kStrides, kDilations, kPads, kPadMode, kGroups, kActivation, kAlpha, kBeta});

NNACL_OPERATOR(Conv2dTransposeFusion, InferConv, Convolve,
               .summary =
                   "Spreads each pixel of x [N, spatial..., C] through weight [O, kernel..., C / groups], adds "
                   "the bias, and applies an activation.",
               .types = kFloats,
               .inputs = {{"x", kMultiplicand}, {"weight", kPanels | kMultiplier}, {"bias", kOptional}},
               .outputs = {{"y"}},
               .attributes = {kStrides, kDilations, kPads, kPadMode, kGroups, kOutputPadding, kOutputSize, kActivation,
                              kAlpha, kBeta});

}  // namespace
}  // namespace nnacl
