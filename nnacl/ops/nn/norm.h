// The attributes of the normalisations.
#ifndef NNACL_OPS_NN_NORM_H_
#define NNACL_OPS_NN_NORM_H_

#include "nnacl/ops/common/attributes.h"

namespace nnacl {

// LRN: y = x / (bias + gain * the mean of x^2 over `size` neighbouring channels)^power
inline constexpr Int kLrnSize{"size", kRequired};
inline constexpr Float kLrnBias{"bias", kRequired};
inline constexpr Float kLrnGain{"gain", kRequired};
inline constexpr Float kLrnPower{"power", kRequired};

}  // namespace nnacl

#endif  // NNACL_OPS_NN_NORM_H_
