// Resize, as one pass for each axis that changes.
#include "nnacl/ops/resize.h"

#include <cmath>
#include <cstring>

#include "nnacl/ops/indices.h"

namespace nnacl {
namespace {

enum Input : size_t { kX, kRoi, kScales, kSizes };

// One term of an output's weighted sum. An index of -1 in the first tap marks an output outside the input.
struct Tap {
  int64_t index;
  double weight;
};

// Antialiasing stretches the filter over all the inputs that fall into one output.
double FilterScale(const Call& call, const ResizeAxis& axis) {
  return call.Get(kAntialias) ? std::min(axis.scale, 1.0F) : 1;
}

int64_t TapCount(const Call& call, const ResizeAxis& axis) {
  const auto radius = static_cast<double>(call.Get(kInterpolation));
  if (radius == 0) return 1;
  return 2 * static_cast<int64_t>(std::min<double>(std::ceil(radius / FilterScale(call, axis)), kMaxElements));
}

// The axes that change. Those that shrink come first, so no pass makes more than the larger of input and output.
Shape Passes(const Call& call) {
  Shape passes;
  for (int axis = 0; axis < call.input(kX).rank(); ++axis) {
    const ResizeAxis resized = ResizeAxisOf(call, axis);
    if (resized.output < resized.input) passes.push_back(axis);
  }
  for (int axis = call.input(kX).rank() - 1; axis >= 0; --axis) {
    const ResizeAxis resized = ResizeAxisOf(call, axis);
    if (resized.output >= resized.input && !resized.IsIdentity()) passes.push_back(axis);
  }
  return passes;
}

// The scratch memory is two buffers, which take turns to hold what lies between passes, and then the taps. This gives
// where the second buffer and the taps start.
std::array<int64_t, 2> ScratchOffsets(const Call& call) {
  const Shape passes = Passes(call);
  std::array<int64_t, 2> sizes{};
  Tensor between = call.input(kX);
  for (int i = 0; i + 1 < passes.size(); ++i) {
    between.shape_[passes[i]] = call.output().shape_[passes[i]];
    sizes[i % 2] = std::max(sizes[i % 2], RoundUp(static_cast<int64_t>(ByteSize(between)), sizeof(Tap)));
  }
  return {sizes[0], sizes[0] + sizes[1]};
}

Status CheckList(const Call& call, Input index, const char* name, int64_t length) {
  const Tensor* list = call.optional_input(index);
  if (!list) return NNACL_OK;
  if (list->count() != length) return call.Fail("{} has shape {} for an input of {}", name, *list, call.input(kX));
  NNACL_TRY(call.NeedValues({index}));
  for (int64_t i = 0; index != kSizes && i < length; ++i) {
    const float value = list->data<float>()[i];
    if (!std::isfinite(value) || (index == kScales && value <= 0)) return call.Fail("{} holds {}", name, value);
  }
  return NNACL_OK;
}

Status InferResize(const Call& call) {
  const Tensor& x = call.input(kX);
  const Tensor *scales = call.optional_input(kScales), *sizes = call.optional_input(kSizes);
  const bool crops = call.Get(kCoordinates) == Coordinates::kTfCropAndResize;
  if (!kFloats.contains(x.dtype()) && (crops || call.Get(kInterpolation) != Interpolation::kNearest)) {
    return call.Fail("it cannot interpolate {}", x.dtype());
  }
  if (!scales && !sizes) return call.Fail("it has neither scales nor sizes");
  if (crops) NNACL_TRY(CheckList(call, kRoi, "roi", int64_t{2} * x.rank()));
  NNACL_TRY(CheckList(call, kScales, "scales", x.rank()));
  NNACL_TRY(CheckList(call, kSizes, "sizes", x.rank()));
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
  for (const int64_t axis : Passes(call)) {
    const int64_t taps = TapCount(call, ResizeAxisOf(call, static_cast<int>(axis)));
    NNACL_TRY(call.ReserveScratch({shape[axis], taps, sizeof(Tap)}));
    table_size = std::max(table_size, static_cast<int64_t>(call.parameter->scratch_size_));
  }
  return call.ReserveScratch({ScratchOffsets(call)[1] + table_size});
}

void ComputeTaps(const Call& call, const ResizeAxis& axis, int64_t count, Tap* table) {
  const Interpolation interpolation = call.Get(kInterpolation);
  const NearestMode nearest = call.Get(kNearestMode);
  const bool exclude_outside = call.Get(kExcludeOutside);
  const double scale = FilterScale(call, axis), a = call.Get(kCubicCoefficient);
  const auto last = static_cast<double>(axis.input - 1);
  for (int64_t i = 0; i < axis.output; ++i) {
    const std::span taps(table + i * count, count);
    const double centre = axis.Source(i);
    if (axis.coordinates == Coordinates::kTfCropAndResize && !(centre >= 0 && centre <= last)) {
      taps[0] = {-1, 0};
    } else if (interpolation == Interpolation::kNearest) {
      taps[0] = {axis.Nearest(nearest, i), 1};
    } else {
      double position = std::floor(centre) - static_cast<double>(count) / 2, total = 0;
      for (Tap& tap : taps) {
        const double distance = std::abs(++position - centre) * scale;
        const double inside = std::fmin(std::fmax(position, 0), last);
        tap.index = static_cast<int64_t>(inside);
        tap.weight = interpolation == Interpolation::kLinear ? std::max(1 - distance, 0.0) : CubicWeight(distance, a);
        if (exclude_outside && inside != position) tap.weight = 0;
        total += tap.weight;
      }
      for (Tap& tap : taps) tap.weight /= total == 0 ? 1 : total;
    }
  }
}

// Resizes the middle axis of [rows, input, run].
struct Pass {
  int64_t rows, input, output, run, tap_count;
  const Tap* table;

  template <typename T>
  void Pick(const T* source, T* target) const {
    for (int64_t row = 0; row < rows; ++row, source += input * run) {
      for (const Tap& tap : std::span(table, output)) {
        if (run == 1) {
          *target++ = source[tap.index];
        } else {
          target = std::copy_n(source + tap.index * run, run, target);
        }
      }
    }
  }

  template <typename T>
  void Blend(const T* source, T* target, T outside) const {
    for (int64_t row = 0; row < rows; ++row, source += input * run) {
      for (int64_t i = 0; i < output; ++i, target += run) {
        const std::span taps(table + i * tap_count, tap_count);
        std::fill_n(target, run, taps[0].index < 0 ? outside : 0);
        if (taps[0].index < 0) continue;
        for (const Tap& tap : taps) {
          const auto weight = static_cast<T>(tap.weight);
          const T* slice = source + tap.index * run;
          for (int64_t k = 0; k < run; ++k) target[k] += weight * slice[k];
        }
      }
    }
  }
};

Status Resize(const Call& call) {
  const Shape passes = Passes(call);
  const auto [second_buffer, table_offset] = ScratchOffsets(call);
  auto* table = reinterpret_cast<Tap*>(call.scratch<std::byte>() + table_offset);
  Tensor from = call.input(kX);
  if (passes.empty()) std::memcpy(call.output().data_, from.data_, ByteSize(from));
  for (int i = 0; i < passes.size(); ++i) {
    const auto index = static_cast<int>(passes[i]);
    const ResizeAxis axis = ResizeAxisOf(call, index);
    const Pass pass{from.count(0, index), axis.input, axis.output, from.count(index + 1, from.rank()),
                    TapCount(call, axis), table};
    ComputeTaps(call, axis, pass.tap_count, table);
    Tensor to = from;
    to.shape_[index] = axis.output;
    to.data_ = i + 1 == passes.size() ? call.output().data_ : call.scratch<std::byte>() + i % 2 * second_buffer;
    if (pass.tap_count == 1 && axis.coordinates != Coordinates::kTfCropAndResize) {
      WithElementSize(from.dtype(), [&]<typename T>(T) { pass.Pick(from.data<T>(), to.data<T>()); });
    } else {
      NNACL_TRY(WithType<kFloats>(from.dtype(), [&]<typename T>(T) {
        pass.Blend<T>(from.data<T>(), to.data<T>(), call.Get(kExtrapolation));
        return NNACL_OK;
      }));
    }
    from = to;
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
                              kAntialias, kExtrapolation},
               .cycles = 4);

}  // namespace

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
      return output > 1 ? at * (from - 1) / (to - 1) : 0;
    case Coordinates::kAsymmetric:
      return at / scale;
    case Coordinates::kTfHalfPixelForNn:
      return (at + 0.5F) / scale;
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
  const Tensor& x = call.input(kX);
  const Tensor *roi = call.optional_input(kRoi), *scales = call.optional_input(kScales);
  ResizeAxis resized{call.Get(kCoordinates), x.dim(axis), call.output().dim(axis), 1, 0, 1};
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
