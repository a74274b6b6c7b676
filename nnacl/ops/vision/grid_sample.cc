#include "nnacl/ops/vision/grid_sample.h"

#include <cmath>

#include "nnacl/core/operator.h"

namespace nnacl {
namespace {

// One pixel of a weighted sum.
struct Tap {
  int64_t offset;
  double weight;
};

struct Sampler {
  explicit Sampler(const Call& call)
      : interpolation(call.Get(kInterpolation)), outside(call.Get(kOutside)), align_corners(call.Get(kAlignCorners)) {}

  int taps_per_axis() const { return 1 << static_cast<int>(interpolation); }

  // The pixel that stands at `index` on an axis of `size`, or -1 for a zero.
  int64_t Pixel(int64_t index, int64_t size) const {
    if (index >= 0 && index < size) return index;
    if (outside == Outside::kZeros) return -1;
    if (outside == Outside::kBorder || size == 1) return index < 0 ? 0 : size - 1;
    const int64_t period = align_corners ? 2 * size - 2 : 2 * size, phase = (index % period + period) % period;
    return phase < size ? phase : period - phase - (align_corners ? 0 : 1);
  }

  // Multiplies the `count` taps of the axes so far by those of one more, and returns how many there are then.
  template <typename T>
  int64_t AddAxis(T coordinate, int64_t size, int64_t stride, Tap* taps, int64_t count) const {
    const T length = static_cast<T>(size);
    const T exact = align_corners ? (coordinate + 1) / 2 * (length - 1) : ((coordinate + 1) * length - 1) / 2;
    constexpr T kFar = kMaxElements;
    const double centre = exact > -kFar ? std::min(exact, kFar) : -kFar;
    const double nearest = interpolation == Interpolation::kNearest ? std::nearbyint(centre) : std::floor(centre);
    const int64_t first = static_cast<int64_t>(nearest) - (interpolation == Interpolation::kCubic ? 1 : 0);
    std::array<Tap, 4> own{};
    int64_t found = 0;
    for (int64_t index = first; index < first + taps_per_axis(); ++index) {
      const double distance = std::abs(static_cast<double>(index) - centre);
      const double weight = interpolation == Interpolation::kNearest  ? 1
                            : interpolation == Interpolation::kLinear ? 1 - distance
                                                                      : CubicWeight(distance, -0.75);
      if (const int64_t pixel = Pixel(index, size); pixel >= 0) own[found++] = {pixel * stride, weight};
    }
    for (int64_t i = found - 1; i >= 0; --i) {
      for (int64_t k = 0; k < count; ++k) {
        taps[i * count + k] = {taps[k].offset + own[i].offset, taps[k].weight * own[i].weight};
      }
    }
    return found * count;
  }

  Interpolation interpolation;
  Outside outside;
  bool align_corners;
};

Status InferGridSample(const Call& call) {
  const Tensor &x = call.input(0), &grid = call.input(1);
  if (x.rank() < 3 || grid.rank() != x.rank() || grid.dim(0) != x.dim(0) || grid.dim(-1) != x.rank() - 2) {
    return call.Fail("the grid {} does not fit the channels-last input {}", grid, x);
  }
  Shape shape = ShapeOf(grid);
  shape.back() = x.dim(-1);
  NNACL_TRY(call.SetShape(shape));
  if (x.count() == 0 && call.output().count() > 0) return call.Fail("cannot sample the empty {}", x);
  const auto taps = static_cast<int64_t>(std::pow(Sampler(call).taps_per_axis(), x.rank() - 2));
  return call.ReserveScratch({taps, sizeof(Tap)});
}

Status GridSample(const Call& call) {
  const Tensor &x = call.input(0), &grid = call.input(1);
  const Sampler sampler(call);
  const int64_t channels = x.dim(-1), points = grid.count(1, grid.rank() - 1);
  Tap* taps = call.scratch<Tap>();
  return WithType<kFloats>(x.dtype(), [&]<typename T>(T) {
    const T* coordinate = grid.data<T>();
    T* y = call.output().data<T>();
    for (int64_t point = 0; point < x.dim(0) * points; ++point, y += channels) {
      if (call.Stopped(static_cast<int64_t>(call.parameter->scratch_size_ / sizeof(Tap)) * channels)) break;
      taps[0] = {point / points * x.stride(0), 1};
      int64_t count = 1;
      for (int axis = x.rank() - 2; axis > 0; --axis) {
        count = sampler.AddAxis(*coordinate++, x.dim(axis), x.stride(axis), taps, count);
      }
      std::fill_n(y, channels, 0);
      for (const Tap& tap : std::span(taps, count)) {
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
