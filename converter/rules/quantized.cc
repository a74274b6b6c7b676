// Rules of the operators on quantised tensors.

#include "converter/rules/common.h"
#include "nnacl/ops/common/attributes.h"
#include "nnacl/ops/quantized/quantize.h"

namespace linnet::converter {
namespace {

Sizes GatheredRowsShape(const Draft& draft) {
  return JoinedSizes(
      {draft.inputs[3].shape(), std::span(draft.inputs[0].shape()).subspan(draft.inputs[0].axis(0) + 1)});
}

// A scale for each index of one axis. Block scales have the input's rank.
void ScaleConstraints(const Node& node, SizeConstraints& constraints) {
  const Value &x = node.input(0), &scales = node.input(1);
  if (scales.rank() == 1 && x.rank() > 1 && scales.static_dim(0).value_or(1) != 1)
    constraints.Require(x.dim(node.Get(nnacl::kAxis)), scales.dim(0));
}

bool ScalingWorksInOrder(const Node& node, const Integers& /*order*/) { return node.Get(nnacl::kScaleBlock) == 0; }

const RuleTable kQuantizedFamilyRules{
    {{PrimType_QuantizedConv},
     {.shapes = ForAllOutputs<WindowedShape>, .constraints = ConvolutionConstraints, .depth = LayerDepth}},
    {{PrimType_QuantizedFullConnection},
     {.shapes = ForAllOutputs<FullyConnectedShape>, .constraints = LastAxisConstraints, .depth = LayerDepth}},
    {{PrimType_BlockedFullConnection},
     {.shapes = ForAllOutputs<FullyConnectedShape>, .parallel_axes = LayerAxes, .depth = LayerDepth}},
    {{PrimType_GatherWidened}, {.shapes = ForAllOutputs<GatheredRowsShape>}},
    {{PrimType_Quantize, PrimType_Dequantize},
     {.constraints = ScaleConstraints, .works_in_order = ScalingWorksInOrder}},
};

}  // namespace
}  // namespace linnet::converter
