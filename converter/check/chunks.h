// Lets the cached half of a pair of decoders read several tokens at once, where that gives what reading them one by one
// does.
#ifndef CONVERTER_CHECK_CHUNKS_H_
#define CONVERTER_CHECK_CHUNKS_H_

#include "converter/passes/state/state.h"

namespace linnet::converter {

// Makes its attention causal. If it is still wrong for several tokens, its inputs are declared to hold one.
void AllowChunks(Model& model, const std::vector<StatePair>& caches);

}  // namespace linnet::converter

#endif  // CONVERTER_CHECK_CHUNKS_H_
