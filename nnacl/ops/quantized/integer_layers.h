// The operands and attributes of the layers that compute on bytes. Their sums are exact, and each later step is one
// float32 operation, so that every kernel gives the same bits:
//   v = sum * (scale[n] * x_scale) + bias[n]
//   v = round(clamp(v, lowest_step, highest_step)) * step      if step is set
//   v = v + (residual - residual_zero_point) * residual_scale  or v + residual, for a float32 one
//   y = activation(v)                                          for float32
//   y = round(activation(v)) + zero_point, saturated           for uint8, whose activation can only be a clamp
// An int32 result is the sum itself.
#ifndef NNACL_OPS_QUANTIZED_INTEGER_LAYERS_H_
#define NNACL_OPS_QUANTIZED_INTEGER_LAYERS_H_

#include "nnacl/kernels/integers.h"
#include "nnacl/ops/math/activation.h"
#include "nnacl/ops/math/cast.h"

namespace nnacl {

// The first four are those of the float layers.
enum IntegerOperand : size_t { kScaleOperand = 4, kInputScaleOperand, kInputZeroOperand, kWeightZeroOperand };

inline constexpr Int kZeroPoint{"zero_point", 0};
inline constexpr Float kResidualScale{"residual_scale", 1};
inline constexpr Int kResidualZeroPoint{"residual_zero_point", 0};
// A source model may round a layer's result before it adds the residual.
inline constexpr Float kStep{"step", 0};
inline constexpr Int kLowestStep{"lowest_step", 0};
inline constexpr Int kHighestStep{"highest_step", 0};
// Promises that no two products can overflow 16 bits: int8 weights lie within -64 to 64, and uint8 ones up to 128.
inline constexpr Flag kNarrowWeights{"narrow_weights", false};
// Of QuantizedAdd's first operand. Its second is a residual.
inline constexpr Float kInputScale{"x_scale", 1};
inline constexpr Int kInputZeroPoint{"x_zero_point", 0};

// The steps above, from a node's attributes. Its pointers are null.
Rescale RescaleOf(const Call& call);

// Completes that from the inputs of a layer, as they are in this run.
void ReadOperands(const Call& call, Rescale& rescale);

}  // namespace nnacl

#endif  // NNACL_OPS_QUANTIZED_INTEGER_LAYERS_H_
