// What the files of one tier's microkernels share.
#ifndef NNACL_KERNELS_TIER_H_
#define NNACL_KERNELS_TIER_H_

#include <type_traits>

#include "nnacl/core/crop.h"
#include "nnacl/kernels/kernels.h"
#include "nnacl/simd/simd.h"

// A tier that only adds instructions for products compiles just the kernels in products/, and shares the rest with the
// tier that it builds on.
#define NNACL_DECLARE(member, Name)                      \
  namespace nnacl::NNACL_BASE_TIER {                     \
  std::remove_pointer_t<decltype(Kernels::member)> Name; \
  }                                                      \
  namespace nnacl::NNACL_TIER {                          \
  using NNACL_BASE_TIER::Name;                           \
  }                                                      \
  static_assert(true)
NNACL_DECLARE(gemm, Gemm);
NNACL_DECLARE(window, DepthwiseOrPool);
NNACL_DECLARE(winograd_weights, WinogradWeights);
NNACL_DECLARE(winograd_products, WinogradFusedGemm);
NNACL_DECLARE(winograd_input, WinogradInput);
NNACL_DECLARE(winograd_output, WinogradOutput);
NNACL_DECLARE(winograd_line_weights, Winograd1dWeights);
NNACL_DECLARE(winograd_line_input, Winograd1dInput);
NNACL_DECLARE(winograd_line_output, Winograd1dOutput);
NNACL_DECLARE(row_peaks, MaxMagnitudeOfEachRow);
NNACL_DECLARE(magnitudes, FindMagnitudes);
NNACL_DECLARE(map, Map);
NNACL_DECLARE(activate, Activate);
NNACL_DECLARE(copy, Copy);
NNACL_DECLARE(interpolate, Interpolate);
NNACL_DECLARE(reduce_each_row, ReduceEachRow);
NNACL_DECLARE(reduce_each_column, ReduceEachColumn);
NNACL_DECLARE(softmax, Softmax);
NNACL_DECLARE(weigh_scores, OnlineSoftmax);
NNACL_DECLARE(cap_scores, CapScores);
NNACL_DECLARE(normalize, Normalize);
NNACL_DECLARE(reduce_flags, ReduceFlags);
NNACL_DECLARE(invert_flags, InvertFlags);
NNACL_DECLARE(burn_flops, BurnFlops);
NNACL_DECLARE(lstm_step, LstmStep);
NNACL_DECLARE(gru_step, GruStep);
NNACL_DECLARE(byte_slide, Int8DepthwiseOrPool);
NNACL_DECLARE(add_bytes, Int8Add);
NNACL_DECLARE(look_up, LookUp);
NNACL_DECLARE(quantize, Quantize);
NNACL_DECLARE(dequantize, Dequantize);
NNACL_DECLARE(widen, DequantizePanel);
NNACL_DECLARE(round_rows, QuantizeRows);
NNACL_DECLARE(activation_gradient, ActivationGradient);
NNACL_DECLARE(add_column_products, AddColumnProducts);
NNACL_DECLARE(pass_to_peaks, MaxPoolGradient);
NNACL_DECLARE(winograd_output_gradient, WinogradOutputGradient);
NNACL_DECLARE(winograd_weight_gradient, WinogradWeightGradient);
NNACL_DECLARE(update, UpdateWeights);
#undef NNACL_DECLARE

namespace nnacl::NNACL_TIER {

std::remove_pointer_t<decltype(Kernels::integer_gemm)> Int8Gemm;
std::remove_pointer_t<decltype(Kernels::blocked_gemm)> BlockedGemm;
std::remove_pointer_t<decltype(Kernels::half_gemm)> MultiplyInHalves;
std::remove_pointer_t<decltype(Kernels::half_slide)> SlideInHalves;

// The width of a panel of weights.
inline constexpr int kPanel = 16;
inline constexpr int64_t kPanelRowBytes = kPanel * sizeof(float);

// Each tile takes six accumulators, so there are as many as the GEMM tile has vectors.
inline constexpr int kWinogradGroup = kTileVectors;

// Where a column's weights start.
inline const float* ColumnOf(const Panels& panels, uint64_t column) {
  column += panels.first_column;
  return panels.data + column / kPanel * panels.panel_stride + column % kPanel;
}

// A clamp is applied in registers. Any other activation runs over the results while they are still in L1, so that no
// tile has to hold the code of them all.
inline bool IsClamp(const Activation& activation) { return activation.kind == ActivationKind::kClamp; }
// For loops that clamp in any case, rather than branch.
struct Bounds {
  explicit Bounds(const Activation& activation)
      : low(Splat(IsClamp(activation) ? activation.alpha : -kInfinity)),
        high(Splat(IsClamp(activation) ? activation.beta : kInfinity)) {}
  Vec Apply(Vec x) const { return Clamp(x, low, high); }
  Vec low, high;
};
inline bool RunsAfterwards(const Activation& activation) { return activation.kind > ActivationKind::kClamp; }
inline void ActivateAfterwards(const Activation& activation, const Block& y) {
  if (RunsAfterwards(activation)) Activate(activation, {y.data, y.row_stride}, y);
}

}  // namespace nnacl::NNACL_TIER

#endif  // NNACL_KERNELS_TIER_H_
