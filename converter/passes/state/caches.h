// What only a decoder with a KV cache needs.
#ifndef CONVERTER_PASSES_STATE_CACHES_H_
#define CONVERTER_PASSES_STATE_CACHES_H_

#include "converter/passes/state/state.h"

namespace linnet::converter {

// Drops each mask that follows from sizes alone, and that hides nothing or just the future for up to `context` keys.
void DropPlainMasks(Graph& graph, int64_t context);

// Keeps the caches that only attention reads in the type that the options ask for. It comes just before KeepState, and
// adds the pairs of any scales.
void NarrowCaches(Model& model, std::vector<StatePair>& pairs, CacheType type, bool is_required);

}  // namespace linnet::converter

#endif  // CONVERTER_PASSES_STATE_CACHES_H_
