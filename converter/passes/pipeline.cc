#include "converter/passes/passes.h"

namespace linnet::converter {
namespace {

// These tidy up after others, whose leftovers could hide a pattern.
constexpr Pass kShapes{"simplify shapes", SimplifyShapes};
constexpr Pass kDuplicates{"merge duplicates", MergeDuplicates};
constexpr Pass kViews{"simplify views", SimplifyViews};
constexpr Pass kSlices{"simplify slices", SimplifySlices};
constexpr Pass kScales{"fold scales", FoldScales};
constexpr Pass kEpilogues{"fuse epilogues", FuseEpilogues};

constexpr Pass kPipeline[] = {
    {"keep floats wide", KeepFloatsWide},
    {"scale integer products", ScaleIntegerProducts},
    {"make int8 unsigned", MakeInt8Unsigned},
    kShapes,
    kDuplicates,
    {"choose layers", ChooseLayers},
    kViews,
    kSlices,
    {"simplify arithmetic", SimplifyArithmetic},
    kViews,
    kShapes,
    kDuplicates,
    // Formulas are matched in the order of axes that the exporter wrote them in.
    {"fuse activations", FuseActivations},
    {"fuse norms", FuseNorms},
    kScales,
    {"fuse rotary embeddings", FuseRotaryEmbeddings},
    {"fuse attention", FuseAttention},
    kViews,
    kShapes,
    {"choose layouts", ChooseLayouts},
    kViews,
    kSlices,
    kShapes,
    kDuplicates,
    // With the transposes gone, layers meet what follows them.
    {"fuse padding", FusePadding},
    kScales,
    {"mix at low resolution", MixAtLowResolution},
    {"merge siblings", MergeSiblings},
    kEpilogues,
    {"fold layer inputs", FoldLayerInputs},
    {"spread single filters", SpreadSingleFilters},
    {"split volumes", SplitVolumes},
    {"spread as patches", SpreadAsPatches},
    kViews,
    kShapes,
    kDuplicates,
    {"use integers", UseIntegers},
    {"mark sparse inputs", MarkSparseInputs, true},
    {"encode exact weights", EncodeExactWeights, true},
    {"keep weights quantised", KeepWeightsQuantized, true},
    {"simplify windows", SimplifyWindows, true},
    {"fuse mobile blocks", FuseMobileBlocks, true},
    kDuplicates,
    {"nest joins", NestJoins},
    {"dequantise for each reader", DequantizeForEachReader},
    {"order nodes", OrderDepthFirst},
    {"pack weights", PackWeights},
};

}  // namespace

std::span<const Pass> Pipeline() { return kPipeline; }

std::span<const Pass> StoringPasses() {
  return {std::ranges::find_if(kPipeline, &Pass::follows_quantizer), std::end(kPipeline)};
}

std::span<const Pass> TidyingPasses() {
  static constexpr Pass kTidying[]{kViews, kDuplicates, kEpilogues};
  return kTidying;
}

void RunPass(const Pass& pass, Graph& graph) {
  const uint64_t edits = EditCount();
  const Cursor cursor(graph.result(), {.pass = pass.name});
  Within([&] { return "the pass " + Quoted(pass.name); }, [&] { pass.run(graph); });
  // A walk over a large graph costs a cache miss a node.
  if (EditCount() != edits) RemoveDeadCode(graph);
}

void PassRunner::Run(const Pass& pass) {
  if (std::ranges::count(settled_, pass.run) > 0) return;
  const uint64_t edits = EditCount();
  RunPass(pass, graph_);
  EditCount() == edits ? settled_.push_back(pass.run) : settled_.clear();
}

}  // namespace linnet::converter
