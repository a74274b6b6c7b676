// Operators that pool each region of interest into a fixed number of bins.
#include "nnacl/ops/vision/roi.h"

#include <cmath>
#include <limits>

#include "nnacl/core/operator.h"

namespace nnacl {
namespace {

Status InferRegions(const Call& call) {
  const Tensor &x = call.input(0), &regions = call.input(1);
  const Tensor* images = call.optional_input(2);
  const int64_t columns = images ? 4 : 5;
  if (x.rank() != 4 || x.count(1, 3) == 0) return call.Fail("the input {} is not a batch of images", x);
  if (regions.rank() != 2 || regions.dim(1) != columns) {
    return call.Fail("the regions have shape {}, and not [count,{}]", regions, columns);
  }
  if (images && images->count() != regions.dim(0)) {
    return call.Fail("the regions {} do not match the batch indices {}", regions, *images);
  }
  return call.SetShape({regions.dim(0), call.Get(kPooledHeight), call.Get(kPooledWidth), x.dim(3)});
}

template <typename T>
void AlignBin(const Call& call, const T* image, const RegionSide<T>& rows, const RegionSide<T>& columns,
              int64_t bin_row, int64_t bin_column, bool largest, std::span<T> y) {
  std::ranges::fill(y, largest ? -std::numeric_limits<T>::infinity() : 0);
  typename RegionSide<T>::Neighbours above_below, left_right;
  int64_t inside = 0;
  for (int64_t i = 0; i < rows.samples && !call.Stopped(1 + columns.samples); ++i) {
    if (!rows.Locate(bin_row, i, above_below)) continue;
    for (int64_t j = 0; j < columns.samples; ++j) {
      if (!columns.Locate(bin_column, j, left_right)) continue;
      ++inside;
      if (call.Stopped(4 * std::ssize(y))) return;
      for (int corner = 0; corner < 4; ++corner) {
        const auto [row, row_weight] = above_below[corner / 2];
        const auto [column, column_weight] = left_right[corner % 2];
        const T* pixel = image + (row * columns.pixels + column) * y.size();
        const T weight = row_weight * column_weight;
        for (T& total : y) total = largest ? std::max(total, weight * *pixel++) : total + weight * *pixel++;
      }
    }
  }
  // Samples outside the image count as zeros.
  const int64_t samples = std::max<int64_t>(rows.samples * columns.samples, 1);
  for (T& total : y)
    total = !largest ? total / static_cast<T>(samples) : inside < samples ? std::max<T>(total, 0) : total;
}

Status RoiAlign(const Call& call) {
  const Tensor& x = call.input(0);
  Tensor& y = call.output();
  const bool largest = call.Get(kTakeLargest);
  return WithType<kFloats>(x.dtype(), [&]<typename T>(T) {
    for (int64_t index = 0; index < y.dim(0); ++index) {
      const T* region = call.input(1).data<T>() + 4 * index;
      const int64_t image = IndexAt(call.input(2), index);
      RegionSide<T> rows{}, columns{};
      NNACL_TRY(CheckRegionImage(call, static_cast<double>(image)));
      NNACL_TRY(rows.Measure(call, 1, region[1], region[3]));
      NNACL_TRY(columns.Measure(call, 2, region[0], region[2]));
      for (int64_t bin = 0; bin < y.count(1, 3); ++bin) {
        AlignBin(call, x.data<T>() + image * x.stride(0), rows, columns, bin / y.dim(2), bin % y.dim(2), largest,
                 std::span(y.data<T>() + index * y.stride(0) + bin * y.dim(3), y.dim(3)));
      }
    }
    return NNACL_OK;
  });
}

NNACL_OPERATOR(RoiAlign, InferRegions, RoiAlign, .summary = "Pools bilinear samples of each region into bins.",
               .types = kFloats, .inputs = {{"x"}, {"regions"}, {"images", 0, kIndices}}, .outputs = {{"y"}},
               .attributes = {kPooledHeight, kPooledWidth, kRegionScale, kSamplingRatio, kHalfPixel, kTakeLargest},
               .cycles = 32);

// The whole pixels that a bin of ROIPooling touches along an axis: the first, and the one after the last.
std::pair<int64_t, int64_t> BinPixels(const Call& call, int axis, float from, float to, int64_t bin) {
  const float start = std::round(from * call.Get(kRegionScale)), end = std::round(to * call.Get(kRegionScale));
  const float size = std::max(end - start + 1, 1.0F) / static_cast<float>(call.output().dim(axis));
  const auto clamped = [&](double offset) {
    return static_cast<int64_t>(std::fmin(std::fmax(start + offset, 0), call.input(0).dim(axis)));
  };
  return {clamped(std::floor(static_cast<float>(bin) * size)), clamped(std::ceil(static_cast<float>(bin + 1) * size))};
}

Status RoiPool(const Call& call) {
  const Tensor& x = call.input(0);
  Tensor& y = call.output();
  return WithType<kFloats>(x.dtype(), [&]<typename T>(T) {
    for (int64_t bin = 0; bin < y.count(0, 3); ++bin) {
      const T* region = call.input(1).data<T>() + bin / y.count(1, 3) * 5;
      NNACL_TRY(CheckRegionImage(call, region[0]));
      const auto [top, bottom] = BinPixels(call, 1, region[2], region[4], bin / y.dim(2) % y.dim(1));
      const auto [left, right] = BinPixels(call, 2, region[1], region[3], bin % y.dim(2));
      const std::span largest(y.data<T>() + bin * y.dim(3), y.dim(3));
      std::ranges::fill(largest, top < bottom && left < right ? -std::numeric_limits<T>::infinity() : 0);
      for (int64_t row = top; row < bottom && !call.Stopped(x.stride(1)); ++row) {
        const T* pixel =
            x.data<T>() + static_cast<int64_t>(region[0]) * x.stride(0) + row * x.stride(1) + left * x.dim(3);
        for (int64_t column = left; column < right; ++column) {
          for (T& channel : largest) channel = std::max(channel, *pixel++);
        }
      }
    }
    return NNACL_OK;
  });
}

NNACL_OPERATOR(ROIPooling, InferRegions, RoiPool, .summary = "Takes the largest pixel in each bin of each region.",
               .types = kFloats, .inputs = {{"x"}, {"regions"}}, .outputs = {{"y"}},
               .attributes = {kPooledHeight, kPooledWidth, kRegionScale}, .cycles = 16);

}  // namespace
}  // namespace nnacl
