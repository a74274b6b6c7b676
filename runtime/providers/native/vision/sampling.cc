// GridSample and RoiAlign. Each result is a weighted sum of a few pixels, with their channels in the lanes.
#include "nnacl/ops/vision/grid_sample.h"
#include "nnacl/ops/vision/roi.h"
#include "runtime/providers/native/native.h"

namespace linnet::native::inline LINNET_ELEMENT {
namespace {

// Collects the terms of consecutive pixels of a result, and sums them whenever it is full.
class Blender {
 public:
  static constexpr int64_t kMaxTerms = 256;

  Blender(const Kernels& kernels, const float* x, float* y, int64_t channels)
      : kernels_(kernels), x_(x), y_{y, channels, 0, channels} {}

  void Add(int64_t offset, float weight) { terms_[count_++] = {offset, weight}; }
  void EndPixel() { ends_[++y_.rows] = count_; }

  // Between pixels.
  void MakeRoom(int64_t terms) {
    if (count_ + terms > kMaxTerms || y_.rows == kMaxTerms) Flush();
  }
  // Within a pixel that is the only one so far.
  void MakeRoomWithin(int64_t terms) {
    if (count_ + terms <= kMaxTerms) return;
    EndPixel();
    Flush();
    y_.data -= y_.columns;
    continues_ = true;
  }

  void Flush() {
    kernels_.BlendRows(x_, terms_.data(), &ends_[1], y_, std::exchange(continues_, false));
    y_.data += std::exchange(y_.rows, 0) * y_.columns;
    count_ = 0;
  }

 private:
  const Kernels& kernels_;
  const float* x_;
  Block y_;
  bool continues_ = false;
  int64_t count_ = 0;
  std::array<nnacl::WeightedRow, kMaxTerms> terms_;
  std::array<int64_t, kMaxTerms + 1> ends_{};
};

class GridSample final : public NativeKernel {
 public:
  static bool Accepts(const nnacl::Call& call) { return TapsOf(call) <= kMaxTaps; }

  GridSample(const Step& step, const Target& target)
      : NativeKernel("grid_sample", target, step.op->cycles * static_cast<double>(step.outputs[0]->count())),
        call_(step.call()) {}

  nnacl::Status Run(const Workspace& workspace) override {
    const Tensor& grid = call_.input(1);
    const int64_t points = grid.count(1, grid.rank() - 1), channels = x_.dim(-1);
    return ForRanges(workspace, x_.dim(0) * points, [&](int64_t begin, int64_t end, float*) {
      Blender blender(kernels_, ElementsOf(&x_), call_.output().data<float>() + begin * channels, channels);
      for (int64_t point = begin, image = begin / points; point < end; ++point) {
        if (point == (image + 1) * points) ++image;
        const float* coordinates = ElementsOf(&grid) + point * grid.dim(-1);
        blender.MakeRoom(taps_);
        if (!is_bilinear_ || !AddInnerPoint(coordinates, image * x_.stride(0), blender))
          AddAnyPoint(coordinates, image * x_.stride(0), blender);
        blender.EndPixel();
      }
      blender.Flush();
    });
  }

 private:
  static constexpr int64_t kMaxTaps = 64;

  static int64_t TapsOf(const nnacl::Call& call) {
    return int64_t{1} << static_cast<int>(call.Get(nnacl::kInterpolation)) * (call.input(0).rank() - 2);
  }

  // False unless all four of its pixels lie within the image.
  bool AddInnerPoint(const float* coordinates, int64_t image, Blender& blender) const {
    const float x = sampler_.Position(coordinates[0], x_.dim(2)), y = sampler_.Position(coordinates[1], x_.dim(1));
    if (!(x >= 0 && x < static_cast<float>(x_.dim(2) - 1) && y >= 0 && y < static_cast<float>(x_.dim(1) - 1)))
      return false;
    const auto left = static_cast<int64_t>(x), top = static_cast<int64_t>(y);
    const float across = x - static_cast<float>(left), down = y - static_cast<float>(top);
    const int64_t pixel = x_.dim(3), row = x_.dim(2) * pixel, corner = image + top * row + left * pixel;
    blender.Add(corner, (1 - across) * (1 - down));
    blender.Add(corner + pixel, across * (1 - down));
    blender.Add(corner + row, (1 - across) * down);
    blender.Add(corner + row + pixel, across * down);
    return true;
  }

  void AddAnyPoint(const float* coordinates, int64_t image, Blender& blender) const {
    std::array<nnacl::GridTap, kMaxTaps> taps;
    taps[0] = {image, 1};
    int64_t count = 1;
    for (int axis = x_.rank() - 2; axis > 0; --axis)
      count = sampler_.AddAxis(*coordinates++, x_.dim(axis), x_.stride(axis), taps.data(), count);
    for (const nnacl::GridTap& tap : std::span(taps).first(count))
      blender.Add(tap.offset, static_cast<float>(tap.weight));
  }

  const nnacl::Call call_;
  const Tensor& x_ = call_.input(0);
  const nnacl::GridSampler sampler_{call_};
  const int64_t taps_ = TapsOf(call_);
  // float32 holds the sizes exactly.
  const bool is_bilinear_ = x_.rank() == 4 && sampler_.interpolation == nnacl::Interpolation::kLinear &&
                            std::max(x_.dim(1), x_.dim(2)) < 1 << 24;
};

class RoiAlign final : public NativeKernel {
 public:
  static bool Accepts(const nnacl::Call& call) { return !call.Get(nnacl::kTakeLargest); }

  RoiAlign(const Step& step, const Target& target)
      : NativeKernel("roi_align", target, step.op->cycles * static_cast<double>(step.outputs[0]->count())),
        call_(step.call()) {}

  nnacl::Status Run(const Workspace& workspace) override {
    // The work depends on the data. Large regions stay on this thread, which alone may ask about the deadline.
    constexpr double kLongWork = 1 << 29;
    double samples = 0;
    for (int64_t index = 0; index < y_.dim(0); ++index) {
      Region region{};
      NNACL_TRY(Measure(index, region));
      samples += static_cast<double>(region.rows.samples * region.columns.samples);
    }
    const nnacl::Call stoppable{call_.inputs, call_.outputs, call_.parameter, &workspace.context};
    const auto align = [&](int64_t begin, int64_t end, const nnacl::Call* deadline) {
      for (int64_t index = begin; index < end; ++index) Align(index, deadline);
    };
    if (4 * samples * static_cast<double>(y_.stride(0)) <= kLongWork)
      return ForRanges(workspace, y_.dim(0), [&](int64_t begin, int64_t end, float*) { align(begin, end, nullptr); });
    align(0, y_.dim(0), &stoppable);
    return NNACL_OK;
  }

 private:
  using Side = nnacl::RegionSide<float>;
  struct Region {
    Side rows, columns;
  };

  nnacl::Status Measure(int64_t index, Region& region) const {
    const float* corners = ElementsOf(call_.inputs[1]) + 4 * index;
    NNACL_TRY(CheckRegionImage(call_, static_cast<double>(nnacl::IndexAt(call_.input(2), index))));
    NNACL_TRY(region.rows.Measure(call_, 1, corners[1], corners[3]));
    return region.columns.Measure(call_, 2, corners[0], corners[2]);
  }

  void Align(int64_t index, const nnacl::Call* deadline) const {
    Region region{};
    if (Measure(index, region) != NNACL_OK) return;
    const auto& [rows, columns] = region;
    const int64_t channels = y_.dim(3);
    // Samples outside the image count as zeros.
    const float share = 1 / static_cast<float>(std::max<int64_t>(rows.samples * columns.samples, 1));
    Blender blender(kernels_, ElementsOf(&x_) + nnacl::IndexAt(call_.input(2), index) * x_.stride(0),
                    y_.data<float>() + index * y_.stride(0), channels);
    Side::Neighbours above_below, left_right;
    for (int64_t bin = 0; bin < y_.count(1, 3); ++bin) {
      for (int64_t i = 0; i < rows.samples; ++i) {
        if (deadline && deadline->Stopped(1 + 4 * columns.samples * channels)) return;
        if (!rows.Locate(bin / y_.dim(2), i, above_below)) continue;
        for (int64_t j = 0; j < columns.samples; ++j) {
          if (!columns.Locate(bin % y_.dim(2), j, left_right)) continue;
          blender.MakeRoomWithin(4);
          for (const auto& [row, row_weight] : above_below) {
            for (const auto& [column, weight] : left_right)
              blender.Add((row * columns.pixels + column) * channels, row_weight * weight * share);
          }
        }
      }
      blender.EndPixel();
      blender.Flush();
    }
  }

  const nnacl::Call call_;
  const Tensor& x_ = call_.input(0);
  Tensor& y_ = call_.output();
};

LINNET_KERNEL(GridSample, DataType_Float32, Format_Plain, BindIfAccepted<GridSample>);
LINNET_KERNEL(RoiAlign, DataType_Float32, Format_Plain, BindIfAccepted<RoiAlign>);

}  // namespace
}  // namespace linnet::native::inline LINNET_ELEMENT
