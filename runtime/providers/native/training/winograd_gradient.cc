#include "runtime/providers/native/training/winograd_gradient.h"

#include "nnacl/core/crop.h"

namespace linnet::native {
namespace {

using nnacl::kWinogradOutputs, nnacl::kWinogradPoints;

constexpr int64_t kTaps = 9;
// The depth of the products. It repays the transform of their sums, and a strip of the inputs still fits L1.
constexpr int64_t kTilesASlab = 112, kStrip = 4 * kPanelWidth;

int64_t TilesAlong(const nnacl::WindowAxis& axis) { return CeilDiv(axis.output, kWinogradOutputs); }

// In the units of ThreadsFor, from the cycles that one vector takes in each stage.
double WorkOf(const Tensor& dw, int64_t tiles, const Target& target) {
  constexpr double kTransform = 160, kProducts = 20;
  const auto filters = static_cast<double>(dw.dim(0)),
             channels = static_cast<double>(RoundUp(dw.dim(-1), target.kernels->lanes));
  const auto count = static_cast<double>(tiles);
  return filters * channels * (count * kProducts + static_cast<double>(CeilDiv(tiles, kTilesASlab)) * kTransform) +
         count * kTransform * (filters + channels);
}

// Slab by slab of the batch's tiles: x and dy become points, each point's product sums over the tiles, and the 36 sums
// become 9 taps. The slabs depend on the shapes alone.
class WinogradGradient final : public NativeKernel {
 public:
  WinogradGradient(const Step& step, const nnacl::Window& window, int64_t tiles, const Target& target)
      : NativeKernel("winograd_gradient", target, WorkOf(*step.outputs[0], tiles, target)),
        dy_(*step.inputs[0]),
        x_(*step.inputs[1]),
        dw_(*step.outputs[0]),
        down_(window.axes[0]),
        across_(window.axes[1]),
        slabs_(tiles, CeilDiv(tiles, kTilesASlab)),
        strips_(channels_, CeilDiv(channels_, kStrip), kPanelWidth) {
    flops = 2.0 * kTaps * static_cast<double>(channels_) * static_cast<double>(dy_.count());
    // The sums of a task take half of L2.
    const int64_t most_filters = std::max<int64_t>(target.caches.l2 / 2 / kFloatSize / kWinogradPoints / kStrip, 1);
    bands_ = Partition(filters_, RoundUp(CeilDiv(filters_, most_filters), CeilDiv<int64_t>(threads, strips_.parts())),
                       kernels_.tile_rows);
    sum_stride_ = SpreadStride(bands_.largest() * strip_width_);
    Reserve(kWinogradPoints * sum_stride_);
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
      ForRanges(workspace, count, [&](int64_t begin, int64_t end, float*) {
        Transform(first + begin, first + end, points + begin * kPanelWidth);
      });
      ForEach(workspace, strips_.parts() * bands_.parts(), [&](int64_t task, float* sums) {
        Multiply(points, count, task / bands_.parts(), task % bands_.parts(), slab > 0, sums);
      });
    }
    return NNACL_OK;
  }

 private:
  void Transform(int64_t tile, int64_t end, float* points) const {
    const int64_t tiles_a_row = TilesAlong(across_), tiles_an_image = tiles_a_row * TilesAlong(down_);
    while (tile < end) {
      const int64_t image = tile / tiles_an_image, first = tile % tiles_an_image,
                    count = std::min(end - tile, tiles_an_image - first);
      kernels_.winograd_input(FloatsOf(&x_) + image * x_.stride(0),
                              {first, count, tiles_a_row, down_.input, across_.input, channels_, channels_,
                               down_.pad_begin, across_.pad_begin, points, point_stride_, kPanelWidth, panel_stride_});
      kernels_.winograd_output_gradient(FloatsOf(&dy_) + image * dy_.stride(0),
                                        {first, count, tiles_a_row, down_.output, across_.output, filters_, filters_, 0,
                                         0, points + dy_start_, point_stride_, kPanelWidth, panel_stride_});
      tile += count;
      points += count * kPanelWidth;
    }
  }

  void Multiply(const float* points, int64_t tiles, int64_t strip, int64_t band, bool adds, float* sums) const {
    const int64_t channel = strips_.begin(strip), width = strips_.end(strip) - channel;
    const int64_t filter = bands_.begin(band), height = bands_.end(band) - filter;
    for (int64_t point = 0; point < kWinogradPoints; ++point, points += point_stride_) {
      kernels_.gemm({.c = {sums + point * sum_stride_, strip_width_, height, width},
                     .depth = tiles,
                     .a = points + dy_start_,
                     .b = {points, panel_stride_, channel},
                     .row_offsets = filter_offsets_.data() + filter,
                     .depth_offsets = tile_offsets_.data()});
    }
    kernels_.winograd_weight_gradient(
        {sums, strip_width_}, sum_stride_,
        {dw_.data<float>() + filter * kTaps * channels_ + channel, channels_, height * kTaps, width}, adds);
  }

  const Tensor &dy_, &x_;
  Tensor& dw_;
  const nnacl::WindowAxis down_, across_;
  const int64_t filters_ = dw_.dim(0), channels_ = dw_.dim(-1);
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
  constexpr int64_t kMostFilters = 1 << 20;
  const Tensor &dy = *step.inputs[0], &x = *step.inputs[1], &dw = *step.outputs[0];
  const auto fits = [](const nnacl::WindowAxis& axis) {
    return axis.kernel == 3 && axis.stride == 1 && axis.dilation == 1;
  };
  if (!nnacl::Enabled(nnacl::Variant::kWinograd) || window.rank != 2 || !std::ranges::all_of(window.spatial(), fits) ||
      dw.dim(-1) != x.dim(-1) || dw.dim(0) > kMostFilters)
    return nullptr;
  const int64_t tiles = x.dim(0) * TilesAlong(window.axes[0]) * TilesAlong(window.axes[1]);
  const double direct = 0.5 * kTaps * static_cast<double>(dy.count()) * static_cast<double>(x.dim(-1));
  return WorkOf(dw, tiles, target) < direct ? std::make_unique<WinogradGradient>(step, window, tiles, target) : nullptr;
}

}  // namespace linnet::native
