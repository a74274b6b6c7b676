// Makes one tier's table. A cropped build leaves out what none of its operators calls.
#include "nnacl/kernels/tier.h"
#include "nnacl/kernels/tuning.h"

#define NNACL_QUOTE(tier) #tier
#define NNACL_NAME_OF(tier) NNACL_QUOTE(tier)

namespace nnacl {

namespace fp16 {
extern const FloatKernels<Float16> kKernels;
}

namespace NNACL_TIER {
namespace {

constexpr bool kHasWindows =
    kAnyEnabled<PrimType_Conv2DFusion, PrimType_FullConnection, PrimType_MaxPoolFusion, PrimType_AvgPoolFusion>;
constexpr bool kHasGemm = kHasWindows || kHasTraining ||
                          kAnyEnabled<PrimType_MatMulFusion, PrimType_Conv2dTransposeFusion, PrimType_ScaledAttention,
                                      PrimType_LSTM, PrimType_GRU, PrimType_RNN>;
#ifdef NNACL_SIMD_HAS_INT8_LANES
constexpr bool kHasInt8Depthwise3x3 = Enabled(PrimType_QuantizedConv) && Enabled(Variant::kDepthwise3);
#else
constexpr bool kHasInt8Depthwise3x3 = false;
#endif
#if defined(NNACL_SIMD_HAS_INT8_DOT) && defined(NNACL_SIMD_HAS_MASKED_OCTETS)
constexpr bool kHasInt8DepthwiseBand = Enabled(PrimType_QuantizedConv) && Enabled(Variant::kDepthwise3);
#else
constexpr bool kHasInt8DepthwiseBand = false;
#endif
#ifdef __AVX2__
constexpr bool kHasDepthwiseBand =
    Enabled(PrimType_Conv2DFusion) &&
    (Enabled(Variant::kDepthwise3) || Enabled(Variant::kDepthwise5) || Enabled(Variant::kDepthwise7));
constexpr bool kHasStem = Enabled(PrimType_Conv2DFusion);
#else
constexpr bool kHasDepthwiseBand = false, kHasStem = false;
#endif
#ifdef __AVX512F__
constexpr bool kHasPairs = kHasPairedGemm && kHasGemm;
#else
constexpr bool kHasPairs = false;
#endif
#ifdef NNACL_SIMD_HAS_SPLIT_LOADS
constexpr bool kHasSplitLoads = true;
#else
constexpr bool kHasSplitLoads = false;
#endif
constexpr bool kHasSoftmax = kAnyEnabled<PrimType_Softmax, PrimType_LogSoftmax>;
constexpr bool kHasWinograd = Enabled(Variant::kWinograd), kHasWinograd1d = Enabled(Variant::kWinogradLine);

constexpr FloatKernels<Element> MakeFloatKernels() {
  FloatKernels<Element> kernels{TuningOf(kLanes, TileRows(kTileVectors), kTileVectors, kHasLaneTiles)};
#define FLOAT_KERNEL(Name, is_kept, ...) \
  if constexpr (is_kept) kernels.Name = Name;
#define WIDE_KERNEL(Name, is_kept, ...) \
  if constexpr (is_kept) kernels.Name = Name;
#define SHARED_KERNEL(Name, is_kept, ...)
#define DOT_KERNEL(Name, is_kept, ...)
#include "nnacl/kernels/table.inc"
  return kernels;
}

#ifndef NNACL_FLOAT16
constexpr Kernels MakeKernels() {
  constexpr bool kHasInt8Layers =
      kAnyEnabled<PrimType_QuantizedConv, PrimType_QuantizedFullConnection, PrimType_IntegerMatMul>;
  constexpr bool kHasArgExtremes = kAnyEnabled<PrimType_ArgMaxFusion, PrimType_ArgMinFusion, PrimType_ArgMaxWithValue>;
  constexpr bool kHasPoolIndices = Enabled(PrimType_MaxPoolFusion);
#if defined(NNACL_SIMD_HAS_NONZERO_BITS) && !defined(NNACL_SMALL)
  constexpr bool kSkipsZeros = kHasSparseGemm && kAnyEnabled<PrimType_Conv2DFusion, PrimType_FullConnection>;
#else
  constexpr bool kSkipsZeros = false;
#endif
  Kernels kernels{MakeFloatKernels(), NNACL_NAME_OF(NNACL_TIER)};
#if defined(NNACL_MICRO)
  kernels.int8_scratch_per_depth = kScratchOfPackedRows;
#elif defined(NNACL_SIMD_HAS_INT8_MATRICES)
  kernels.int8_scratch_per_depth = kScratchOfMatrices;
#else
  kernels.int8_scratch_per_depth = kScratchOfOffsets;
#endif
#define FLOAT_KERNEL(Name, is_kept, ...)
#define WIDE_KERNEL(Name, is_kept, ...)
#define SHARED_KERNEL(Name, is_kept, ...) \
  if constexpr (is_kept) kernels.Name = Name;
#define DOT_KERNEL(Name, is_kept, ...) \
  if constexpr (is_kept) kernels.Name = Name;
#include "nnacl/kernels/table.inc"
#ifdef __ARM_FEATURE_FP16_VECTOR_ARITHMETIC
  if constexpr (Enabled(Variant::kHalves)) kernels.float16 = &fp16::kKernels;
#endif
  return kernels;
}
#endif

}  // namespace

#if defined(NNACL_STANDALONE)
constexpr Kernels kKernels = MakeKernels();
#elif defined(NNACL_FLOAT16)
extern constinit const FloatKernels<Float16> kKernels = MakeFloatKernels();
#else
extern constinit const Kernels kKernels = MakeKernels();
#endif

}  // namespace NNACL_TIER
}  // namespace nnacl
