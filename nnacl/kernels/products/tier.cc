#include "nnacl/kernels/tier.h"

#define NNACL_QUOTE(tier) #tier
#define NNACL_NAME_OF(tier) NNACL_QUOTE(tier)

namespace nnacl::NNACL_TIER {
namespace {

double BurnFlops(int64_t iterations) {
  // Enough independent sums to hide the latency of any core.
  constexpr int kSums = 12;
  volatile float opaque = 0.5F;
  const Vec half = Splat(opaque);
  Vec sums[kSums];
  NNACL_UNROLL for (Vec& sum : sums) sum = Splat(opaque);
  for (int64_t i = 0; i < iterations; ++i) {
    NNACL_UNROLL for (Vec& sum : sums) sum = Fma(sum, half, half);
  }
  NNACL_UNROLL for (const Vec& sum : sums) opaque = SumOfLanes(sum)[0];
  return 2.0 * kSums * kLanes * static_cast<double>(iterations);
}

}  // namespace

extern constinit const Kernels kKernels{
    .name = NNACL_NAME_OF(NNACL_TIER),
    .lanes = kLanes,
    .tile_rows = TileRows(kTileVectors),
    .tile_columns = kTileVectors * kLanes,
    .winograd_bunch = kWinogradBunch,
    .gemm = Multiply,
    .slide = SlideWindow,
    .winograd_weights = TransformWeights,
    .winograd_products = MultiplyTiles,
    .winograd_input = TransformInput,
    .winograd_output = TransformOutput,
    .winograd_line_weights = TransformLineWeights,
    .winograd_line_input = TransformLineInput,
    .winograd_line_output = TransformLineOutput,
    .map = Map,
    .activate = Activate,
    .copy = Copy,
    .interpolate = Interpolate,
    .reduce_each_row = ReduceEachRow,
    .reduce_each_column = ReduceEachColumn,
    .softmax = Softmax,
    .weigh_scores = WeighScores,
    .normalize = Normalize,
    .reduce_flags = ReduceFlags,
    .invert_flags = InvertFlags,
    .lstm_step = StepLstm,
    .gru_step = StepGru,
    .integer_gemm = MultiplyIntegers,
    .byte_slide = SlideBytes,
    .add_bytes = AddBytes,
    .look_up = LookUp,
    .quantize = Quantize,
    .dequantize = Dequantize,
    .widen = Widen,
    .round_rows = RoundRows,
    .blocked_gemm = MultiplyBlocks,
#ifdef NNACL_SIMD_HAS_HALVES
    .half_gemm = MultiplyInHalves,
    .half_slide = SlideInHalves,
#endif
    .burn_flops = BurnFlops,
};

}  // namespace nnacl::NNACL_TIER
