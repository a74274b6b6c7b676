#include "runtime/providers/native/training/winograd_gradient.h"

#include "nnacl/core/crop.h"
#include "nnacl/drivers/winograd_guard.h"
#include "runtime/providers/native/geometry.h"

namespace linnet::native::inline LINNET_ELEMENT {
namespace {

using drivers::WinogradGuard, nnacl::kWinogradOutputs, nnacl::kWinogradPoints;

constexpr int64_t kTaps = 9;
// The depth of the products. It repays the transform of their sums, and a strip of the inputs still fits L1.
constexpr int64_t kTilesPerSlab = 112, kStrip = 4 * kPanelWidth;
static_assert(kTilesPerSlab <= WinogradGuard::kMaxTiles);
constexpr int64_t kPixelsPerTile = int64_t{kWinogradOutputs} * kWinogradOutputs;

int64_t TilesAlong(const nnacl::WindowAxis& axis) { return CeilDiv(axis.output, kWinogradOutputs); }

// In the units of ThreadsFor, from the cycles that one vector takes in each stage.
double WorkOf(const Tensor& dw, int64_t tiles, const Target& target) {
  constexpr double kTransform = 160, kProducts = 20;
  const auto filters = static_cast<double>(dw.dim(0)),
             channels = static_cast<double>(RoundUp(dw.dim(-1), KernelsOf(target).lanes));
  const auto count = static_cast<double>(tiles);
  return filters * channels * (count * kProducts + static_cast<double>(CeilDiv(tiles, kTilesPerSlab)) * kTransform) +
         count * kTransform * (filters + channels);
}

// Slab by slab of the batch's tiles: x and dy become points, each point's product sums over the tiles, and the 36 sums
// become 9 taps. The slabs depend on the shapes alone. An uneven tile of x has zeros for points, and is added directly.
class WinogradGradient final : public NativeKernel {
 public:
  WinogradGradient(const Step& step, const nnacl::Window& window, int64_t tiles, const Target& target)
      : NativeKernel("winograd_gradient", target, WorkOf(*step.outputs[0], tiles, target)),
        dy_(*step.inputs[0]),
        x_(*step.inputs[1]),
        dw_(*step.outputs[0]),
        down_(window.axes[0]),
        across_(window.axes[1]),
        slabs_(tiles, CeilDiv(tiles, kTilesPerSlab)),
        strips_(channels_, CeilDiv(channels_, kStrip), kPanelWidth) {
    flops = 2.0 * kTaps * static_cast<double>(channels_) * static_cast<double>(dy_.count());
    // The sums of a task take half of L2.
    const int64_t max_filters = std::max<int64_t>(target.caches.l2 / 2 / kElementSize / kWinogradPoints / kStrip, 1);
    bands_ = Partition(filters_, RoundUp(CeilDiv(filters_, max_filters), CeilDiv(min_tasks_, strips_.parts())),
                       kernels_.tile_rows);
    sum_stride_ = SpreadStride(bands_.largest() * strip_width_);
    const int64_t direct_floats = kPixelsPerTile * (kTaps * strip_width_ + bands_.largest());
    Reserve(std::max({kWinogradPoints * sum_stride_, direct_floats, WinogradGuard::ScratchElements(geometry_, 1)}));
    points_ = ReserveShared(kWinogradPoints * point_stride_);
    for (int64_t filter = 0; filter < filters_; ++filter)
      filter_offsets_.push_back(static_cast<int32_t>(filter / kPanelWidth * panel_stride_ + filter % kPanelWidth));
    for (int64_t tile = 0; tile < slabs_.largest(); ++tile)
      tile_offsets_.push_back(static_cast<int32_t>(tile * kPanelWidth));
  }

  nnacl::Status Run(const Workspace& workspace) override {
    float* const points = reinterpret_cast<float*>(workspace.scratch) + points_;
    for (int64_t slab = 0; slab < slabs_.parts(); ++slab) {
      const int64_t first = slabs_.begin(slab), count = slabs_.end(slab) - first;
      ForRanges(workspace, count, [&](int64_t begin, int64_t end, float* scratch) {
        Transform(first + begin, first + end, points + begin * kPanelWidth, &is_uneven_[begin], scratch);
      });
      ForEach(workspace, strips_.parts() * bands_.parts(), [&](int64_t task, float* sums) {
        const int64_t strip = task / bands_.parts(), band = task % bands_.parts();
        Multiply(points, count, strip, band, slab > 0, sums);
        for (int64_t i = 0; i < count; ++i) {
          if (is_uneven_[i]) AddDirectly(first + i, strip, band, sums);
        }
      });
    }
    return NNACL_OK;
  }

 private:
  void Transform(int64_t tile, int64_t end, float* points, bool* is_uneven, float* scratch) const {
    const int64_t tiles_per_row = TilesAlong(across_), tiles_per_image = tiles_per_row * TilesAlong(down_);
    while (tile < end) {
      const int64_t image = tile / tiles_per_image, first = tile % tiles_per_image,
                    count = std::min(end - tile, tiles_per_image - first);
      const WinogradGuard::Tiles tiles = guard_.Inspect(ElementsOf(&x_) + image * x_.stride(0), first, count, scratch);
      kernels_.WinogradInput(
          tiles.image, {first, count, tiles_per_row, down_.input, across_.input, channels_, channels_, down_.pad_begin,
                        across_.pad_begin, points, point_stride_, kPanelWidth, panel_stride_});
      kernels_.WinogradOutputGradient(ElementsOf(&dy_) + image * dy_.stride(0),
                                      {first, count, tiles_per_row, down_.output, across_.output, filters_, filters_, 0,
                                       0, points + dy_start_, point_stride_, kPanelWidth, panel_stride_});
      for (int64_t i = 0; i < count; ++i, ++tile, ++is_uneven, points += kPanelWidth) {
        *is_uneven = tiles.uneven[i];
        if (*is_uneven) Clear(points);
      }
    }
  }

  void Clear(float* tile) const {
    const int64_t panels = CeilDiv(channels_, kPanelWidth) + CeilDiv(filters_, kPanelWidth);
    for (int64_t point = 0; point < kWinogradPoints; ++point)
      Fill(microkernels_, 0, {tile + point * point_stride_, panel_stride_, panels, kPanelWidth});
  }

  // For each tap, one product whose depth goes over the tile's pixels.
  void AddDirectly(int64_t tile, int64_t strip, int64_t band, float* scratch) const {
    const int64_t tiles_per_image = TilesAlong(across_) * TilesAlong(down_), image = tile / tiles_per_image;
    const int64_t channel = strips_.begin(strip), width = strips_.end(strip) - channel;
    const int64_t filter = bands_.begin(band), height = bands_.end(band) - filter;
    const WinogradGuard::Outputs outputs = guard_.OutputsOf(tile % tiles_per_image);
    const int64_t pixels = outputs.rows * outputs.columns;
    float *windows = scratch, *gradients = scratch + kPixelsPerTile * kTaps * strip_width_;
    for (int64_t i = 0; i < pixels; ++i) {
      const int64_t row = outputs.top + i / outputs.columns, column = outputs.left + i % outputs.columns;
      guard_.CopyWindow(ElementsOf(&x_) + image * x_.stride(0) + channel, row, column, width,
                        windows + i * kTaps * width);
      const float* dy = ElementsOf(&dy_) + image * dy_.stride(0) + (row * across_.output + column) * filters_ + filter;
      kernels_.Copy({dy, 1}, {gradients + i, pixels, height, 1});
    }
    for (int64_t tap = 0; tap < kTaps; ++tap) {
      float* dw = dw_.data<float>() + (filter * kTaps + tap) * channels_ + channel;
      Gemm(kernels_, {.c = {dw, kTaps * channels_, height, width},
                      .depth = pixels,
                      .a = gradients,
                      .a_stride = pixels,
                      .b = {windows + tap * width, kPanelWidth, 0, kTaps * width},
                      .epilogue = {.residual = {dw, kTaps * channels_}}});
    }
  }

  void Multiply(const float* points, int64_t tiles, int64_t strip, int64_t band, bool adds, float* sums) const {
    const int64_t channel = strips_.begin(strip), width = strips_.end(strip) - channel;
    const int64_t filter = bands_.begin(band), height = bands_.end(band) - filter;
    for (int64_t point = 0; point < kWinogradPoints; ++point, points += point_stride_) {
      Gemm(kernels_, {.c = {sums + point * sum_stride_, strip_width_, height, width},
                      .depth = tiles,
                      .a = points + dy_start_,
                      .b = {points, panel_stride_, channel},
                      .row_offsets = filter_offsets_.data() + filter,
                      .depth_offsets = tile_offsets_.data()});
    }
    kernels_.WinogradWeightGradient(
        {sums, strip_width_}, sum_stride_,
        {dw_.data<float>() + filter * kTaps * channels_ + channel, channels_, height * kTaps, width}, adds);
  }

  const Tensor &dy_, &x_;
  Tensor& dw_;
  const nnacl::WindowAxis down_, across_;
  const int64_t filters_ = dw_.dim(0), channels_ = dw_.dim(-1);
  const Geometry geometry_{x_.dim(0), down_, across_,      channels_,
                           filters_,  1,     x_.stride(0), {across_.input * channels_, channels_, 1}};
  const WinogradGuard guard_{geometry_, 1, microkernels_};
  // For the tiles of the slab at hand.
  std::array<bool, kTilesPerSlab> is_uneven_{};
  // Of the tiles, the channels and the filters.
  const Partition slabs_, strips_;
  Partition bands_;
  // A point holds the panels of x and then those of dy, each [tiles][16].
  const int64_t panel_stride_ = SpreadStride(slabs_.largest() * kPanelWidth),
                dy_start_ = CeilDiv(channels_, kPanelWidth) * panel_stride_;
  const int64_t point_stride_ = SpreadStride(dy_start_ + CeilDiv(filters_, kPanelWidth) * panel_stride_);
  const int64_t strip_width_ = RoundUp(strips_.largest(), kPanelWidth);
  int64_t sum_stride_, points_;
  std::vector<int32_t> filter_offsets_, tile_offsets_;
};

}  // namespace

std::unique_ptr<Kernel> BindWinogradGradient(const Step& step, const nnacl::Window& window, const Target& target) {
  // The offsets within a point have 32 bits.
  constexpr int64_t kMaxFilters = 1 << 20;
  const Tensor &dy = *step.inputs[0], &x = *step.inputs[1], &dw = *step.outputs[0];
  const auto fits = [](const nnacl::WindowAxis& axis) {
    return axis.kernel == 3 && axis.stride == 1 && axis.dilation == 1;
  };
  if (!nnacl::Enabled(nnacl::Variant::kWinograd) || window.rank != 2 || !std::ranges::all_of(window.spatial(), fits) ||
      dw.dim(-1) != x.dim(-1) || dw.dim(0) > kMaxFilters)
    return nullptr;
  const int64_t tiles = x.dim(0) * TilesAlong(window.axes[0]) * TilesAlong(window.axes[1]);
  const double direct = 0.5 * kTaps * static_cast<double>(dy.count()) * static_cast<double>(x.dim(-1));
  return WorkOf(dw, tiles, target) < direct ? std::make_unique<WinogradGradient>(step, window, tiles, target) : nullptr;
}

}  // namespace linnet::native::inline LINNET_ELEMENT
