// Checks that the parts of a model fit together, so that nothing after the loader needs to.
#ifndef RUNTIME_MODEL_CHECK_H_
#define RUNTIME_MODEL_CHECK_H_

#include "runtime/model/model.h"

namespace linnet {

// Every index is in range, every value is written once and before it is read, and every node fits its declaration.
Status CheckGraph(const Graph& graph);

// Only kernels make and take other formats.
Status CheckPlain(const Graph& graph, std::span<const int32_t> values);

// The bodies form a tree of bounded depth, and each fits the node that runs it. Returns that depth.
Result<size_t> CheckBodies(std::span<const Graph> graphs);

// Checks that the variables are the last inputs of the main graph, and that its last outputs have their types.
Result<size_t> CountVariables(std::span<const Graph> graphs);
// The same for the inputs with defaults, which come just before those.
Result<size_t> CountDefaults(std::span<const Graph> graphs, size_t variables);

// After CheckBodies: checks that each Append makes the next value of a variable, in the main graph or in a branch of
// one of its Ifs, and notes its axis there.
Status FindGrowingVariables(std::span<Graph> graphs, size_t variables);

}  // namespace linnet

#endif  // RUNTIME_MODEL_CHECK_H_
