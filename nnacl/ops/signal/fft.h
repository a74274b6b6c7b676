// The fast Fourier transform, in scratch memory.
#ifndef NNACL_OPS_SIGNAL_FFT_H_
#define NNACL_OPS_SIGNAL_FFT_H_

#include <complex>

#include "nnacl/core/call.h"

namespace nnacl {

using Complex = std::complex<double>;

// The forward transform of any length in O(n log n). A length that is no power of two becomes a convolution with a
// chirp, of a length that is one (Bluestein's algorithm).
class Fft {
 public:
  // Roughly, for each number of a transform.
  static constexpr int64_t kOperationsEach = 64;

  // In a rule. The length is from 1 to kMaxElements.
  static Status Reserve(const Call& call, int64_t length);
  // In the kernel.
  Fft(const Call& call, int64_t length);

  // The signal before Transform, and the spectrum after it, unless the run is stopped.
  Complex& operator[](int64_t k) const { return data_[k]; }
  void Transform() const;

 private:
  void Radix2(Complex* x) const;

  const Call& call_;
  int64_t length_, padded_;
  Complex *data_, *filter_, *roots_, *chirp_;
};

}  // namespace nnacl

#endif  // NNACL_OPS_SIGNAL_FFT_H_
