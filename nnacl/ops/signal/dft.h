// The attributes of Dft and Rfft.
#ifndef NNACL_OPS_SIGNAL_DFT_H_
#define NNACL_OPS_SIGNAL_DFT_H_

#include "nnacl/core/attribute.h"

namespace nnacl {

inline constexpr Flag kInverse{"inverse", false};
// The signal is real, so its spectrum has only the first length / 2 + 1 frequencies.
inline constexpr Flag kOneSided{"one_sided", false};
inline constexpr Int kFftLength{"fft_length", kRequired};

}  // namespace nnacl

#endif  // NNACL_OPS_SIGNAL_DFT_H_
