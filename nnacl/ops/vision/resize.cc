// Resize, as one pass for each axis that changes.
#include "nnacl/ops/vision/resize.h"

#include <cmath>
#include <cstring>

#include "nnacl/core/strided.h"
#include "nnacl/ops/common/indices.h"
#include "nnacl/ops/vision/resize_passes.h"

namespace nnacl {
namespace {

Status CheckList(const Call& call, ResizeInput index, const char* name, int64_t length) {
  const Tensor* list = call.optional_input(index);
  if (!list) return NNACL_OK;
  if (list->count() != length)
    return call.Fail("{} has shape {} for an input of {}", name, *list, call.input(kResized));
  NNACL_TRY(call.NeedValues({index}));
  for (int64_t i = 0; index != kResizeSizes && i < length; ++i) {
    const float value = list->data<float>()[i];
    if (!std::isfinite(value) || (index == kResizeScales && value <= 0)) return call.Fail("{} holds {}", name, value);
  }
  return NNACL_OK;
}

Status Resize(const Call& call) {
  const Shape axes = ResizedAxes(call);
  if (axes.empty()) return CopyInput(call);
  for (int i = 0; i < axes.size(); ++i) {
    const Tensor from = AfterResizePasses(call, i);
    Tensor to = AfterResizePasses(call, i + 1);
    const ResizePass pass(call, from, static_cast<int>(axes[i]));
    if (pass.tap_count == 1 && call.Get(kCoordinates) != Coordinates::kTfCropAndResize) {
      WithElementSize(from.dtype(), [&]<typename T>(T) { pass.Pick(from.data<T>(), to.data<T>()); });
    } else {
      NNACL_TRY(WithType<kFloats>(from.dtype(), [&]<typename T>(T) {
        pass.Blend<T>(from.data<T>(), to.data<T>(), call.Get(kExtrapolation));
        return NNACL_OK;
      }));
    }
  }
  return NNACL_OK;
}

NNACL_OPERATOR(Resize, InferResize, Resize, .summary = "Resamples a tensor to another size.", .types = kAnyType,
               .inputs = {{"x"},
                          {"roi", kOptional | kValue, DataType_Float32},
                          {"scales", kOptional | kValue, DataType_Float32},
                          {"sizes", kOptional | kValue, kIndices}},
               .outputs = {{"y"}},
               .attributes = {kInterpolation, kCoordinates, kNearestMode, kCubicCoefficient, kExcludeOutside,
                              kAntialias, kExtrapolation, kInverseScale},
               .cycles = 4);

}  // namespace

Status InferResize(const Call& call) {
  const Tensor& x = call.input(kResized);
  const Tensor *scales = call.optional_input(kResizeScales), *sizes = call.optional_input(kResizeSizes);
  const bool crops = call.Get(kCoordinates) == Coordinates::kTfCropAndResize;
  if (!kFloats.contains(x.dtype()) && (crops || call.Get(kInterpolation) != Interpolation::kNearest)) {
    return call.Fail("it cannot interpolate {}", x.dtype());
  }
  if (!scales && !sizes) return call.Fail("it has neither scales nor sizes");
  if (crops) NNACL_TRY(CheckList(call, kResizeRoi, "roi", int64_t{2} * x.rank()));
  NNACL_TRY(CheckList(call, kResizeScales, "scales", x.rank()));
  NNACL_TRY(CheckList(call, kResizeSizes, "sizes", x.rank()));
  Shape shape = ShapeOf(x);
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (sizes) {
      shape[axis] = IndexAt(*sizes, axis);
    } else if (const float scale = scales->data<float>()[axis]; scale != 1) {
      // In float32, where 10 * 0.7 is 7. The same product in float64 falls just short.
      shape[axis] = static_cast<int64_t>(std::min(scale * static_cast<float>(x.dim(axis)), 2.0F * kMaxElements));
    }
  }
  NNACL_TRY(call.SetShape(shape));
  if (call.output().count() == 0) return NNACL_OK;
  if (x.count() == 0) return call.Fail("cannot resize the empty {} to {}", x, shape);
  int64_t table_size = 0;
  for (const int64_t axis : ResizedAxes(call)) {
    const int64_t taps = TapCount(call, ResizeAxisOf(call, static_cast<int>(axis)));
    NNACL_TRY(call.ReserveScratch({shape[axis], taps, sizeof(ResizeTap)}));
    table_size = std::max(table_size, static_cast<int64_t>(call.parameter->scratch_size_));
  }
  return call.ReserveScratch({ResizeScratchOffsets(call)[1] + table_size});
}

// In float32, as the frameworks that train the models have it: `nearest` turns the last bit into another pixel.
float ResizeAxis::Source(int64_t index) const {
  const auto at = static_cast<float>(index), from = static_cast<float>(input), to = static_cast<float>(output);
  const float half_pixel = (at + 0.5F) / scale - 0.5F;
  switch (coordinates) {
    case Coordinates::kHalfPixel:
      break;
    case Coordinates::kHalfPixelSymmetric:
      // Rounded as in ONNX Runtime, since the middle of the axis is an exact tie.
      return static_cast<float>(from / 2 * (1 - to / (scale * from)) + (at + 0.5) / scale - 0.5);
    case Coordinates::kPytorchHalfPixel:
      return output > 1 ? half_pixel : 0;
    case Coordinates::kAlignCorners:
      if (output == 1) return 0;
      return has_inverse_scale ? at * ((from - 1) / (to - 1)) : at * (from - 1) / (to - 1);
    case Coordinates::kAsymmetric:
      return has_inverse_scale ? at * (from / to) : at / scale;
    case Coordinates::kTfHalfPixelForNn:
      return has_inverse_scale ? (at + 0.5F) * (from / to) : (at + 0.5F) / scale;
    case Coordinates::kTfCropAndResize:
      if (output == 1) return (roi_start + roi_end) / 2 * (from - 1);
      return roi_start * (from - 1) + at * (roi_end - roi_start) * (from - 1) / (to - 1);
  }
  return half_pixel;
}

int64_t ResizeAxis::Nearest(NearestMode mode, int64_t index) const {
  const double source = Source(index);
  const double rounded = mode == NearestMode::kRoundPreferFloor  ? std::ceil(source - 0.5)
                         : mode == NearestMode::kRoundPreferCeil ? std::floor(source + 0.5)
                         : mode == NearestMode::kFloor           ? std::floor(source)
                                                                 : std::ceil(source);
  return static_cast<int64_t>(std::fmin(std::fmax(rounded, 0), static_cast<double>(input - 1)));
}

ResizeAxis ResizeAxisOf(const Call& call, int axis) {
  const Tensor& x = call.input(kResized);
  const Tensor *roi = call.optional_input(kResizeRoi), *scales = call.optional_input(kResizeScales);
  ResizeAxis resized{call.Get(kCoordinates), x.dim(axis), call.output().dim(axis), 1, 0, 1, call.Get(kInverseScale)};
  resized.scale =
      scales ? scales->data<float>()[axis] : static_cast<float>(resized.output) / static_cast<float>(resized.input);
  if (roi && resized.coordinates == Coordinates::kTfCropAndResize) {
    resized.roi_start = roi->data<float>()[axis];
    resized.roi_end = roi->data<float>()[x.rank() + axis];
  }
  return resized;
}

double CubicWeight(double distance, double a) {
  if (distance <= 1) return ((a + 2) * distance - (a + 3)) * distance * distance + 1;
  return distance < 2 ? a * (((distance - 5) * distance + 8) * distance - 4) : 0;
}

}  // namespace nnacl
