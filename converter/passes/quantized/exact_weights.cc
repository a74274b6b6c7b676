// Many models are trained or published in 16 bits, and exported in float32. Their large matrices go back to 16 bits,
// which changes no number. That halves the file, the memory, and the time of a layer that waits for its weights.
#include <numeric>

#include "converter/ir/graph.h"
#include "converter/passes/kernel_weights.h"
#include "converter/passes/passes.h"

namespace linnet::converter {
namespace {

// Smaller matrices may all stay in cache.
constexpr int64_t kMinElements = 1 << 16;
// With fewer, padding might be a large part of the panels.
constexpr int64_t kMinFilters = 64;
// More rows hide the reading of the weights, so that widening them only adds work.
constexpr int64_t kMaxKnownRows = 64;

bool GainsFrom16Bits(const Use& use) {
  const Node& node = *use.node;
  if ((node.type != PrimType_FullConnection && node.type != PrimType_Gather) || !TakesQuantizedWeight(node, use.index))
    return false;
  const std::optional<Integers> shape = node.output().static_shape();
  return node.type == PrimType_Gather || !shape ||
         std::reduce(shape->begin(), shape->end() - 1, int64_t{1}, std::multiplies()) <= kMaxKnownRows;
}

// Training would change the numbers, and weights that several layers read are widened whole.
bool MayStoreIn16Bits(const Value& weight) {
  // This bounds the work for a weight that thousands of nodes read.
  constexpr size_t kMaxReaders = 8;
  const auto is_layer = [](const Use& use) { return use.node->type == PrimType_FullConnection; };
  return weight.is_constant() && !weight->encoding && !weight->derivation && weight.tensor().count() >= kMinElements &&
         weight.tensor().dim(0) >= kMinFilters && weight->uses.size() <= kMaxReaders &&
         std::ranges::count_if(weight->uses, is_layer) == 1 && std::ranges::all_of(weight->uses, GainsFrom16Bits);
}

}  // namespace

void EncodeExactWeights(Graph& graph) {
  ForEachNode(graph, [&](const Node& node) {
    if (node.type != PrimType_FullConnection) return;
    const Value& weight = node.input(1);
    if (!MayStoreIn16Bits(weight)) return;
    for (const DataType dtype : {DataType_BFloat16, DataType_Float16}) {
      if (const std::optional<Array> codes = NarrowedExactly(*weight->constant, dtype)) {
        weight->encoding = std::make_shared<const Encoding>(Encoding::Of(*codes));
        return;
      }
    }
  });
}

}  // namespace linnet::converter
