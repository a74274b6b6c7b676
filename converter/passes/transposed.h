// Transposed convolutions as other layers. Each function gives nothing for a node that it does not fit.
#ifndef CONVERTER_PASSES_TRANSPOSED_H_
#define CONVERTER_PASSES_TRANSPOSED_H_

#include "converter/ir/graph.h"

namespace linnet::converter {

// With a stride of 1 it is a convolution with the kernel reversed.
Value TransposedConvAsConv(const Node& node);

// With larger strides, the outputs at each place within a stride are such a convolution, with some of the taps.
Value TransposedConvAsPhases(const Node& node);

// One product with all taps at once, whose patches are then added up. It takes few filters and odd windows too.
Value TransposedConvAsProduct(const Node& node);

}  // namespace linnet::converter

#endif  // CONVERTER_PASSES_TRANSPOSED_H_
