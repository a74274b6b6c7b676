#include "nnacl/kernels/tier.h"

#define NNACL_QUOTE(tier) #tier
#define NNACL_NAME_OF(tier) NNACL_QUOTE(tier)

namespace nnacl::NNACL_TIER {
namespace {

constexpr bool kSlides =
    kAnyEnabled<PrimType_Conv2DFusion, PrimType_FullConnection, PrimType_MaxPoolFusion, PrimType_AvgPoolFusion>;
constexpr bool kMultiplies = kSlides || kHasTraining ||
                             kAnyEnabled<PrimType_MatMulFusion, PrimType_Conv2dTransposeFusion,
                                         PrimType_ScaledAttention, PrimType_LSTM, PrimType_GRU>;
constexpr bool kHasSoftmax = kAnyEnabled<PrimType_Softmax, PrimType_LogSoftmax>;
constexpr bool kHasByteLayers = kAnyEnabled<PrimType_QuantizedConv, PrimType_QuantizedFullConnection>;

}  // namespace

// A cropped build leaves out what none of its operators calls.
extern constinit const Kernels kKernels{
    .name = NNACL_NAME_OF(NNACL_TIER),
    .lanes = kLanes,
    .tile_rows = TileRows(kTileVectors),
    .tile_columns = kTileVectors * kLanes,
    .winograd_tiles_per_group = kWinogradGroup,
    .gemm = kMultiplies ? Gemm : nullptr,
    .window = kSlides ? DepthwiseOrPool : nullptr,
    .winograd_weights = Enabled(Variant::kWinograd) ? WinogradWeights : nullptr,
    .winograd_products = Enabled(Variant::kWinograd) ? WinogradFusedGemm : nullptr,
    .winograd_input = Enabled(Variant::kWinograd) ? WinogradInput : nullptr,
    .winograd_output = Enabled(Variant::kWinograd) ? WinogradOutput : nullptr,
    .winograd_line_weights = Enabled(Variant::kWinogradLine) ? Winograd1dWeights : nullptr,
    .winograd_line_input = Enabled(Variant::kWinogradLine) ? Winograd1dInput : nullptr,
    .winograd_line_output = Enabled(Variant::kWinogradLine) ? Winograd1dOutput : nullptr,
    .row_peaks = Enabled(Variant::kWinograd) || Enabled(Variant::kWinogradLine) ? MaxMagnitudeOfEachRow : nullptr,
    .magnitudes = FindMagnitudes,
    .map = Map,
    .activate = Activate,
    .copy = Copy,
    .interpolate = Enabled(PrimType_Resize) ? Interpolate : nullptr,
    .reduce_each_row = Enabled(PrimType_ReduceFusion) || kHasTraining ? ReduceEachRow : nullptr,
    .reduce_each_column =
        kAnyEnabled<PrimType_ReduceFusion, PrimType_GroupNormFusion> || kHasSoftmax ? ReduceEachColumn : nullptr,
    .softmax = kHasSoftmax ? Softmax : nullptr,
    .weigh_scores = Enabled(PrimType_ScaledAttention) ? OnlineSoftmax : nullptr,
    .cap_scores = Enabled(PrimType_ScaledAttention) ? CapScores : nullptr,
    .normalize =
        kAnyEnabled<PrimType_LayerNormFusion, PrimType_RmsNorm, PrimType_GroupNormFusion> ? Normalize : nullptr,
    .reduce_flags = kAnyEnabled<PrimType_All, PrimType_Any> ? ReduceFlags : nullptr,
    .invert_flags = Enabled(PrimType_LogicalNot) ? InvertFlags : nullptr,
    .lstm_step = Enabled(PrimType_LSTM) ? LstmStep : nullptr,
    .gru_step = Enabled(PrimType_GRU) ? GruStep : nullptr,
    .integer_gemm = kHasByteLayers ? Int8Gemm : nullptr,
    .byte_slide = kHasByteLayers || (Enabled(PrimType_MaxPoolFusion) && Enabled(DataType_UInt8)) ? Int8DepthwiseOrPool : nullptr,
    .add_bytes = Enabled(PrimType_QuantizedAdd) ? Int8Add : nullptr,
    .look_up = Enabled(PrimType_TableLookup) ? LookUp : nullptr,
    .quantize = Enabled(PrimType_Quantize) ? Quantize : nullptr,
    .dequantize = Enabled(PrimType_Dequantize) ? Dequantize : nullptr,
    .widen = Enabled(PrimType_WidenPanels) ? DequantizePanel : nullptr,
    .round_rows = Enabled(PrimType_BlockedFullConnection) ? QuantizeRows : nullptr,
    .blocked_gemm = Enabled(PrimType_BlockedFullConnection) ? BlockedGemm : nullptr,
#ifdef NNACL_SIMD_HAS_HALVES
    .half_gemm = Enabled(Variant::kHalves) ? MultiplyInHalves : nullptr,
    .half_slide = Enabled(Variant::kHalves) ? SlideInHalves : nullptr,
#endif
    .activation_gradient = kHasTraining ? ActivationGradient : nullptr,
    .add_column_products = kHasTraining ? AddColumnProducts : nullptr,
    .pass_to_peaks = kHasTraining ? MaxPoolGradient : nullptr,
    .winograd_output_gradient = kHasTraining && Enabled(Variant::kWinograd) ? WinogradOutputGradient : nullptr,
    .winograd_weight_gradient = kHasTraining && Enabled(Variant::kWinograd) ? WinogradWeightGradient : nullptr,
    .update = kHasTraining ? UpdateWeights : nullptr,
    .burn_flops = BurnFlops,
};

}  // namespace nnacl::NNACL_TIER
