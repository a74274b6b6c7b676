// The rewrites between the import and the file.
#ifndef CONVERTER_PASSES_PASSES_H_
#define CONVERTER_PASSES_PASSES_H_

#include "converter/graph/graph.h"

namespace linnet::converter {

struct Pass {
  std::string_view name;
  // It replaces values with ReplaceUses, and never changes what a value means.
  void (*run)(Graph& graph);
};

// What a conversion runs, in order.
std::span<const Pass> Pipeline();

// Runs a pass, and removes what it leaves dead. A failure names the pass.
void RunPass(const Pass& pass, Graph& graph);

// Removes the nodes that neither an output nor an Assert depends on.
void RemoveDeadCode(Graph& graph);
// Makes constants of the targets of Reshapes where that is exact, and reads shape tensors straight from their sizes.
void SimplifyShapes(Graph& graph);
// Folds nodes whose inputs have become constants, and merges equal constants and equal nodes.
void MergeDuplicates(Graph& graph);
// Puts float32 weights in panels. No other pass can read them afterwards.
void PackWeights(Graph& graph);

}  // namespace linnet::converter

#endif  // CONVERTER_PASSES_PASSES_H_
