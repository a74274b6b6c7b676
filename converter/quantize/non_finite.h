// Bytes with a calibrated range hold neither NaN nor inf, so those have to reach the outputs by another way.
#ifndef CONVERTER_QUANTIZE_NON_FINITE_H_
#define CONVERTER_QUANTIZE_NON_FINITE_H_

#include <set>

#include "converter/ir/graph.h"

namespace linnet::converter {

// Nodes, each with the index of an input that is about to be rounded to such bytes.
using RoundedOperands = std::set<std::pair<const Node*, size_t>>;

// Sums each tensor through which a float input first meets such a rounding. If that sum is not finite, the float
// outputs that depend on the tensor become NaN; in a batch, only that row of them. It builds at the cursor.
void PropagateNonFinite(Graph& graph, const RoundedOperands& rounded);

}  // namespace linnet::converter

#endif  // CONVERTER_QUANTIZE_NON_FINITE_H_
