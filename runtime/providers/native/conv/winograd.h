// Plans convolutions with fewer multiplications, by Winograd's method.
#ifndef RUNTIME_PROVIDERS_NATIVE_CONV_WINOGRAD_H_
#define RUNTIME_PROVIDERS_NATIVE_CONV_WINOGRAD_H_

#include "runtime/providers/native/geometry.h"

namespace linnet::native::inline LINNET_ELEMENT {

// Whether that much work for one image is clearly less than that of a plain convolution, which takes that share
// of the ordinary GEMM's time.
bool PaysOverDirect(double work, double direct_time, const Geometry& geometry, const Target& target);

// 3 x 3 windows over images take a quarter.
bool FitsWinograd(const Geometry& geometry);

// Whether it fits, and its transforms cost less than they save.
bool PaysToUseWinograd(const Step& step, const Geometry& geometry, const Target& target);

// The pixels of the input are evenly spaced.
std::unique_ptr<Kernel> MakeWinograd(const Step& step, const Geometry& geometry, const Target& target);

// Windows over sequences, of any size, stride and dilation, take down to a half.
bool FitsWinograd1d(const Geometry& geometry);
bool PaysToUseWinograd1d(const Geometry& geometry, const Target& target);
std::unique_ptr<Kernel> MakeWinograd1d(const Step& step, const Geometry& geometry, const Target& target);

}  // namespace linnet::native::inline LINNET_ELEMENT

#endif  // RUNTIME_PROVIDERS_NATIVE_CONV_WINOGRAD_H_
