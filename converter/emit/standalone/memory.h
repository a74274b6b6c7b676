// The searches for the smallest arena, in the order in which they run. Each gives the same result every time.
#ifndef CONVERTER_EMIT_STANDALONE_MEMORY_H_
#define CONVERTER_EMIT_STANDALONE_MEMORY_H_

#include "converter/emit/standalone/program.h"

namespace linnet::standalone {

// Reorders the calls between branches and loops, where that leaves at most `share` of the peak.
void OrderForLeastMemory(Program& program, double share);

// Runs some layers in strips, as few as give the lowest peak, and notes which outputs may lie over their inputs.
void UseStripsAndOverlaps(Program& program);

// `effort` bounds the search, in comparisons of two blocks.
void PlaceBuffers(Program& program, size_t alignment, int64_t effort);

}  // namespace linnet::standalone

#endif  // CONVERTER_EMIT_STANDALONE_MEMORY_H_
