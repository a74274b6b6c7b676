// The attributes of Quantize and Dequantize.
#ifndef NNACL_OPS_QUANTIZED_QUANTIZE_H_
#define NNACL_OPS_QUANTIZED_QUANTIZE_H_

#include "nnacl/ops/common/attributes.h"
#include "nnacl/ops/math/cast.h"

namespace nnacl {

// With 0, there is one scale, or a vector of one for each index of kAxis. Otherwise the scales have the shape of the
// data, except that each covers this many indices of that axis.
inline constexpr Int kScaleBlock{"block_size", 0};

}  // namespace nnacl

#endif  // NNACL_OPS_QUANTIZED_QUANTIZE_H_
