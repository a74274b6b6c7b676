// Plans layers that run depth-first, as nnacl/drivers/chain.h describes.
#ifndef RUNTIME_PROVIDERS_NATIVE_CONV_CHAIN_H_
#define RUNTIME_PROVIDERS_NATIVE_CONV_CHAIN_H_

#include "nnacl/drivers/chain.h"
#include "runtime/providers/native/conv/bands.h"

namespace linnet::native::inline LINNET_ELEMENT {

// One layer, or several from ChooseChain.
std::unique_ptr<Kernel> MakeChain(Layers layers, const Target& target);

}  // namespace linnet::native::inline LINNET_ELEMENT

#endif  // RUNTIME_PROVIDERS_NATIVE_CONV_CHAIN_H_
