// Plans the convolutions, pools and fully connected steps on bytes.
#ifndef RUNTIME_PROVIDERS_NATIVE_INT8_LAYER_H_
#define RUNTIME_PROVIDERS_NATIVE_INT8_LAYER_H_

#include "nnacl/drivers/int8_gemm.h"
#include "nnacl/drivers/int8_window.h"
#include "runtime/providers/native/conv/bands.h"

namespace linnet::native::inline LINNET_ELEMENT {

double WorkOfInt8Layer(const Step& step, const Geometry& geometry, bool multiplies);

// Adds the operands, and cuts the output into bands.
drivers::Int8Layer AddInt8Layer(DrivenKernel& kernel, const Step& step, const Geometry& geometry, bool multiplies,
                                const Target& target);

// Returns where that many bytes start in the scratch memory of each thread.
inline int64_t ReserveBytes(NativeKernel& kernel, int64_t bytes) {
  return kernel.Reserve(CeilDiv(bytes, kElementSize)) * kElementSize;
}

// Any convolution, and fully connected layers.
std::unique_ptr<Driven<drivers::Int8Gemm>> MakeInt8Gemm(const Step& step, const Geometry& geometry,
                                                        const Target& target);

// Maximum pools, and convolutions whose groups are narrower than a vector. The channels of the input are neighbours.
std::unique_ptr<Driven<drivers::Int8Window>> MakeInt8Window(const Step& step, const Geometry& geometry,
                                                            const Target& target);

// Several layers from ChooseChain, on one image.
std::unique_ptr<Kernel> MakeInt8Chain(Layers layers, const Target& target);

}  // namespace linnet::native::inline LINNET_ELEMENT

#endif  // RUNTIME_PROVIDERS_NATIVE_INT8_LAYER_H_
