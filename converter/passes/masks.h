// What passes ask about attentions and their masks.
#ifndef CONVERTER_PASSES_MASKS_H_
#define CONVERTER_PASSES_MASKS_H_

#include "converter/ir/graph.h"

namespace linnet::converter {

// The fused attentions of the graph itself.
std::vector<Node*> AttentionsOf(Graph& graph);

// Whether a constant mask [..., queries, keys] is at most `hidden` for the keys in each query's future, and otherwise
// 0.
bool HidesJustFuture(const Value& mask, double hidden);

}  // namespace linnet::converter

#endif  // CONVERTER_PASSES_MASKS_H_
