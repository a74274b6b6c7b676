#include "nnacl/ops/vision/grid_sample.h"

#include <cmath>

#include "nnacl/core/operator.h"

namespace nnacl {
namespace {

Status InferGridSample(const Call& call) {
  const Tensor &x = call.input(0), &grid = call.input(1);
  if (x.rank() < 3 || grid.rank() != x.rank() || grid.dim(0) != x.dim(0) || grid.dim(-1) != x.rank() - 2) {
    return call.Fail("the grid {} does not fit the channels-last input {}", grid, x);
  }
  Shape shape = ShapeOf(grid);
  shape.back() = x.dim(-1);
  NNACL_TRY(call.SetShape(shape));
  if (x.count() == 0 && call.output().count() > 0) return call.Fail("cannot sample the empty {}", x);
  const auto taps = static_cast<int64_t>(std::pow(GridSampler(call).taps_per_axis(), x.rank() - 2));
  return call.ReserveScratch({taps, sizeof(GridTap)});
}

Status GridSample(const Call& call) {
  const Tensor &x = call.input(0), &grid = call.input(1);
  const GridSampler sampler(call);
  const int64_t channels = x.dim(-1), points = grid.count(1, grid.rank() - 1);
  GridTap* taps = call.scratch<GridTap>();
  return WithType<kFloats>(x.dtype(), [&]<typename T>(T) {
    const T* coordinate = grid.data<T>();
    T* y = call.output().data<T>();
    for (int64_t point = 0; point < x.dim(0) * points; ++point, y += channels) {
      if (call.Stopped(static_cast<int64_t>(call.parameter->scratch_size_ / sizeof(GridTap)) * channels)) break;
      taps[0] = {point / points * x.stride(0), 1};
      int64_t count = 1;
      for (int axis = x.rank() - 2; axis > 0; --axis) {
        count = sampler.AddAxis(*coordinate++, x.dim(axis), x.stride(axis), taps, count);
      }
      std::fill_n(y, channels, 0);
      for (const GridTap& tap : std::span(taps, count)) {
        const auto weight = static_cast<T>(tap.weight);
        const T* pixel = x.data<T>() + tap.offset;
        for (int64_t c = 0; c < channels; ++c) y[c] += weight * pixel[c];
      }
    }
    return NNACL_OK;
  });
}

NNACL_OPERATOR(GridSample, InferGridSample, GridSample, .summary = "Samples an image at the points of a grid.",
               .types = kFloats, .inputs = {{"x"}, {"grid"}}, .outputs = {{"y"}},
               .attributes = {kInterpolation, kOutside, kAlignCorners}, .cycles = 16);

}  // namespace
}  // namespace nnacl
