// The attributes of Dft and Rfft.
#ifndef NNACL_OPS_SIGNAL_DFT_H_
#define NNACL_OPS_SIGNAL_DFT_H_

#include <cmath>
#include <limits>

#include "nnacl/core/call.h"

namespace nnacl {

inline constexpr Flag kInverse{"inverse", false};
// The signal is real, so its spectrum has only the first length / 2 + 1 frequencies.
inline constexpr Flag kOneSided{"one_sided", false};
inline constexpr Int kFftLength{"fft_length", kRequired};

Status ReadDftAxisAndLength(const Call& call, int& axis, int64_t& length);

// The first and the middle bin of a real signal are real. Unless the length is a power of two, rounding leaves them an
// imaginary part, whose sign would flip a negative bin's phase between pi and -pi from frame to frame. Vocoders are
// trained on pi, which exported atan2 gives only above zero, so that part is made positive, and far below one ULP.
bool SettlesRealBins(const Call& call, int64_t length);
template <typename T>
T SettledImaginaryPart(T real) {
  return std::abs(real) * std::numeric_limits<T>::epsilon() * std::numeric_limits<T>::epsilon();
}

// Such a transform's sums may also cancel exactly, as those of a steady signal do, and exported atan2 makes NaN of 0 /
// 0. So a bin of zero gets the phase 0, by this real part. `largest` is the largest part of any bin.
template <typename T>
T SettledZero(T largest) {
  return std::isfinite(largest) ? SettledImaginaryPart(largest) : 0;
}

}  // namespace nnacl

#endif  // NNACL_OPS_SIGNAL_DFT_H_
