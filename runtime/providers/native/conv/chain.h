// Plans layers that run depth-first, as nnacl/drivers/chain.h describes.
#ifndef RUNTIME_PROVIDERS_NATIVE_CONV_CHAIN_H_
#define RUNTIME_PROVIDERS_NATIVE_CONV_CHAIN_H_

#include "nnacl/drivers/chain.h"
#include "runtime/providers/native/conv/bands.h"

namespace linnet::native::inline LINNET_ELEMENT {

// One layer, or several from ChooseChain.
std::unique_ptr<Driven<drivers::Chain>> MakeChain(Layers layers, const Target& target);

// A convolution or a pool on its own, with the rows of its images as they are. Null if the step is no layer.
std::unique_ptr<Driven<drivers::Chain>> MakeSingleLayer(const Step& step, const Target& target);

}  // namespace linnet::native::inline LINNET_ELEMENT

#endif  // RUNTIME_PROVIDERS_NATIVE_CONV_CHAIN_H_
