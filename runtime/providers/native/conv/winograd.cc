#include "runtime/providers/native/conv/winograd.h"

#include "runtime/providers/native/conv/winograd_guard.h"
#include "runtime/providers/native/epilogue.h"

namespace linnet::native::inline LINNET_ELEMENT {
namespace {

using nnacl::kWinogradOutputs, nnacl::kWinogradPoints;

constexpr int64_t kTaps = 9;

// Enough to repay the transform of the weights, which each block of tiles does again. Twice as many go where the
// inputs of a block outgrow L2 in any case.
constexpr int64_t kTilesPerBlock = 32;
static_assert(2 * kTilesPerBlock <= WinogradGuard::kMaxTiles);

int64_t TileCount(const Geometry& geometry) {
  return CeilDiv(geometry.y.output, kWinogradOutputs) * CeilDiv(geometry.x.output, kWinogradOutputs);
}

// With few tiles, storing the transformed weights costs more than using them, and with few filters the products are too
// small for the GEMM. Then this many tiles go at once; otherwise 0.
int64_t TilesPerGroup(const Geometry& geometry, const Target& target) {
  const int64_t tile_group = KernelsOf(target).winograd_tiles_per_group;
  const bool is_narrow = geometry.filters() <= KernelsOf(target).lanes && tile_group > 2;
  return TileCount(geometry) <= tile_group * (tile_group - 1) || is_narrow ? tile_group : 0;
}

// For one image, in the units of ThreadsFor.
double WinogradWork(const Geometry& geometry, const Target& target) {
  const nnacl::Tuning& cycles = KernelsOf(target);
  const int64_t tiles = TileCount(geometry), tile_group = TilesPerGroup(geometry, target),
                lanes = KernelsOf(target).lanes;
  const int64_t per_weight = tile_group > 0 ? CeilDiv(tiles, tile_group) * cycles.winograd_group_gemm
                                            : tiles * cycles.winograd_tile_gemm +
                                                  CeilDiv(tiles, kTilesPerBlock) * cycles.winograd_weight_transform;
  const int64_t outputs = RoundUp(geometry.out_channels, lanes);
  return static_cast<double>(per_weight) * static_cast<double>(geometry.group_channels() * outputs) +
         static_cast<double>(tiles * cycles.winograd_tile_transform) *
             static_cast<double>(RoundUp(geometry.in_channels, lanes) + outputs);
}

//   for each block of tiles                     transform its inputs
//     for each strip of filters
//       for each block of the depth             transform its weights; one GEMM for each of the 36 points
//       transform the products into outputs
class Winograd final : public NativeKernel {
 public:
  Winograd(const Step& step, const Geometry& geometry, const Target& target)
      : NativeKernel("winograd", target, static_cast<double>(geometry.batch) * WinogradWork(geometry, target)),
        step_(step),
        geometry_(geometry),
        epilogue_(step.call()),
        guard_(geometry, 1, kernels_),
        tiles_per_group_(TilesPerGroup(geometry, target)) {
    flops =
        2.0 * kTaps * static_cast<double>(geometry.group_channels()) * static_cast<double>(step.outputs[0]->count());
    epilogue_.OfferResidual({&step, 1}, *this);

    const int64_t tiles = TileCount(geometry), ways = CeilDiv(min_tasks_, geometry.batch * geometry.groups),
                  channels = geometry.group_channels();
    // A block of weights takes a third of L2. A narrower one is better if it can then hold all the input channels.
    const int64_t weights = target.caches.l2 / 3 / kElementSize / kWinogradPoints, wide = 4 * kPanelWidth;
    // Each block of the depth ends in a store and an addition for every sum, and each strip reads the inputs again.
    // Where L2 has no room for all 36 points of a block of this size, they go one row at a time.
    constexpr int64_t kMinStrip = 2 * kPanelWidth, kMinDepth = 256 / kElementSize;
    const bool goes_by_rows = weights < kMinStrip * std::min(channels, kMinDepth);
    points_per_pass_ = goes_by_rows ? nnacl::kWinogradInputs : kWinogradPoints;
    const bool is_narrower = goes_by_rows || (channels * wide > weights && channels * kMinStrip <= weights);
    strip_ = tiles_per_group_ > 0 ? kPanelWidth
                                  : std::min(is_narrower ? kMinStrip : wide, RoundUp(geometry.filters(), kPanelWidth));
    const int64_t max_depth = goes_by_rows ? kMinDepth : std::max(weights / strip_, kPanelWidth);
    depth_ = RoundUp(CeilDiv(channels, CeilDiv(channels, max_depth)), nnacl::kDepthRun);
    const int64_t blocks = CeilDiv(tiles, goes_by_rows ? 2 * kTilesPerBlock : kTilesPerBlock);
    const bool cuts_columns = blocks % ways != 0 && blocks < 2 * ways && geometry.filters() >= ways * strip_;
    tiles_ = Partition(tiles, cuts_columns ? blocks : RoundUp(blocks, ways));
    columns_ = Partition(geometry.filters(), cuts_columns ? ways : 1, strip_);

    const int64_t room = RoundUp(tiles_.largest(), std::max<int64_t>(tiles_per_group_, 1));
    tile_stride_ = SpreadStride(channels);
    input_stride_ = SpreadStride(room * tile_stride_);
    weight_stride_ = SpreadStride(depth_ * strip_);
    product_stride_ = SpreadStride(room * strip_);
    inputs_ = Reserve(kWinogradPoints * input_stride_);
    weights_ = Reserve(tiles_per_group_ > 0 ? nnacl::kWinogradFusedScratchBytes / kElementSize
                                            : points_per_pass_ * weight_stride_);
    products_ = Reserve(std::max(kWinogradPoints * product_stride_, guard_.scratch_elements()));
  }

  nnacl::Status Run(const Workspace& workspace) override {
    epilogue_.Begin(kernels_);
    const int64_t blocks = tiles_.parts(), groups = geometry_.groups,
                  tasks_per_image = blocks * groups * columns_.parts();
    return ForEach(workspace, geometry_.batch * tasks_per_image, [&](int64_t task, Element* scratch) {
      RunBlock(task / tasks_per_image, task / groups % blocks, task % groups, task % tasks_per_image / groups / blocks,
               scratch);
    });
  }

 private:
  void RunBlock(int64_t image, int64_t block, int64_t group, int64_t column_part, Element* scratch) const {
    const auto& [batch, y, x, in_channels, out_channels, groups, batch_stride, strides] = geometry_;
    const int64_t channels = geometry_.group_channels(), first_filter = group * geometry_.filters();
    const int64_t first = tiles_.begin(block), count = tiles_.end(block) - first,
                  tiles_per_row = CeilDiv(x.output, kWinogradOutputs);
    const Element* input = ElementsOf(step_.inputs[0]) + image * batch_stride + group * channels;
    const WinogradGuard::Tiles tiles = guard_.Inspect(input, first, count, scratch + products_);
    TransformInput(input, {first, count, tiles_per_row, y.input, x.input, in_channels, channels, y.pad_begin,
                           x.pad_begin, scratch + inputs_, input_stride_, tile_stride_});
    const int64_t pixel = image * geometry_.pixels();
    const int64_t end = first_filter + columns_.end(column_part);
    for (int64_t column = first_filter + columns_.begin(column_part); column < end; column += strip_) {
      const int64_t width = std::min(strip_, end - column);
      const WinogradTiles products{first, count, tiles_per_row,       y.output,        x.output, out_channels, width,
                                   0,     0,     scratch + products_, product_stride_, strip_};
      if (tiles_per_group_ > 0) {
        kernels_.WinogradFusedGemm(WeightsOf(*step_.inputs[1], column), channels, scratch + inputs_, products,
                                   scratch + weights_);
      } else {
        for (int64_t k = 0; k < channels; k += depth_) Multiply(count, column, width, k, scratch);
      }
      const Epilogue epilogue = epilogue_.At(pixel, column);
      const Block output{step_.outputs[0]->data<Element>() + pixel * out_channels + column, out_channels,
                         geometry_.pixels(), width};
      const auto transform = [&](int64_t index, int64_t run_length) {
        WinogradTiles run = products;
        run.first += index;
        run.count = run_length;
        run.points += index * strip_;
        kernels_.WinogradOutput(run, epilogue, output.data);
      };
      guard_.WriteOutputs(tiles, WeightsOf(*step_.inputs[1], column), epilogue, output, scratch + products_, transform);
    }
  }

  void TransformInput(const Element* image, WinogradTiles tiles) const {
    if (tiles_per_group_ == 0) return kernels_.WinogradInput(image, tiles);
    tiles.is_group = true;
    tiles.tile_stride = kPanelWidth;
    tiles.point_stride = tiles_per_group_ * kPanelWidth;
    tiles.panel_stride = kWinogradPoints * tiles.point_stride;
    const int64_t size = CeilDiv(tiles.channels, kPanelWidth) * tiles.panel_stride;
    for (const int64_t end = tiles.first + tiles.count; tiles.first < end;
         tiles.first += tiles_per_group_, tiles.points += size) {
      tiles.count = std::min(tiles_per_group_, end - tiles.first);
      if (tiles.count < tiles_per_group_) std::fill_n(tiles.points, size, Element{});
      kernels_.WinogradInput(image, tiles);
    }
  }

  // Adds the share of the input channels from `k` on to the products of a strip.
  void Multiply(int64_t tiles, int64_t column, int64_t width, int64_t k, Element* scratch) const {
    const int64_t channels = geometry_.group_channels(), depth = std::min(depth_, channels - k);
    const Panels all = WeightsOf(*step_.inputs[1]);
    const Panels block{all.data + k * kPanelWidth, all.panel_stride, column};
    Element* transformed = scratch + weights_;
    if (points_per_pass_ == kWinogradPoints)
      kernels_.WinogradWeights(block, channels, depth, width, transformed, weight_stride_);

    // Each product fetches one tap of one panel of the weights that come next.
    const bool ends_strip = k + depth == channels;
    const int64_t next_column = ends_strip ? column + strip_ : column, next_k = ends_strip ? 0 : k + depth;
    for (int64_t point = 0; point < kWinogradPoints; ++point) {
      if (points_per_pass_ < kWinogradPoints && point % points_per_pass_ == 0)
        kernels_.WinogradWeightRow(block, channels, depth, width, point / points_per_pass_, transformed,
                                   weight_stride_);
      Element* products = scratch + products_ + point * product_stride_;
      const int64_t panel = next_column / kPanelWidth + point / kTaps % (strip_ / kPanelWidth);
      const bool has_next = panel * kPanelWidth < geometry_.out_channels;
      Gemm(kernels_, {.c = {products, strip_, tiles, width},
                      .depth = depth,
                      .a = scratch + inputs_ + point * input_stride_ + k,
                      .a_stride = tile_stride_,
                      .b = {transformed + point % points_per_pass_ * weight_stride_, depth * kPanelWidth},
                      .epilogue = {.residual = {k > 0 ? products : nullptr, strip_}},
                      .upcoming = has_next ? all.data + panel * all.panel_stride +
                                                 (point % kTaps * channels + next_k) * kPanelWidth
                                           : nullptr});
    }
  }

  const Step& step_;
  const Geometry geometry_;
  const StepEpilogue epilogue_;
  const WinogradGuard guard_;
  const int64_t tiles_per_group_;
  // The output and input channels of a block of weights.
  int64_t strip_, depth_, points_per_pass_;
  Partition tiles_, columns_;
  // In scratch memory: where the three transformed blocks start, and the strides between their points.
  int64_t inputs_, weights_, products_, input_stride_, weight_stride_, product_stride_, tile_stride_;
};

}  // namespace

bool FitsWinograd(const Geometry& geometry) {
  const auto fits = [](const WindowAxis& axis) { return axis.kernel == 3 && axis.stride == 1 && axis.dilation == 1; };
  return (geometry.groups == 1 || geometry.filters() % kPanelWidth == 0) && fits(geometry.y) && fits(geometry.x);
}

bool PaysOverDirect(double work, const Geometry& geometry, const Target& target) {
  const int64_t outputs = RoundUp(geometry.out_channels, KernelsOf(target).lanes);
  const double products = static_cast<double>(geometry.pixels() * geometry.taps()) *
                          static_cast<double>(geometry.group_channels() * outputs);
  const nnacl::Tuning& cycles = KernelsOf(target);
  const double cycles_each = geometry.filters() > cycles.lanes ? cycles.multiply_add : cycles.narrow_multiply_add;
  return work < 0.92 * cycles_each * products;
}

bool PaysToUseWinograd(const Geometry& geometry, const Target& target) {
  return FitsWinograd(geometry) && PaysOverDirect(WinogradWork(geometry, target), geometry, target);
}

std::unique_ptr<Kernel> MakeWinograd(const Step& step, const Geometry& geometry, const Target& target) {
  return std::make_unique<Winograd>(step, geometry, target);
}

}  // namespace linnet::native::inline LINNET_ELEMENT
