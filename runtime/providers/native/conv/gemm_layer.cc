// Plans a convolution as a matrix product: its layout, and its two tables of offsets.
#include "nnacl/drivers/gemm_layer.h"

#include "runtime/providers/native/conv/layer.h"
#include "runtime/providers/native/gemm/pairing.h"
#include "runtime/providers/native/gemm/sparsity.h"

namespace linnet::native::inline LINNET_ELEMENT {
namespace {

int64_t PrepareGemm(const Step& /*step*/, DrivenKernel& kernel, drivers::Layer& layer, const Target& /*target*/) {
  layer.compute = drivers::GemmBand::Compute;
  const Geometry& geometry = layer.geometry;
  const auto& [batch, y, x, channels, out_channels, groups, batch_stride, strides] = geometry;
  ImageStrides& layout = layer.layout = strides;
  if (geometry.is_matrix()) return 0;
  layer.right_pad = std::max<int64_t>(InputsUnder(x, x.output) - x.pad_begin - x.input, 0);
  const bool pads_rows = y.pad_begin > 0 || InputsUnder(y, y.output) > y.input,
             pads_columns = x.pad_begin + layer.right_pad > 0;
  // Planes that lie whole pages apart evict each other's lines from L1, as the tile takes turns among them.
  constexpr int64_t kPageElements = 4096 / kElementSize;
  const bool collides = channels > 1 && strides.channel % kPageElements == 0;
  const bool from_ring = layer.ring_rows > 0, copies = from_ring || pads_rows || pads_columns || collides;
  // A planar image stays planar, since whole lines copy faster than a few channels interleave.
  const int64_t width = x.pad_begin + x.input + layer.right_pad;
  layer.is_planar = strides.channel != 1 && width > channels;
  if (copies)
    layout = layer.is_planar ? ImageStrides{width * channels, 1, width} : ImageStrides{width * channels, channels, 1};
  layer.reads_in_place = !from_ring && !pads_columns && layout == strides;

  const std::span rows = kernel.NewTable<int32_t>(layer.band_rows * x.output),
                  depths = kernel.NewTable<int32_t>(layer.depth());
  for (int64_t row = 0, i = 0; row < layer.band_rows; ++row) {
    for (int64_t column = 0; column < x.output; ++column)
      rows[i++] = static_cast<int32_t>(row * y.stride * layout.row + column * x.stride * layout.pixel);
  }
  for (int64_t tap = 0, i = 0; tap < geometry.taps(); ++tap) {
    const int64_t pixel = tap / x.kernel * y.dilation * layout.row + tap % x.kernel * x.dilation * layout.pixel;
    for (int64_t c = 0; c < channels / groups; ++c) depths[i++] = static_cast<int32_t>(pixel + c * layout.channel);
  }
  layer.row_offsets = rows;
  layer.depth_offsets = depths;
  return copies ? InputsUnder(y, layer.band_rows) * layout.row : 0;
}

int64_t PrepareGemmInPairs(const Step& step, DrivenKernel& kernel, drivers::Layer& layer, const Target& target) {
  layer.pairs = true;
  layer.gemm_scratch = RoundUp(PrepareGemm(step, kernel, layer, target), kElementsPerLine);
  return layer.gemm_scratch +
         nnacl::PairedScratchSize(layer.band_rows * layer.geometry.x.output, nnacl::PairedPassDepth(layer.depth()));
}

int64_t PrepareSparseGemm(const Step& step, DrivenKernel& kernel, drivers::Layer& layer, const Target& target) {
  // The rest is for the rows and the sums that go by.
  layer.sparse_l1_bytes = target.caches.l1 * 2 / 3;
  layer.gemm_scratch = RoundUp(PrepareGemm(step, kernel, layer, target), kElementsPerLine);
  return layer.gemm_scratch + nnacl::SparseScratchSize(layer.band_rows * layer.geometry.x.output,
                                                       layer.geometry.out_channels,
                                                       nnacl::SparseChunks(layer.depth(), layer.geometry.in_channels));
}

}  // namespace

Layer MakeGemmLayer(const Step& step, const Geometry& geometry, const Target& target) {
  if (SkipsZeros(step, geometry, target))
    return {.step = &step,
            .geometry = geometry,
            .name = geometry.is_matrix() ? "sparse_gemm" : "sparse_conv",
            .prepare = PrepareSparseGemm,
            .multiplies = true};
  if (nnacl::kHasPairedGemm && PairedTime(geometry, target) < 1 && !NeedsGemm(step))
    return {.step = &step,
            .geometry = geometry,
            .name = geometry.is_matrix() ? "paired_gemm" : "paired_conv",
            .prepare = PrepareGemmInPairs,
            .multiplies = true,
            .packs_weights = true};
  return {.step = &step,
          .geometry = geometry,
          .name = geometry.is_matrix() ? "gemm" : "conv",
          .prepare = PrepareGemm,
          .multiplies = true};
}

}  // namespace linnet::native::inline LINNET_ELEMENT
