// What the microkernels on weight-only quantised weights share.
#ifndef NNACL_KERNELS_BLOCKED_DEQUANTIZE_H_
#define NNACL_KERNELS_BLOCKED_DEQUANTIZE_H_

#include "nnacl/kernels/tier.h"
#include "nnacl/simd/int8.h"

namespace nnacl::NNACL_TIER {

inline constexpr int kVectorsPerPanel = kPanel / kLanes;

// Of one panel. Each function gives vector `v` of a block.
class BlockParameters {
 public:
  BlockParameters(const QuantizedPanels& weights, int64_t panel)
      : scales_(weights.scales + panel * weights.scale_stride),
        zero_points_(weights.zero_points ? weights.zero_points + panel * weights.zero_point_stride : nullptr),
        zero_point_(weights.zero_point),
        has_float16_scales_(weights.has_float16_scales) {}

  Vec Scale(int64_t block, int v) const {
    const int64_t index = block * kPanel + v * kLanes;
    return has_float16_scales_ ? LoadFloat16(scales_ + 2 * index)
                               : Load(reinterpret_cast<const float*>(scales_) + index);
  }
  Bits ZeroPoint(uint64_t block, int v) const {
    if (!zero_points_) return SplatBits(zero_point_);
    return UnsignedByte(LoadBits(zero_points_ + block / 4 * kPanelRowBytes + v * sizeof(Bits)), block % 4);
  }

 private:
  const uint8_t *scales_, *zero_points_;
  int32_t zero_point_;
  bool has_float16_scales_;
};

// Weights are read once and in order. A core's own prefetcher stops at each page, and so leaves a third of the memory's
// speed unused. g++ drops the call of a function that only prefetches, unless it has inlined it first.
NNACL_INLINE void FetchAhead(const uint8_t* weights) {
  constexpr uintptr_t kDistance = 2048;
  __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(weights) + kDistance));
}

// Writes one row of a panel's sums, with all of the epilogue but an activation that runs afterwards.
NNACL_INLINE void FinishPanel(const float* sums, const Epilogue& epilogue, const Block& c, int64_t row, int64_t left) {
  const Bounds bounds(epilogue.activation);
  ForEachVector(Min(kPanel, c.columns - left), [&](int64_t i, auto part) {
    Vec value = Load(sums + i);
    if (epilogue.bias) value += Load(epilogue.bias + left + i, part);
    if (epilogue.residual.data)
      value += Load(epilogue.residual.data + row * epilogue.residual.row_stride + left + i, part);
    Store(c.data + row * c.row_stride + left + i, bounds.Apply(value), part);
  });
}

}  // namespace nnacl::NNACL_TIER

#endif  // NNACL_KERNELS_BLOCKED_DEQUANTIZE_H_
