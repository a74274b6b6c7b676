// Weights [N, K...] that are stored in fewer bits than they are computed in. They are 16-bit floats, or codes for
//   (code - zero_points[n, k / block_size]) * scales[n, k / block_size]
// A block size of 0 means a whole row, and without zero points the attribute zero_point serves for all.
// Floats may have scales too, and have no zero points.
#ifndef NNACL_OPS_QUANTIZED_WEIGHT_ONLY_H_
#define NNACL_OPS_QUANTIZED_WEIGHT_ONLY_H_

#include "nnacl/core/panels.h"
#include "nnacl/ops/quantized/integer_layers.h"
#include "nnacl/ops/quantized/quantize.h"

namespace nnacl {

struct QuantizedWeights {
  // Of WidenPanels, GatherWidened or BlockedFullConnection.
  explicit QuantizedWeights(const Call& call);

  int ZeroPoint(int64_t n, int64_t block) const {
    return zero_points ? MatrixReader(*zero_points).Code(n, block) : zero_point;
  }
  // Writes the elements of row `n`, `stride` apart.
  void Dequantize(int64_t n, float* row, int64_t stride) const;

  const Tensor& codes;
  const Tensor *scales, *zero_points;
  int64_t depth, block_size;
  int zero_point;
};

}  // namespace nnacl

#endif  // NNACL_OPS_QUANTIZED_WEIGHT_ONLY_H_
