// Which layers take the sparse GEMM. Its bits differ, so only the whole layer decides, and neither a task nor the data.
#ifndef RUNTIME_PROVIDERS_NATIVE_GEMM_SPARSITY_H_
#define RUNTIME_PROVIDERS_NATIVE_GEMM_SPARSITY_H_

#include "nnacl/ops/nn/linear.h"
#include "runtime/providers/native/epilogue.h"
#include "runtime/providers/native/geometry.h"

namespace linnet::native::inline LINNET_ELEMENT {

// As a share of the ordinary GEMM's, fitted to the later layers of trained networks. The padding is skipped too.
inline double SparseTime(const Geometry& geometry) { return 0.65 * ShareInside(geometry); }

inline bool SkipsZeros(const Step& step, const Geometry& geometry, const Target& target) {
  if (!nnacl::kHasSparseGemm || kElementType != DataType_Float32 || target.is_standalone || target.saves_memory)
    return false;
  if (target.has_only_in_order_cores || (nnacl::kSparseTakesWholePanels && geometry.out_channels % kPanelWidth != 0))
    return false;
  // It reads a copy with all the padding, which a wide dilation would make many times the size of the image.
  const auto growth = [](const WindowAxis& axis) {
    return static_cast<double>(InputsUnder(axis, axis.output)) / static_cast<double>(axis.input);
  };
  if (growth(geometry.y) * growth(geometry.x) > 2) return false;
  // With fewer, finding the zeros takes as long as multiplying them.
  constexpr int64_t kMinChannels = 48, kMinFilters = 48, kMinPixels = 16;
  constexpr double kMinFlops = 2e6;
  return target.kernels->SparseGemm && step.call().Get(nnacl::kSparseInput) && !NeedsGemm(step) &&
         geometry.groups == 1 && geometry.strides.channel == 1 && geometry.in_channels >= kMinChannels &&
         geometry.out_channels >= kMinFilters && geometry.batch * geometry.pixels() >= kMinPixels &&
         DirectFlops(geometry) >= kMinFlops;
}

}  // namespace linnet::native::inline LINNET_ELEMENT

#endif  // RUNTIME_PROVIDERS_NATIVE_GEMM_SPARSITY_H_
