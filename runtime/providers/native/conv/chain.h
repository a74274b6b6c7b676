// Plans layers that run depth-first, as nnacl/drivers/chain.h describes.
#ifndef RUNTIME_PROVIDERS_NATIVE_CONV_CHAIN_H_
#define RUNTIME_PROVIDERS_NATIVE_CONV_CHAIN_H_

#include "nnacl/drivers/chain.h"
#include "runtime/providers/native/conv/layer.h"

namespace linnet::native::inline LINNET_ELEMENT {

using Layers = std::span<const Layer>;

// Whether these layers, each of which feeds only the next, run better as a chain than one by one.
bool ChainsWell(Layers layers, const Target& target);

// One layer, or several that chain well.
std::unique_ptr<Kernel> MakeChain(Layers layers, const Target& target);

}  // namespace linnet::native::inline LINNET_ELEMENT

#endif  // RUNTIME_PROVIDERS_NATIVE_CONV_CHAIN_H_
