// What passes ask about the windows of convolutions and pools.
#ifndef CONVERTER_PASSES_WINDOWS_H_
#define CONVERTER_PASSES_WINDOWS_H_

#include "converter/ir/graph.h"
#include "nnacl/ops/nn/window.h"

namespace linnet::converter {

// A list of a convolution or a pool, with `size` times `fallback` in place of an empty one.
Integers WindowList(const Node& node, const nnacl::Ints& list, int size, int64_t fallback);

// Whether it is a convolution, with no groups and no residual, that maps each pixel to one pixel.
bool IsPointwise(const Node& node);

}  // namespace linnet::converter

#endif  // CONVERTER_PASSES_WINDOWS_H_
