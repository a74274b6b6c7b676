// Runs layers depth-first: each hands its rows to the next through a small ring, so a large tensor between two of them
// never exists, and its rows never leave L2.
#ifndef RUNTIME_PROVIDERS_NATIVE_CONV_CHAIN_H_
#define RUNTIME_PROVIDERS_NATIVE_CONV_CHAIN_H_

#include "runtime/providers/native/conv/layer.h"

namespace linnet::native::inline LINNET_ELEMENT {

inline constexpr size_t kMaxChainLength = 16;

using Layers = std::span<const std::unique_ptr<Layer>>;

// Whether these layers, each of which feeds only the next, run better as a chain than one by one.
bool ChainsWell(Layers layers, const Target& target);

// One layer, or several that chain well.
std::unique_ptr<Kernel> MakeChain(std::vector<std::unique_ptr<Layer>> layers, const Target& target);

}  // namespace linnet::native::inline LINNET_ELEMENT

#endif  // RUNTIME_PROVIDERS_NATIVE_CONV_CHAIN_H_
