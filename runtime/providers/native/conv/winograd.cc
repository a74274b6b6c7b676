#include "runtime/providers/native/conv/winograd.h"

#include "nnacl/drivers/winograd.h"
#include "runtime/providers/native/epilogue.h"
#include "runtime/providers/native/gemm/pairing.h"
#include "runtime/providers/native/gemm/sparsity.h"

namespace linnet::native::inline LINNET_ELEMENT {
namespace {

using drivers::WinogradGuard, nnacl::kWinogradOutputs, nnacl::kWinogradPoints;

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

}  // namespace

bool FitsWinograd(const Geometry& geometry) {
  const auto fits = [](const WindowAxis& axis) { return axis.kernel == 3 && axis.stride == 1 && axis.dilation == 1; };
  return (geometry.groups == 1 || geometry.filters() % kPanelWidth == 0) && fits(geometry.y) && fits(geometry.x);
}

bool PaysOverDirect(double work, double direct_time, const Geometry& geometry, const Target& target) {
  const int64_t outputs = RoundUp(geometry.out_channels, KernelsOf(target).lanes);
  const double products = static_cast<double>(geometry.pixels() * geometry.taps()) *
                          static_cast<double>(geometry.group_channels() * outputs);
  const nnacl::Tuning& cycles = KernelsOf(target);
  const double cycles_each = geometry.filters() > cycles.lanes ? cycles.multiply_add : cycles.narrow_multiply_add;
  return !target.saves_memory && work < 0.92 * cycles_each * products * direct_time;
}

bool PaysToUseWinograd(const Step& step, const Geometry& geometry, const Target& target) {
  if (!FitsWinograd(geometry)) return false;
  const double direct = SkipsZeros(step, geometry, target) ? SparseTime(geometry) : PairedTime(geometry, target);
  return PaysOverDirect(WinogradWork(geometry, target), direct, geometry, target);
}

std::unique_ptr<Kernel> MakeWinograd(const Step& step, const Geometry& geometry, const Target& target) {
  auto kernel = MakeDriven<drivers::Winograd>("winograd", target,
                                              static_cast<double>(geometry.batch) * WinogradWork(geometry, target));
  kernel->flops = DirectFlops(geometry);
  drivers::Winograd& driver = kernel->driver = {.geometry = geometry,
                                                .epilogue = AddLayer(*kernel, step),
                                                .output_stride = PixelStrideOf(*step.outputs[0]),
                                                .tiles_per_group = TilesPerGroup(geometry, target)};
  OfferResidual(*kernel, {&step, 1});

  const int64_t tiles = TileCount(geometry), ways = CeilDiv(kernel->min_tasks(), geometry.batch * geometry.groups),
                channels = geometry.group_channels();
  // A block of weights takes a third of L2. A narrower one is better if it can then hold all the input channels.
  const int64_t weights = target.caches.l2 / 3 / kElementSize / kWinogradPoints, wide = 4 * kPanelWidth;
  // Each block of the depth ends in a store and an addition for every sum, and each strip reads the inputs again.
  // Where L2 has no room for all 36 points of a block of this size, they go one row at a time.
  constexpr int64_t kMinStrip = 2 * kPanelWidth, kMinDepth = 256 / kElementSize;
  const bool goes_by_rows = weights < kMinStrip * std::min(channels, kMinDepth);
  driver.points_per_pass = goes_by_rows ? nnacl::kWinogradInputs : kWinogradPoints;
  const bool is_narrower = goes_by_rows || (channels * wide > weights && channels * kMinStrip <= weights);
  driver.strip = driver.tiles_per_group > 0
                     ? kPanelWidth
                     : std::min(is_narrower ? kMinStrip : wide, RoundUp(geometry.filters(), kPanelWidth));
  const int64_t max_depth = goes_by_rows ? kMinDepth : std::max(weights / driver.strip, kPanelWidth);
  driver.block_depth = RoundUp(CeilDiv(channels, CeilDiv(channels, max_depth)), nnacl::kDepthRun);
  const int64_t blocks = CeilDiv(tiles, goes_by_rows ? 2 * kTilesPerBlock : kTilesPerBlock);
  const bool cuts_columns = blocks % ways != 0 && blocks < 2 * ways && geometry.filters() >= ways * driver.strip;
  driver.tiles = Partition(tiles, cuts_columns ? blocks : RoundUp(blocks, ways));
  driver.columns = Partition(geometry.filters(), cuts_columns ? ways : 1, driver.strip);

  const int64_t room = RoundUp(driver.tiles.largest(), std::max<int64_t>(driver.tiles_per_group, 1));
  driver.tile_stride = SpreadStride(channels);
  driver.input_stride = SpreadStride(room * driver.tile_stride);
  driver.weight_stride = SpreadStride(driver.block_depth * driver.strip);
  driver.product_stride = SpreadStride(room * driver.strip);
  driver.inputs = kernel->Reserve(kWinogradPoints * driver.input_stride);
  driver.weights = kernel->Reserve(driver.tiles_per_group > 0 ? nnacl::kWinogradFusedScratchBytes / kElementSize
                                                              : driver.points_per_pass * driver.weight_stride);
  driver.products =
      kernel->Reserve(std::max(kWinogradPoints * driver.product_stride, WinogradGuard::ScratchElements(geometry, 1)));
  return kernel;
}

}  // namespace linnet::native::inline LINNET_ELEMENT
