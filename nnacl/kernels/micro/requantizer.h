// Turns a microcontroller's sums into results, with the bits that nnacl/ops/quantized/integer_layers.h defines.
#ifndef NNACL_KERNELS_MICRO_REQUANTIZER_H_
#define NNACL_KERNELS_MICRO_REQUANTIZER_H_

#include "nnacl/kernels/tier.h"
#include "nnacl/simd/micro.h"

namespace nnacl::NNACL_TIER {

// Rows of kPanel sums, or one longer row, and the results that they are for.
struct SumsBlock {
  const int32_t* data;
  int row, rows, column, columns;
};

class Requantizer {
 public:
  // Each sum first gains `factor` times its column's entry in `corrections`, which start at the first result.
  Requantizer(const Rescale& rescale, const Results& y, const int32_t* corrections = nullptr, int32_t factor = 0);

  void Write(const SumsBlock& sums) const;

 private:
  // Of the first columns, which fill whole vectors.
  template <bool kAdds, bool kOneRow>
  void WriteBytes(const SumsBlock& sums, int columns) const;
  void WriteBytesInFixedPoint(const SumsBlock& sums) const;
  void WriteSlowly(const SumsBlock& sums) const;
  // Before the activation.
  float RealOf(int32_t sum, int column, int at) const;
  int32_t CorrectionOf(int column) const {
    return factor_ == 0 ? 0 : static_cast<int32_t>(static_cast<uint32_t>(corrections_[column]) * factor_);
  }

  const Rescale& rescale_;
  void* y_;
  Results::Type type_;
  int stride_;
  const int32_t* corrections_;
  int32_t factor_;
  // Rounding is monotonic, so it may come before a clamp.
  int32_t low_, high_, lowest_step_, highest_step_;
  bool has_steps_;
};

}  // namespace nnacl::NNACL_TIER

#endif  // NNACL_KERNELS_MICRO_REQUANTIZER_H_
