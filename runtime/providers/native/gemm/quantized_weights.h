// Weight-only quantised weights, as the microkernels take them.
#ifndef RUNTIME_PROVIDERS_NATIVE_GEMM_QUANTIZED_WEIGHTS_H_
#define RUNTIME_PROVIDERS_NATIVE_GEMM_QUANTIZED_WEIGHTS_H_

#include "nnacl/ops/quantized/weight_only.h"
#include "runtime/providers/native/driven.h"

namespace linnet::native::inline LINNET_ELEMENT {

inline bool IsAllInPanels(const nnacl::QuantizedWeights& weights) {
  return std::ranges::all_of(std::array{&weights.codes, weights.scales, weights.zero_points},
                             [](const Tensor* part) { return !part || part->format_ == Format_Panels; });
}

// Adds the three operands that drivers::WithAddresses reads.
inline nnacl::QuantizedPanels AddWeights(DrivenKernel& kernel, const nnacl::QuantizedWeights& weights,
                                         bool narrow_weights = false) {
  using Type = nnacl::QuantizedPanels::Type;
  const auto stride = [](const Tensor* part) { return part ? nnacl::PanelBytes(*part) : 0; };
  const auto& [codes, scales, zero_points, depth, block_size, zero_point] = weights;
  kernel.AddOperands({&codes, scales, zero_points});
  return {.type = codes.dtype() == DataType_Float16    ? Type::kFloat16
                  : codes.dtype() == DataType_BFloat16 ? Type::kBFloat16
                  : codes.dtype() == DataType_UInt8    ? Type::kInt8
                                                       : Type::kInt4,
          .code_stride = stride(&codes),
          .scale_stride = stride(scales),
          .zero_point_stride = stride(zero_points),
          .has_float16_scales = scales && scales->dtype() == DataType_Float16,
          .narrow_weights = narrow_weights,
          .zero_point = zero_point,
          .depth = depth,
          .block_size = block_size};
}

}  // namespace linnet::native::inline LINNET_ELEMENT

#endif  // RUNTIME_PROVIDERS_NATIVE_GEMM_QUANTIZED_WEIGHTS_H_
