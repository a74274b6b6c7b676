// 3 x 3 convolutions with a quarter of the multiplications. Nothing is stored for it: the weights are transformed block
// by block in each run, straight from the file, so it costs neither memory nor time at load.
#ifndef RUNTIME_NATIVE_WINOGRAD_H_
#define RUNTIME_NATIVE_WINOGRAD_H_

#include "runtime/native/geometry.h"

namespace linnet::native {

bool FitsWinograd(const Geometry& geometry);

// Whether it fits, and its transforms cost less than they save.
bool PaysToUseWinograd(const Geometry& geometry, const Target& target);

// The input is contiguous.
std::unique_ptr<Kernel> MakeWinograd(const Step& step, const Geometry& geometry, const Target& target);

}  // namespace linnet::native

#endif  // RUNTIME_NATIVE_WINOGRAD_H_
