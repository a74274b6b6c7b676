#include "nnacl/ops/vision/resize_passes.h"

#include <cmath>

namespace nnacl {
namespace {

// Antialiasing stretches the filter over all the inputs that fall into one output.
double FilterScale(const Call& call, const ResizeAxis& axis) {
  return call.Get(kAntialias) ? std::min(axis.scale, 1.0F) : 1;
}

}  // namespace

int64_t TapCount(const Call& call, const ResizeAxis& axis) {
  const auto radius = static_cast<double>(call.Get(kInterpolation));
  if (radius == 0) return 1;
  return 2 * static_cast<int64_t>(std::min<double>(std::ceil(radius / FilterScale(call, axis)), kMaxElements));
}

void ComputeTaps(const Call& call, const ResizeAxis& axis, int64_t count, ResizeTap* table) {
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
      for (ResizeTap& tap : taps) {
        const double distance = std::abs(++position - centre) * scale;
        const double inside = std::fmin(std::fmax(position, 0), last);
        tap.index = static_cast<int64_t>(inside);
        tap.weight = interpolation == Interpolation::kLinear ? std::max(1 - distance, 0.0) : CubicWeight(distance, a);
        if (exclude_outside && inside != position) tap.weight = 0;
        total += tap.weight;
      }
      for (ResizeTap& tap : taps) tap.weight /= total == 0 ? 1 : total;
    }
  }
}

Shape ResizedAxes(const Call& call) {
  Shape passes;
  for (int axis = 0; axis < call.input(kResized).rank(); ++axis) {
    const ResizeAxis resized = ResizeAxisOf(call, axis);
    if (resized.output < resized.input) passes.push_back(axis);
  }
  for (int axis = call.input(kResized).rank() - 1; axis >= 0; --axis) {
    const ResizeAxis resized = ResizeAxisOf(call, axis);
    if (resized.output >= resized.input && !resized.IsIdentity()) passes.push_back(axis);
  }
  return passes;
}

std::array<int64_t, 2> ResizeScratchOffsets(const Call& call) {
  const Shape passes = ResizedAxes(call);
  std::array<int64_t, 2> sizes{};
  Tensor between = call.input(kResized);
  for (int i = 0; i + 1 < passes.size(); ++i) {
    between.shape_[passes[i]] = call.output().shape_[passes[i]];
    sizes[i % 2] = std::max(sizes[i % 2], RoundUp(static_cast<int64_t>(ByteSize(between)), sizeof(ResizeTap)));
  }
  return {sizes[0], sizes[0] + sizes[1]};
}

Tensor AfterResizePasses(const Call& call, int passes) {
  const Shape axes = ResizedAxes(call);
  if (passes == axes.size()) return call.output();
  Tensor between = call.input(kResized);
  for (int i = 0; i < passes; ++i) between.shape_[axes[i]] = call.output().shape_[axes[i]];
  if (passes > 0) between.data_ = call.scratch<std::byte>() + (passes - 1) % 2 * ResizeScratchOffsets(call)[0];
  return between;
}

ResizePass::ResizePass(const Call& call, const Tensor& from, int axis)
    : call(call),
      rows(from.count(0, axis)),
      input(from.dim(axis)),
      output(call.output().dim(axis)),
      run(from.count(axis + 1, from.rank())),
      tap_count(TapCount(call, ResizeAxisOf(call, axis))),
      table(reinterpret_cast<ResizeTap*>(call.scratch<std::byte>() + ResizeScratchOffsets(call)[1])) {
  ComputeTaps(call, ResizeAxisOf(call, axis), tap_count, table);
}

}  // namespace nnacl
