// Plans Winograd's F(4, 3) over a sequence.
#include "nnacl/drivers/winograd_1d.h"

#include <numeric>

#include "runtime/providers/native/conv/winograd.h"
#include "runtime/providers/native/epilogue.h"
#include "runtime/providers/native/gemm/pairing.h"

namespace linnet::native::inline LINNET_ELEMENT {
namespace {

using drivers::WinogradGuard, nnacl::kWinogradInputs, nnacl::kWinogradOutputs;
using Chunk = drivers::Winograd1d::Chunk;

constexpr int64_t kTapsPerChunk = drivers::Winograd1d::kTapsPerChunk, kMaxStrip = 4 * kPanelWidth;

struct Decomposition {
  explicit Decomposition(const WindowAxis& axis)
      : spacing(axis.dilation / std::gcd(axis.stride, axis.dilation)),
        tap_step(axis.stride / std::gcd(axis.stride, axis.dilation)),
        tiles(CeilDiv(axis.output, kWinogradOutputs * spacing) * spacing) {
    for (int64_t phase = 0; phase < std::min(tap_step, axis.kernel); ++phase) {
      for (int64_t tap = phase; tap < axis.kernel; tap += kTapsPerChunk * tap_step) {
        chunks.push_back({tap, std::min(kTapsPerChunk, CeilDiv(axis.kernel - tap, tap_step))});
      }
    }
    std::ranges::stable_sort(chunks, std::greater(), &Chunk::taps);
    for (int64_t point = 0; point < kWinogradInputs; ++point) {
      chunks_at[point] = std::ranges::count_if(chunks, [&](const Chunk& chunk) { return chunk.Reaches(point); });
    }
  }

  int64_t spacing, tap_step, tiles;
  std::vector<Chunk> chunks;
  // How many of the first chunks reach each point.
  std::array<int64_t, kWinogradInputs> chunks_at;
};

// Few tiles stay in cache, and many repay the transform of the weights, which a wide layer does again for each block.
int64_t BlocksOf(const Decomposition& parts, const Geometry& geometry) {
  return CeilDiv(parts.tiles, geometry.out_channels > kMaxStrip ? WinogradGuard::kMaxTiles : 48);
}

// For one sequence, in the units of ThreadsFor.
double Winograd1dWork(const Geometry& geometry, const Target& target) {
  // Measured cycles for one vector.
  constexpr double kTileTransform = 16, kWeightTransform = 40, kProduct = 0.53;
  const Decomposition parts(geometry.y);
  const auto tiles = static_cast<double>(parts.tiles), chunks = static_cast<double>(parts.chunks.size());
  const auto inputs = static_cast<double>(geometry.in_channels),
             outputs = static_cast<double>(RoundUp(geometry.out_channels, KernelsOf(target).lanes));
  const double products = tiles * std::accumulate(parts.chunks_at.begin(), parts.chunks_at.end(), 0.0);
  const auto blocks = static_cast<double>(geometry.out_channels > kMaxStrip ? BlocksOf(parts, geometry) : 1);
  return (kProduct * products + kWeightTransform * blocks * chunks) * inputs * outputs +
         kTileTransform * tiles * (chunks * inputs + outputs);
}

}  // namespace

bool FitsWinograd1d(const Geometry& geometry) {
  // With few channels the transforms cost more than the products, and their partial vectors more still.
  return geometry.is_sequence() && geometry.taps() > 1 && geometry.groups == 1 && geometry.strides.channel == 1 &&
         geometry.in_channels >= kPanelWidth;
}

bool PaysToUseWinograd1d(const Geometry& geometry, const Target& target) {
  return FitsWinograd1d(geometry) &&
         PaysOverDirect(Winograd1dWork(geometry, target), PairedTime(geometry, target), geometry, target);
}

std::unique_ptr<Kernel> MakeWinograd1d(const Step& step, const Geometry& geometry, const Target& target) {
  auto kernel = MakeDriven<drivers::Winograd1d>("winograd_1d", target,
                                                static_cast<double>(geometry.batch) * Winograd1dWork(geometry, target));
  kernel->flops = DirectFlops(geometry);
  const Decomposition parts(geometry.y);
  drivers::Winograd1d& driver = kernel->driver = {.geometry = geometry,
                                                  .epilogue = AddLayer(*kernel, step),
                                                  .spacing = parts.spacing,
                                                  .tap_step = parts.tap_step,
                                                  .chunks = kernel->Keep(parts.chunks),
                                                  .chunks_at = parts.chunks_at};
  OfferResidual(*kernel, {&step, 1});

  const int64_t ways = CeilDiv(kernel->min_tasks(), geometry.batch), blocks = BlocksOf(parts, geometry);
  driver.strip = std::min(kMaxStrip, RoundUp(geometry.out_channels, kPanelWidth));
  // A block of weights takes a third of L2.
  driver.block_depth = CeilDiv(
      driver.whole_depth(),
      CeilDiv(driver.whole_depth(), CeilDiv(target.caches.l2 / 3 / kElementSize / kWinogradInputs, driver.strip)));
  const bool cuts_columns = blocks < ways && geometry.out_channels >= ways * driver.strip;
  driver.tiles = Partition(parts.tiles, cuts_columns ? blocks : RoundUp(blocks, ways));
  driver.columns = Partition(geometry.out_channels, cuts_columns ? ways : 1, driver.strip);

  driver.tile_stride = SpreadStride(driver.whole_depth());
  driver.input_stride = SpreadStride(driver.tiles.largest() * driver.tile_stride);
  driver.weight_stride = SpreadStride(driver.block_depth * driver.strip);
  driver.product_stride = SpreadStride(driver.tiles.largest() * driver.strip);
  driver.inputs = kernel->Reserve(kWinogradInputs * driver.input_stride);
  driver.weights = kernel->Reserve(kWinogradInputs * driver.weight_stride);
  driver.products = kernel->Reserve(
      std::max(kWinogradInputs * driver.product_stride, WinogradGuard::ScratchElements(geometry, parts.spacing)));
  return kernel;
}

}  // namespace linnet::native::inline LINNET_ELEMENT
