// The rewrites between the import and the file.
#ifndef CONVERTER_PASSES_PASSES_H_
#define CONVERTER_PASSES_PASSES_H_

#include "converter/ir/graph.h"

namespace linnet::converter {

struct Pass {
  std::string_view name;
  // It replaces values with ReplaceUses, and never changes what a value means.
  void (*run)(Graph& graph);
  // Whether it must wait until the quantiser has chosen the weights' formats. From the first such pass on, all store
  // weights.
  bool follows_quantizer = false;
};

// What a conversion runs, in order.
std::span<const Pass> Pipeline();

// The last of those. A graph from before them has its weights as constants.
std::span<const Pass> StoringPasses();

// For a graph that has been through all but those, and has then had nodes added.
std::span<const Pass> TidyingPasses();

// Runs a pass, and removes what it leaves dead. A failure names the pass.
void RunPass(const Pass& pass, Graph& graph);

// Runs passes on one graph, but leaves out any that has found nothing to do, with no change to the graph since.
class PassRunner {
 public:
  explicit PassRunner(Graph& graph) : graph_(graph) {}

  void Run(const Pass& pass);

 private:
  Graph& graph_;
  std::vector<void (*)(Graph&)> settled_;
};

// Removes the nodes that neither an output nor an Assert depends on.
void RemoveDeadCode(Graph& graph);
// Makes constants of the targets of Reshapes where that is exact, and reads shape tensors straight from their sizes.
void SimplifyShapes(Graph& graph);
// Folds nodes whose inputs have become constants, and merges equal constants and equal nodes.
void MergeDuplicates(Graph& graph);

// Keeps float16 and narrower results in float32 from one operator to the next, unless a reader could tell.
void KeepFloatsWide(Graph& graph);
// Spells integer products whose sums are scaled at once as float layers on dequantised operands.
void ScaleIntegerProducts(Graph& graph);
// Makes int8 activations uint8, with the zero points to match. The integer kernels take no others.
void MakeInt8Unsigned(Graph& graph);
// Merges chains of reshapes and transposes, and drops those that do nothing.
void SimplifyViews(Graph& graph);
// Turns gathers and scatters at constant places into slices and joins, and slices joined tensors at their source.
void SimplifySlices(Graph& graph);
// Where a Concat starts with all the parts of an earlier one, as in DenseNet, it takes that one's result in their
// place. The planner can then lay them all in one buffer.
void NestJoins(Graph& graph);
// Drops neutral operands, spells out small powers, and computes before broadcasting.
void SimplifyArithmetic(Graph& graph);

void FuseActivations(Graph& graph);
void FuseNorms(Graph& graph);
void FuseRotaryEmbeddings(Graph& graph);
void FuseAttention(Graph& graph);

// Runs each operator in the order of axes that its operands are stored in, or that its readers need, so that the
// transposes around channels-last operators meet and cancel.
void ChooseLayouts(Graph& graph);

// Turns products with constants into FullConnection, and finds plain convolutions in other guises.
void ChooseLayers(Graph& graph);
void FusePadding(Graph& graph);
// Folds constant scales and shifts, such as batch norms and biases, into the weights before them.
void FoldScales(Graph& graph);
// Folds into a layer's weights what comes before it: a scale and a shift, or a one-hot encoding.
void FoldLayerInputs(Graph& graph);
// Swaps a pointwise convolution with an upsampling before it or an average after it, so that it has fewer pixels.
void MixAtLowResolution(Graph& graph);
// Makes one layer of several with the same input: projections for attention, a gated unit's halves, narrow heads.
void MergeSiblings(Graph& graph);
// Moves residual sums and activations into the node before them.
void FuseEpilogues(Graph& graph);
// Builds on a depthwise convolution where one has a single filter.
void SpreadSingleFilters(Graph& graph);
// Makes a depthwise convolution of each that has a few filters for each channel, and two max pools, along the rows and
// down the columns, of each that has a large window. Both put nodes between layers, which would part them for the
// quantiser.
void SimplifyWindows(Graph& graph);
// Builds convolutions, pools and resizes over three axes from those over two.
void SplitVolumes(Graph& graph);
// Makes a pointwise convolution and a shuffle of each transposed one whose windows do not overlap, and a product and
// a Col2Im of each that has few filters.
void SpreadAsPatches(Graph& graph);

// Computes on bytes where layers, sums, pools and functions of one element lie between a Dequantize and a Quantize.
void UseIntegers(Graph& graph);
// Gives large matrices whose float32 numbers all fit in 16 bits that encoding.
void EncodeExactWeights(Graph& graph);
// Stores constants in as few bits as the source model did.
void KeepWeightsQuantized(Graph& graph);
// Moves a PReLU, and the zeros that widen a residual, into the convolution. No earlier pass knows these forms.
void FuseMobileBlocks(Graph& graph);
// Sets `sparse_input` on float32 layers with finite weights that read what a ReLU has left.
void MarkSparseInputs(Graph& graph);

// Repeats a Dequantize for each of its readers, if all can do it within their own calls. No floats are stored then.
void DequantizeForEachReader(Graph& graph);
// Puts each node just before its only reader, because the planner fuses consecutive nodes.
void OrderDepthFirst(Graph& graph);

// Puts weights in panels. No other pass can read them afterwards.
void PackWeights(Graph& graph);

}  // namespace linnet::converter

#endif  // CONVERTER_PASSES_PASSES_H_
