// Tells a cropped build which optional parts of its kernels to keep.
#ifndef RUNTIME_PROVIDERS_NATIVE_VARIANTS_H_
#define RUNTIME_PROVIDERS_NATIVE_VARIANTS_H_

#include <vector>

#include "runtime/model/model.h"

namespace linnet::native {

// The names of those nnacl::Variant that a node may take, at some size of its input.
std::vector<const char*> VariantsOf(const Graph& graph, const Node& node);

}  // namespace linnet::native

#endif  // RUNTIME_PROVIDERS_NATIVE_VARIANTS_H_
