// The largest and the average value under a sliding window.
#include <cmath>
#include <limits>

#include "nnacl/core/strided.h"
#include "nnacl/ops/nn/window.h"

namespace nnacl {
namespace {

constexpr TypeSet kComparable = kFloats | kInt8Types;

Status InferPool(const Call& call) {
  call.SetType(DataType_Int64, 1);
  const Tensor& x = call.input(0);
  Window window;
  NNACL_TRY(PoolWindow(call, window));
  const Shape shape = WindowedShape(x, window, x.dim(-1));
  NNACL_TRY(call.SetShape(shape));
  NNACL_TRY(call.SetShape(shape, 1));
  return call.ReserveScratch({x.dim(-1), sizeof(double)});
}

// Where an element of x would lie if the channels came before the spatial axes.
int64_t ChannelsFirstIndex(const Tensor& x, int64_t pixel, int64_t channel, bool column_major) {
  const int64_t area = x.count(1, x.rank() - 1);
  int64_t place = pixel % area;
  if (column_major) {
    int64_t rest = place;
    place = 0;
    for (int axis = x.rank() - 2; axis > 0; rest /= x.dim(axis--)) place = place * x.dim(axis) + rest % x.dim(axis);
  }
  return (pixel / area * x.dim(-1) + channel) * area + place;
}

Status MaxPool(const Call& call) {
  const Tensor& x = call.input(0);
  Window window;
  NNACL_TRY(PoolWindow(call, window));
  const int64_t channels = x.dim(-1);
  const bool column_major = call.Get(kColumnMajor);
  int64_t* indices = call.optional_output(1) ? call.output(1).data<int64_t>() : nullptr;
  auto* winners = call.scratch<int64_t>();
  return WithType<kComparable>(x.dtype(), [&]<typename T>(T) {
    using Limits = std::numeric_limits<T>;
    T* y = call.output().data<T>();
    ForEachIndex(ShapeOf(call.output()).first(window.rank + 1), [&](const Shape& index) {
      if (call.Stopped(window.MaxTaps() * channels)) return;
      std::fill_n(y, channels, Limits::has_infinity ? -Limits::infinity() : Limits::lowest());
      std::fill_n(winners, channels, -1);
      ForEachTap(window.spatial(), index.begin() + 1, index[0], [&](int64_t, int64_t pixel) {
        for (int64_t c = 0; c < channels; ++c) {
          const T value = x.data<T>()[pixel * channels + c];
          if (winners[c] >= 0 && (value <= y[c] || std::isnan(y[c]))) continue;
          y[c] = value;
          winners[c] = pixel;
        }
      });
      for (int64_t c = 0; indices && c < channels; ++c) {
        *indices++ = winners[c] < 0 ? -1 : ChannelsFirstIndex(x, winners[c], c, column_major);
      }
      y += channels;
    });
    return NNACL_OK;
  });
}

Status AveragePool(const Call& call) {
  const Tensor& x = call.input(0);
  Window window;
  NNACL_TRY(PoolWindow(call, window));
  const int64_t channels = x.dim(-1);
  const bool count_padding = call.Get(kCountPadding);
  auto* sums = call.scratch<double>();
  return WithType<kFloats>(x.dtype(), [&]<typename T>(T) {
    T* y = call.output().data<T>();
    ForEachIndex(ShapeOf(call.output()).first(window.rank + 1), [&](const Shape& index) {
      if (call.Stopped(window.MaxTaps() * channels)) return;
      std::fill_n(sums, channels, 0.0);
      ForEachTap(window.spatial(), index.begin() + 1, index[0], [&](int64_t, int64_t pixel) {
        for (int64_t c = 0; c < channels; ++c) sums[c] += x.data<T>()[pixel * channels + c];
      });
      const double divisor = window.Divisor(index.begin() + 1, count_padding);
      for (int64_t c = 0; c < channels; ++c) *y++ = static_cast<T>(sums[c] / divisor);
    });
    return NNACL_OK;
  });
}

NNACL_OPERATOR(MaxPoolFusion, InferPool, MaxPool,
               .summary =
                   "Takes the largest value under each window of x [N, spatial..., C], and tells where it "
                   "would lie in [N, C, spatial...].",
               .types = kComparable, .inputs = {{"x"}}, .outputs = {{"y"}, {"indices", kOptional}},
               .attributes = {kKernel, kStrides, kDilations, kPads, kPadMode, kCeilMode, kColumnMajor});

NNACL_OPERATOR(AvgPoolFusion, InferPool, AveragePool, .summary = "Averages each window of x [N, spatial..., C].",
               .types = kFloats, .inputs = {{"x"}}, .outputs = {{"y"}},
               .attributes = {kKernel, kStrides, kDilations, kPads, kPadMode, kCeilMode, kCountPadding});

}  // namespace
}  // namespace nnacl
