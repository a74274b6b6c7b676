// Plans a convolution on bytes as a matrix product.
#include "nnacl/core/panels.h"
#include "nnacl/kernels/tuning.h"
#include "nnacl/ops/quantized/integer_layers.h"
#include "runtime/providers/native/int8/layer.h"

namespace linnet::native::inline LINNET_ELEMENT {

std::unique_ptr<Driven<drivers::Int8Gemm>> MakeInt8Gemm(const Step& step, const Geometry& geometry,
                                                        const Target& target) {
  const nnacl::Call call = step.call();
  auto kernel = MakeDriven<drivers::Int8Gemm>(geometry.is_pointwise() ? "int8_gemm" : "int8_conv", target,
                                              WorkOfInt8Layer(step, geometry, true));
  const auto& [batch, y, x, channels, out_channels, groups, batch_stride, strides] = geometry;
  const bool joins_taps = groups == 1 && x.dilation == 1;
  const int64_t width = std::max(InputsUnder(x, x.output), x.pad_begin + x.input),
                taps_per_run = joins_taps ? x.kernel : 1;
  drivers::Int8Gemm& driver = kernel->driver = {.layer = AddInt8Layer(*kernel, step, geometry, true, target),
                                                .depth = nnacl::DepthOf(call.input(1)),
                                                .run_length = geometry.group_channels() * taps_per_run,
                                                .narrow_weights = call.Get(nnacl::kNarrowWeights)};
  const bool gathers = driver.run_length % 4 != 0;
  driver.copies = gathers || width > x.input || y.pad_begin > 0 || InputsUnder(y, y.output) > y.input ||
                  strides.channel != 1 || (x.kernel > 1 && strides.pixel != channels);
  const ImageStrides& layout = driver.layout = driver.copies ? ImageStrides{width * channels, channels, 1} : strides;

  const int64_t band_rows = driver.layer.rows.largest(), pixels = band_rows * x.output,
                padded_depth = RoundUp(driver.depth, 4);
  const std::span runs = kernel->NewTable<int32_t>(geometry.taps() / taps_per_run),
                  rows = kernel->NewTable<int32_t>(x.output > 1 ? pixels : 0);
  for (int64_t tap = 0; tap < geometry.taps(); tap += taps_per_run)
    runs[tap / taps_per_run] =
        static_cast<int32_t>(tap / x.kernel * y.dilation * layout.row + tap % x.kernel * x.dilation * layout.pixel);
  for (int64_t i = 0; i < std::ssize(rows); ++i)
    rows[i] = static_cast<int32_t>(i / x.output * y.stride * layout.row + i % x.output * x.stride * layout.pixel);
  driver.run_offsets = runs;
  driver.row_offsets = rows;

  ReserveBytes(*kernel, driver.copies ? InputsUnder(y, band_rows) * layout.row + drivers::kPiece : 0);
  driver.windows = ReserveBytes(*kernel, gathers ? pixels * (padded_depth + drivers::kPiece) : 0);
  driver.row_sums = ReserveBytes(*kernel, call.optional_input(nnacl::kWeightZeroOperand) ? pixels * kElementSize : 0);
  // A microcontroller keeps a single row as bytes.
  const bool has_tiles = !target.saves_memory || pixels >= nnacl::kMicroTileRows;
  driver.kernel_scratch =
      ReserveBytes(*kernel, padded_depth * (has_tiles ? target.kernels->int8_scratch_per_depth : 1));
  return kernel;
}

}  // namespace linnet::native::inline LINNET_ELEMENT
